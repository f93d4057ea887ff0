"""The files that go with an incident's report."""

from dataclasses import dataclass
from pathlib import PurePath

from django.db.models.fields.files import FieldFile

from cameras.models import Clip
from events import archives
from events.models import Event

ENDINGS = {
    "footage": "original.mkv",
    "video": "clip.mp4",
    "storyboard": "storyboard.jpg",
    "comparison": "comparison.jpg",
}


@dataclass(frozen=True)
class Exhibit:
    name: str
    file: FieldFile
    sha256: str
    original: bool  # The camera's or the upload's own bytes: unmarked, and never encoded again.


def exhibits(event: Event) -> list[Exhibit]:
    found = []
    if (clip := event.clip) and archives.exists(clip.file):
        found.append(Exhibit(f"original{PurePath(clip.file.name or '').suffix}", clip.file, _clip_sha256(clip), True))
    for finding in event.findings.all():
        for field, ending in ENDINGS.items():
            if archives.exists(file := getattr(finding, field)):
                found.append(Exhibit(f"{finding.category}-{ending}", file, archives.sha256(file), field == "footage"))
    return found


def _clip_sha256(clip: Clip) -> str:
    """Kept, since an upload may be many gigabytes."""
    if not clip.sha256:
        clip.sha256 = archives.sha256(clip.file)
        Clip.objects.filter(pk=clip.pk).update(sha256=clip.sha256)
    return clip.sha256
