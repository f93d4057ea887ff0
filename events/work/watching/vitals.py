"""What a watcher says of itself and its camera every two seconds."""

import logging
import time
from collections import deque
from datetime import datetime, timedelta
from functools import partial
from math import inf

from django.db.models.functions import Now
from django.utils import timezone

from cameras import health
from cameras.models import FAULTS, Camera, Health, Picture, State
from cameras.sources import PICTURE_WIDTH_PX
from events.work.watching.scribe import Scribe
from inference.video import Frame
from inference.video.encoding import jpeg

logger = logging.getLogger(__name__)

REPORT_INTERVAL_S = 2.0
UNSEEN_PICTURE_INTERVAL_S = 30.0
LOOKED_AT = timedelta(seconds=30)
RATE_WINDOW_S = 10.0
OVERLOAD_SHARE = 0.15
OVERLOADED = "The worker is overloaded, so it analyses fewer frames to stay current."


class Vitals:
    """Each report also reads the camera again: `outdated` says that the watcher must start afresh."""

    def __init__(self, camera: Camera, scribe: Scribe, **about: str) -> None:
        self._camera, self._scribe, self._about = camera, scribe, about
        self._contraflow = camera.in_contraflow
        self.outdated = self.overloaded = self._looked_at = False
        self.rate_hz = 0.0
        self.frame: Frame | None = None
        self.frame_at = timezone.now()
        self._state: State | None = None
        self._changes = self._frames = 0
        self._since: datetime | None = None
        self._reported_s = self._pictured_s = -inf
        self._pictured: Frame | None = None
        self._counts: deque[tuple[float, int, int]] = deque()

    def saw(self, frame: Frame) -> None:
        self.frame, self.frame_at = frame, timezone.now()
        self._frames += 1

    def report(self, state: State | None, cause: str, view: int, skipped: int, shed_at_s: float) -> None:
        """With no state yet, only the lease is renewed."""
        now_s = time.monotonic()
        if state == self._state and now_s - self._reported_s < REPORT_INTERVAL_S:
            return
        self._reported_s = now_s
        self._scribe.write(self._read_camera, "camera")
        if state is None:
            return
        if state != self._state:
            level = logging.WARNING if state in FAULTS else logging.INFO
            logger.log(level, "Camera %s is %s. %s", self._camera.pk, state, cause, extra={"camera": self._camera.pk})
            self._state, self._changes = state, self._changes + 1
            self._since = self.frame_at if state == State.OFFLINE else timezone.now()
        self._measure(now_s, skipped, shed_at_s)
        readings = {"rate_hz": 0 if state == State.OFFLINE else self.rate_hz, "overloaded": self.overloaded}
        seen = {"frame_at": self.frame_at, "view": view} if self.frame else {}
        cause = cause or (OVERLOADED if self.overloaded and state not in FAULTS else "")
        report = partial(
            health.report, self._camera.pk, state, cause, since=self._since, **readings | seen | self._about
        )
        # A key for each change of state, so that none is lost while the database is away.
        self._scribe.write(report, ("health", self._changes))
        self._picture(now_s)

    def _measure(self, now_s: float, skipped: int, shed_at_s: float) -> None:
        counts = self._counts
        counts.append((now_s, self._frames, skipped))
        while len(counts) > 2 and counts[1][0] < now_s - RATE_WINDOW_S:
            counts.popleft()
        span_s, frames, missed = (last - first for first, last in zip(counts[0], counts[-1], strict=True))
        self.rate_hz = round(frames / span_s, 1) if span_s > 1 else 0.0
        self.overloaded = missed > OVERLOAD_SHARE * (frames + missed) or now_s - shed_at_s < RATE_WINDOW_S

    def _picture(self, now_s: float) -> None:
        due = self._looked_at or now_s - self._pictured_s > UNSEEN_PICTURE_INTERVAL_S
        if due and self.frame and self.frame is not self._pictured:
            self._pictured, self._pictured_s = self.frame, now_s
            height_px, width_px = self.frame.luma.shape
            fields = {"width_px": width_px, "height_px": height_px, "taken_at": self.frame_at}
            picture = Picture(camera_id=self._camera.pk, jpeg=jpeg(self.frame, PICTURE_WIDTH_PX), **fields)
            self._scribe.write(picture.save, "picture")

    def _read_camera(self) -> None:
        unchanged = Camera.objects.filter(pk=self._camera.pk, revision=self._camera.revision).exists()
        self.outdated = not unchanged or self._camera.in_contraflow != self._contraflow
        self._looked_at = Health.objects.filter(pk=self._camera.pk, looked_at__gt=Now() - LOOKED_AT).exists()
