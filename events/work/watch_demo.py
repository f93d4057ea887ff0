"""The demo camera: draw its synthetic recording, then analyse that like any clip."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File

from cameras.models import Clip
from events.clips import fail_clip
from events.work import analyse_clip
from inference.synthetic import demo_road
from jobs.leases import Lease

DRAW_LIMIT = timedelta(minutes=10)

give_up = fail_clip


def run(lease: Lease) -> None:
    clip = Clip.objects.get(pk=lease.subject_id)
    if not clip.file:
        _draw(lease, clip)
    analyse_clip.run(lease)


def _draw(lease: Lease, clip: Clip) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, clip.name)
        with lease.waiting(DRAW_LIMIT):
            demo_road().write_video(path)
        with path.open("rb") as video, lease.fenced():
            clip.size_bytes = path.stat().st_size
            clip.file.save(clip.name, File(video))
