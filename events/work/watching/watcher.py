"""One camera, from its stream to stored events, for as long as its lease is ours."""

import logging
import threading
import time
from contextlib import closing, suppress
from functools import partial
from math import inf

from django.db import DatabaseError, InterfaceError, connection

from cameras import health
from cameras.models import Camera, State
from cameras.sources import source_of
from events.work.watching.footage import Archivist
from events.work.watching.scribe import FencedScribe
from events.work.watching.shift import Shift
from events.work.watching.vitals import Vitals
from inference.detectors import Detector
from inference.errors import InputError
from inference.records import Category
from inference.settings import Sensitivity, Settings
from inference.streams.feed import Feed
from jobs.leases import Lease

logger = logging.getLogger(__name__)

TICK_S = 0.25
FLUSH_LIMIT_S = 2.0
FAILURE_PAUSE_S = 5.0
FIRST_FRAME_S = 10.0
WAITING_WRITES = 2000
STOPPED = "Its worker was stopped."


class Watcher:
    """Runs in a thread of its own. Only that thread's progress renews the lease, so a hang gives the camera up."""

    def __init__(self, lease: Lease, detector: Detector, worker: str, stopping: threading.Event) -> None:
        self._lease, self._detector, self._worker, self._stopping = lease, detector, worker, stopping
        self._name = f"camera {lease.subject_id}"
        self._scribe = FencedScribe(f"The watcher of {self._name}", WAITING_WRITES, lease.fenced)
        self.vitals: Vitals | None = None
        self.progress_s = time.monotonic()
        self.thread = threading.Thread(target=self._run, name=self._name, daemon=True)
        self.thread.start()

    def _run(self) -> None:
        try:
            self._watch(Camera.objects.get(pk=self._lease.subject_id))
        except Camera.DoesNotExist:
            self._scribe.write(self._lease.row.delete)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("Cannot start on %s: %s", self._name, error)
        except InputError as error:
            self._fail(State.OFFLINE, str(error))
        except Exception as error:
            logger.exception("The watcher of %s failed.", self._name)
            self._fail(State.UNWATCHED, f"VIBES met an unexpected {type(error).__name__}. The worker's log has more.")
        connection.close()
        self._scribe.close(FLUSH_LIMIT_S if self._stopping.is_set() else None)
        with suppress(DatabaseError, InterfaceError):
            self._lease.release()
        connection.close()

    def _fail(self, state: State, cause: str) -> None:
        self._scribe.write(partial(health.report, self._lease.subject_id, state, cause))
        self._stopping.wait(FAILURE_PAUSE_S)

    def _watch(self, camera: Camera) -> None:
        levels = {Category(name): Sensitivity(level) for name, level in camera.sensitivity.items()}
        settings = Settings(sensitivity=levels)
        about = {
            "worker": self._worker,
            "detector": self._detector.name,
            "detector_notice": self._detector.notice or "",
        }
        vitals = self.vitals = Vitals(camera, self._scribe, **about)
        with closing(Feed(source_of(camera), settings.rate_hz)) as feed:
            archivist = Archivist(feed.decoder.ring, self._scribe, self._name)
            try:
                shift = Shift(camera, self._detector, settings, self._scribe, archivist)
                connection.close()
                self._follow(feed, shift, vitals)
                shift.finish()
                if self._stopping.is_set():
                    self._scribe.write(partial(health.report, camera.pk, State.UNWATCHED, STOPPED))
            finally:
                archivist.tick(inf)
                self._scribe.drain(FLUSH_LIMIT_S)
                archivist.close(FLUSH_LIMIT_S if self._stopping.is_set() else 10 * FLUSH_LIMIT_S)

    def _follow(self, feed: Feed, shift: Shift, vitals: Vitals) -> None:
        frame_s = time.monotonic()
        while not (self._stopping.is_set() or self._scribe.lease_lost or vitals.outdated):
            problem = feed.problem
            if frame := feed.take(TICK_S):
                if vitals.frame and frame.luma.shape != vitals.frame.luma.shape:
                    logger.info("The picture of %s has changed its size.", self._name)
                    return
                shift.see(frame)
                vitals.saw(frame)
                frame_s, problem = time.monotonic(), None
            self.progress_s = time.monotonic()
            if not problem and self.progress_s - frame_s > max(feed.source.patience_s, FIRST_FRAME_S):
                problem = "The camera sends no pictures."
            shift.tick()
            state = State.OFFLINE if problem else shift.state
            vitals.report(state, problem or "", shift.view, feed.skipped, feed.decoder.shed_at_s)
