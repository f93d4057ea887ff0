"""One detector for all the cameras of a process."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future

from inference.detections import Detections, Image
from inference.detectors import Detector


class SharedDetector:
    """Calls that arrive while the detector is busy go through together next. No call waits for company."""

    def __init__(self, detector: Detector) -> None:
        self.name, self.notice, self.cost = detector.name, detector.notice, detector.cost
        self._detector = detector
        self._changed = threading.Condition()
        self._waiting: list[tuple[Sequence[Image], Future[list[Detections]]]] = []
        # A thread of its own, since OpenVINO and CUDA keep buffers for each thread that calls them.
        threading.Thread(target=self._serve, name="detector", daemon=True).start()

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        answer: Future[list[Detections]] = Future()
        with self._changed:
            self._waiting.append((images, answer))
            self._changed.notify()
        return answer.result()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                calls, self._waiting = self._waiting, []
            try:
                found = iter(self._detector.detect([image for images, _ in calls for image in images]))
            except Exception as error:
                for _, answer in calls:
                    answer.set_exception(error)
            else:
                for images, answer in calls:
                    answer.set_result([next(found) for _ in images])
