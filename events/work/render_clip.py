"""Encode a whole clip as H.264, so that a browser can seek in it whatever its own codec."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from django.core.files import File
from django.core.files.storage import default_storage

from cameras.models import Clip
from events import scratch, storage
from events.work.analyse_clip import FETCH_LIMIT
from inference.errors import InputError
from inference.video import Frame, Video
from inference.video.encoding import write_mp4
from jobs.errors import PermanentError
from jobs.leases import Lease

RATE_HZ, WIDEST_PX = 10, 1280
RENEW_S = 1.0


def run(lease: Lease) -> None:
    clip = Clip.objects.get(pk=lease.subject_id)
    if not clip.file:
        return
    with ExitStack() as stack:
        with lease.waiting(FETCH_LIMIT):
            source = stack.enter_context(storage.local_path(clip.file))
        path = stack.enter_context(scratch.folder()) / "clip.mp4"
        try:
            with Video(source, clip.name) as video:
                write_mp4(path, _renewing(lease, video.frames(RATE_HZ)), RATE_HZ, WIDEST_PX)
        except InputError as error:
            raise PermanentError(str(error)) from error
        storage.check_room(size_bytes := path.stat().st_size)
        with lease.waiting(FETCH_LIMIT), storage.failing_as("The copy could not be stored"), path.open("rb") as file:
            name = default_storage.save(f"{clip.file.name}.h264.mp4", File(file))
    kept = 0
    try:
        with lease.fenced():
            kept = Clip.objects.filter(pk=clip.pk).exclude(file="").update(rendition=name, rendition_bytes=size_bytes)
    finally:
        # The clip was removed meanwhile, and no sweep would ever find this.
        if not kept:
            default_storage.delete(name)


def give_up(clip_id: int, reason: str) -> None:
    Clip.objects.filter(pk=clip_id).update(rendition_problem=reason)


def _renewing(lease: Lease, frames: Iterable[Frame]) -> Iterator[Frame]:
    due_s = 0.0
    for frame in frames:
        if time.monotonic() >= due_s:
            with lease.fenced():
                due_s = time.monotonic() + RENEW_S
        yield frame
