"""Lets the detector work ahead of the tracking, on a look that can be foreseen."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from inference.detections import Detections
from inference.detectors import Detector
from inference.perception.looks import Look, answers, distinct
from inference.video import Frame

# One for the process, since OpenVINO and CUDA keep buffers for each thread that calls them.
_early = ThreadPoolExecutor(1, "early-look")


class Lookout:
    """A wrong guess wastes a look, and changes no result."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._foreseen: tuple[Frame, Look, Future[list[Detections]]] | None = None

    def foresee(self, now: Frame, frame: Frame, look: Look) -> None:
        if self._foreseen is None or self._foreseen[0].time_s <= now.time_s:
            self._foreseen = frame, look, _early.submit(answers, self._detector, frame, [look])

    def detect(self, frame: Frame, looks: Sequence[Look]) -> Detections:
        if self._foreseen is None or self._foreseen[:2] != (frame, looks[0]):
            return distinct(answers(self._detector, frame, looks))
        others = answers(self._detector, frame, looks[1:])
        return distinct(self._foreseen[2].result() + others)
