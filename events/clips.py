"""A clip's life outside the worker: added, queued again, removed."""

from datetime import datetime
from itertools import chain, count
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models.functions import Now

from accounts.errors import ConflictError
from accounts.models import User
from cameras.models import Camera, Clip
from events import scratch
from events.kinds import ANALYSE_CLIP, RENDER_CLIP, WATCH_DEMO
from events.services import abandon_evidence, delete_file_on_commit, remove_events
from events.storage import StorageError, check_room
from jobs.models import Job
from jobs.services import cancel, enqueue

DEMO_CAMERA = "Demo expressway"


def add_clip(
    file: "File[Any]", user: User | None, camera: Camera | None = None, recorded_at: datetime | None = None
) -> Clip:
    clip = Clip(name=file.name or "", size_bytes=file.size, uploaded_by=user, camera=camera, recorded_at=recorded_at)
    scratch.sweep()
    try:
        check_room(file.size)
    except StorageError as error:
        raise ValidationError({"file": str(error)}) from error
    # Outside the transaction, which on SQLite would hold up every other writer during a long copy.
    clip.file.save(clip.name, file, save=False)
    with transaction.atomic():
        clip.save()
        enqueue(ANALYSE_CLIP, clip.pk)
    return clip


@transaction.atomic
def retry_clip(clip: Clip) -> None:
    """Queue a failed or cancelled clip again, such as after a detector has been supplied."""
    if not (clip.file or clip.synthetic):
        raise ConflictError("Its file was deleted to stay within the storage limit. Upload it again.")
    failed = Clip.objects.filter(pk=clip.pk, state__in=[Clip.State.FAILED, Clip.State.CANCELLED])
    if not failed.update(state=Clip.State.QUEUED, problems=[], analysed_s=0, finished_at=None):
        raise ConflictError("Only a failed or cancelled clip can be analysed again.")
    enqueue(WATCH_DEMO if clip.synthetic else ANALYSE_CLIP, clip.pk)


def want_rendition(clip: Clip) -> bool:
    """Most clips are never watched, so a copy for browsers is made on demand. Returns whether one is on its way."""
    wanted = bool(clip.file and clip.analysed_s) and not (clip.rendition or clip.rendition_problem or clip.in_progress)
    if wanted and not Job.objects.filter(kind=RENDER_CLIP.name, subject_id=clip.pk).exists():
        # Somebody is waiting for it, so it goes before the clips in the queue.
        enqueue(RENDER_CLIP, clip.pk, priority=1)
    return wanted


@transaction.atomic
def fail_clip(clip_id: int, reason: str) -> None:
    abandon_evidence(clip_id)
    Clip.objects.filter(pk=clip_id).update(state=Clip.State.FAILED, problems=[reason], finished_at=Now())


@transaction.atomic
def cancel_clip(clip: Clip) -> bool:
    """Stop its analysis and keep what was found so far. Returns False if it had ended already."""
    cancel(WATCH_DEMO, [clip.pk])
    cancel(ANALYSE_CLIP, [clip.pk])
    unfinished = Clip.objects.filter(pk=clip.pk, state__in=Clip.IN_PROGRESS)
    problems = ["The analysis was cancelled, so the rest of the clip was not seen."]
    if cancelled := unfinished.update(state=Clip.State.CANCELLED, problems=problems, finished_at=Now()):
        abandon_evidence(clip.pk)
    return bool(cancelled)


@transaction.atomic
def remove_clip(clip: Clip) -> None:
    """Also stops its analysis, and removes its events, tracks and files."""
    cancel(WATCH_DEMO, [clip.pk])
    cancel(ANALYSE_CLIP, [clip.pk])
    cancel(RENDER_CLIP, [clip.pk])
    remove_events(clip.events.all())
    # Read again: the demo's file may have arrived since the caller looked.
    row = Clip.objects.filter(pk=clip.pk)
    for name in row.values_list("file", "rendition").first() or ():
        delete_file_on_commit(name)
    row.delete()


@transaction.atomic
def add_demo() -> bool:
    """Returns False if the demo is there already. A worker draws its clip, so this is quick."""
    names = chain([DEMO_CAMERA], (f"{DEMO_CAMERA} {number}" for number in count(2)))
    free = next(name for name in names if not Camera.objects.filter(name=name).exists())
    camera, created = Camera.objects.get_or_create(synthetic=True, defaults={"name": free})
    if created:
        enqueue(WATCH_DEMO, camera.clips.create(name="synthetic-demo.mp4").pk)
    return created
