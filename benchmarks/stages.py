"""`python -m benchmarks.stages CLIP WEIGHTS`: the processor time of each stage, with the stages run in turn."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from math import inf
from pathlib import Path
from typing import Any
from unittest.mock import patch

from inference.analysis import Analysis
from inference.detectors import load_detector
from inference.evidence import cut_evidence
from inference.judge import Judge
from inference.perception.flow import Flow
from inference.perception.foreground import Foreground
from inference.perception.lookout import Lookout
from inference.perception.perceiver import Perceiver
from inference.perception.view import SteadyView
from inference.records import Event, Phase
from inference.scene import Scene
from inference.settings import Settings
from inference.video import Video
from inference.video.decoding import Decoding
from vibes_site.paths import models_dir

_STAGES: list[tuple[str, type, str]] = [
    ("detector", Lookout, "detect"),
    ("optical flow", Flow, "carry"),
    ("optical flow", Flow, "remember"),
    ("foreground", SteadyView, "hold"),
    ("foreground", SteadyView, "blobs"),
    ("foreground", Foreground, "learn"),
    ("tracking", Perceiver, "see"),
    ("judging", Judge, "step"),
]


class Stopwatch:
    """Time goes to the innermost stage, and to decoding outside them all."""

    def __init__(self) -> None:
        self.spent_s: dict[str, float] = defaultdict(float)
        self._stage, self._since_s = "decoding", time.process_time()

    def switch(self, stage: str) -> str:
        now_s, before = time.process_time(), self._stage
        self.spent_s[before] += now_s - self._since_s
        self._stage, self._since_s = stage, now_s
        return before

    def timed(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            outer = self.switch(stage)
            result = function(*arguments)
            self.switch(outer)
            return result

        return call


def main(clip: Path, weights: str) -> None:
    detector, settings = load_detector(weights, models_dir()), Settings()
    with ExitStack() as stack:
        # Decoded in this process and thread, so that its time is counted.
        stack.enter_context(patch("inference.video.reader.isolated", lambda function, *given: function(*given)))
        stack.enter_context(patch.object(Decoding, "use_threads"))
        video, stopwatch = Video(clip), Stopwatch()
        for stage, owner, name in _STAGES:
            stack.enter_context(patch.object(owner, name, stopwatch.timed(stage, getattr(owner, name))))
        analysis = Analysis(detector, (video.width_px, video.height_px), settings, Scene())
        frames = video.frames_between(0, inf, settings.rate_hz)
        reports = [report for frame in frames for report in analysis.feed(frame)] + analysis.finish()
        stopwatch.switch("evidence")
        for report in reports:
            if isinstance(report, Event) and report.phase is Phase.FRAMED:
                cut_evidence(clip, report)
        stopwatch.switch("evidence")
    print(json.dumps(stopwatch.spent_s))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
