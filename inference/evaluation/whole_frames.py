"""The paper's "w/o Bayes" (section 5.5): the VLM on whole frames, with no trigger and no crops."""

import math
import time
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from inference.evaluation.windows import WINDOW_S, Predicted, Prediction, window_of
from inference.evidence.sheet import to_jpeg
from inference.reasoning import Explanation
from inference.records import Progress, Verdict
from inference.video import Frame, Video

if TYPE_CHECKING:
    from inference.reasoning import Reasoner

FRAMES_PER_WINDOW = 4  # As many as a storyboard has.
LARGEST_FRAME_PX = 1920 * 1080  # Four of these fill half of a 16,384-token context.


def review_windows(predicted: Predicted, reasoner: "Reasoner") -> Iterator[tuple[Progress, Explanation]]:
    """Asks about each window of the clip in turn, filling `predicted` in as it goes. Raises `InputError`."""
    began = fed = time.perf_counter()
    with Video(predicted.clip.path) as video:
        for window, frames in groupby(video.frames(FRAMES_PER_WINDOW / WINDOW_S), lambda each: window_of(each.time_s)):
            pictures = [(frame.time_s, _jpeg(frame)) for frame in frames]
            explanation = reasoner.review_frames(pictures[:FRAMES_PER_WINDOW])
            answered = time.perf_counter()
            if explanation.category:
                predicted.predictions.append(
                    Prediction(window, explanation.category, explanation.account, answered - fed)
                )
            predicted.unanswered += explanation.verdict is Verdict.UNVERIFIED
            predicted.analysed_s = min((window + 1) * WINDOW_S, video.duration_s or pictures[-1][0])
            predicted.elapsed_s, fed = answered - began, answered
            yield Progress(predicted.analysed_s, video.duration_s), explanation


def _jpeg(frame: Frame) -> bytes:
    height_px, width_px = frame.luma.shape
    zoom = min(math.sqrt(LARGEST_FRAME_PX / frame.luma.size), 1)
    return to_jpeg(frame.bgr(size_px=(round(width_px * zoom), round(height_px * zoom))))
