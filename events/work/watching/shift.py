"""One analysis of a stream, and the storing of all that it yields."""

from math import inf

from django.utils import timezone

from cameras.models import Camera, State
from events.work.watching.footage import Archivist
from events.work.watching.ledger import Ledger
from events.work.watching.scenes import SceneKeeper
from events.work.watching.scribe import FencedScribe
from events.work.watching.steadiness import Steadiness
from events.work.watching.traffic import TrafficLog
from inference.analysis import Analysis
from inference.detectors import Detector
from inference.records import SEEING, Trail
from inference.settings import Settings
from inference.video import Frame

LOOK_INTERVAL_S = 0.5
LONGEST_STEP_S = 2.0


class Shift:
    def __init__(
        self, camera: Camera, detector: Detector, settings: Settings, scribe: FencedScribe, archivist: Archivist
    ) -> None:
        self._detector, self._settings, self._archivist = detector, settings, archivist
        self._scenes, self._traffic = SceneKeeper(camera, scribe), TrafficLog(camera.pk, scribe)
        self._ledger = Ledger(camera, scribe, archivist)
        self._analysis: Analysis | None = None
        self._time_s, self._at = -inf, timezone.now()
        self._unlooked_s = 0.0
        self._steadiness = Steadiness()

    @property
    def state(self) -> State | None:
        return self._steadiness.state

    @property
    def view(self) -> int:
        return self._scenes.scene.view_number

    def see(self, frame: Frame) -> None:
        if self._analysis is None:
            height_px, width_px = frame.luma.shape
            self._analysis = Analysis(self._detector, (width_px, height_px), self._settings, self._scenes.scene)
        for report in self._analysis.feed(frame):
            if isinstance(report, Trail):
                self._traffic.trails.append(report)
            else:
                self._ledger.record(report, frame)
        self._archivist.tick(frame.time_s)
        step_s = frame.time_s - self._time_s
        step_s = 0.0 if frame.after_jump or step_s > LONGEST_STEP_S else step_s
        self._time_s, self._at = frame.time_s, timezone.now()
        condition = self._analysis.condition
        self._steadiness.see(State(condition.value), frame.time_s)
        self._traffic.seen_s += step_s if condition in SEEING else 0
        self._unlooked_s += step_s
        if self._unlooked_s >= LOOK_INTERVAL_S:
            self._ledger.look(frame, self._unlooked_s, condition, self.view)
            self._scenes.consider(condition)
            self._unlooked_s = 0.0

    def tick(self) -> None:
        if self._analysis and self._traffic.due:
            self._traffic.flush(self._analysis.tally(), self._time_s, self._at)

    def finish(self) -> None:
        """Open events stay open for the next watcher: our leaving says nothing about the road."""
        if self._analysis:
            self._scenes.save()
            self._traffic.trails += [report for report in self._analysis.finish() if isinstance(report, Trail)]
            self._traffic.flush(self._analysis.tally(), self._time_s, self._at)
