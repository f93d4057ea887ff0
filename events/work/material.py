"""The video from which a finding's evidence is cut: its clip, or the footage that a watcher kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from events import records
from events.models import Finding
from events.storage import local_path
from inference.errors import InputError
from inference.records import Event as Record
from jobs.errors import PermanentError


@contextmanager
def material_of(finding: Finding) -> Iterator[tuple[Path, Record, float]]:
    """A local file, the engine's record on that file's clock, and the event's time at the file's second 0."""
    clip = finding.event.clip
    if not clip and not finding.footage:
        raise PermanentError(finding.evidence_problem or "The watcher stopped before it had stored the footage.")
    start_s = finding.footage_start_s or 0.0
    with local_path(clip.file if clip else finding.footage, private=not clip) as path:
        try:
            yield path, records.rebased(records.from_json(finding.framed), start_s), start_s
        except InputError as error:
            # The message names the file as it is stored, which means nothing to the user.
            raise PermanentError(str(error).replace(path.name, clip.name if clip else "The footage")) from error
