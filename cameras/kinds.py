"""The work that a camera needs."""

from jobs import periodic
from jobs.kinds import JobKind, register
from jobs.models import Queue

WATCH_CAMERA = register(JobKind("watch_camera", Queue.WATCH, "events.work.watching"))
periodic.register("notice_silence", "cameras.health.notice_silence", every_s=5)
