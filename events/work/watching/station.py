"""A process's watchers. It takes cameras from the jobs table while it has room, so it needs no broker."""

import faulthandler
import logging
import os
import threading
import time

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from cameras import health
from cameras.kinds import WATCH_CAMERA
from cameras.models import State
from events.work.detector import configured_detector
from events.work.watching.watcher import Watcher
from inference.detectors import Detector
from inference.errors import DetectorUnavailableError
from inference.streams.batching import SharedDetector
from jobs.leases import claim
from jobs.models import Job
from jobs.tasks import STALL_LIMIT_S

logger = logging.getLogger(__name__)

POLL_S = 0.5
# After the database was away every lease has run out. Their holders, who may have alerts to store, renew first.
HOLDERS_FIRST_S = 8.0
DETECTOR_RETRY_S = 60.0
LEAST_RATE_HZ = 5.0  # What a far stop needs. A worker that is down to this takes no more cameras.


class Station:
    def __init__(self, name: str, stopping: threading.Event, detector: Detector | None = None) -> None:
        self._name, self._stopping = name, stopping
        self._detector = SharedDetector(detector) if detector else None
        self._watchers: dict[int, Watcher] = {}
        self._claim_from_s = 0.0

    def run(self) -> None:
        """Until `stopping` is set. Then every camera is handed back."""
        while not self._stopping.wait(POLL_S):
            self._watchers = {pk: watcher for pk, watcher in self._watchers.items() if watcher.thread.is_alive()}
            try:
                self._take_one()
            except (DatabaseError, InterfaceError):
                self._claim_from_s = time.monotonic() + HOLDERS_FIRST_S
            else:
                self._exit_if_hung()
            connection.close()
        for watcher in self._watchers.values():
            watcher.thread.join()

    def _take_one(self) -> None:
        """One at a time, so that workers which start together get even shares."""
        jobs = Job.objects.filter(kind=WATCH_CAMERA.name)
        job = jobs.claimable().exclude(subject_id__in=self._watchers).order_by("id").first()
        if time.monotonic() < self._claim_from_s:
            return
        # Loaded once there is any camera, so that a spare worker is ready to take over.
        if self._detector is None and jobs.exists():
            self._load_detector()
        elif self._detector and job and self._has_room() and (lease := claim(job)):
            self._watchers[job.subject_id] = Watcher(lease, self._detector, self._name, self._stopping)

    def _has_room(self) -> bool:
        vitals = [watcher.vitals for watcher in self._watchers.values() if watcher.vitals]
        struggling = any(one.overloaded and 0 < one.rate_hz < LEAST_RATE_HZ for one in vitals)
        return len(self._watchers) < settings.CAMERAS_PER_WORKER and not struggling

    def _load_detector(self) -> None:
        connection.close()
        try:
            self._detector = SharedDetector(configured_detector())
        except DetectorUnavailableError as error:
            logger.error("%s", error)
            self._claim_from_s = time.monotonic() + DETECTOR_RETRY_S
            for job in Job.objects.filter(kind=WATCH_CAMERA.name).claimable():
                health.report(job.subject_id, State.UNWATCHED, str(error))

    def _exit_if_hung(self) -> None:
        """A thread that hangs in C cannot be interrupted, so the process exits and is started afresh."""
        # Asked twice: a process that was paused, or has waited for the database, only looks hung.
        if self._hung() and not self._stopping.wait(HOLDERS_FIRST_S) and self._hung():
            faulthandler.dump_traceback()
            os._exit(1)

    def _hung(self) -> bool:
        running = (watcher for watcher in self._watchers.values() if watcher.thread.is_alive())
        return any(time.monotonic() - watcher.progress_s > STALL_LIMIT_S for watcher in running)
