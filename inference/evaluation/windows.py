"""The paper's measures, on successive 8 s windows (sections 5.2 and 5.4)."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from inference.evaluation.intervals import Estimate, proportion
from inference.evaluation.labels import Clip, Label
from inference.evaluation.results import InputResult
from inference.records import Category, Verdict

WINDOW_S = 8.0


@dataclass(frozen=True, slots=True)
class Prediction:
    """A reported anomaly. `latency_s` runs from feeding its window to the VLM's answer."""

    window: int
    category: Category
    description: str
    latency_s: float | None = None
    storyboard: Path | None = None


@dataclass(slots=True)
class Predicted:
    """What one variant of the method said of one clip. `unanswered` counts requests that gave no verdict."""

    clip: Clip
    analysed_s: float = 0.0
    elapsed_s: float = 0.0
    predictions: list[Prediction] = field(default_factory=list)
    unanswered: int = 0

    def hits(self) -> Iterator[tuple[Label, Prediction | None]]:
        """For each incident, the first prediction in a window that it overlaps: of its category if there is one."""
        for label in self.clip.incidents:
            first = window_of(label.start_s)
            last = max(first, math.ceil(label.end_s / WINDOW_S) - 1)
            inside = [each for each in self.predictions if first <= each.window <= last]
            named = [each for each in inside if each.category is label.category]
            yield label, next(iter(named or inside), None)


@dataclass(frozen=True, slots=True)
class WindowFigures:
    """`throughput` is the duration of the clips over the time taken: 1 is real time."""

    recall: Estimate | None
    event_accuracy: Estimate | None
    mean_latency_s: float | None
    throughput: float | None
    unanswered: int


def window_of(time_s: float) -> int:
    return int(time_s // WINDOW_S)


def predicted_by(result: InputResult, clip: Clip, *, by_vlm: bool) -> Predicted:
    """With a VLM, as in the paper, only what it confirms is a prediction, under the category that it gives."""
    predicted = Predicted(clip, result.analysed_s, result.elapsed_s)
    positions_s, reached_s = np.transpose(result.pace)
    for finding in result.findings:
        event, explanation, window = finding.event, finding.explanation, window_of(finding.event.alert_s)
        if finding.renamed:
            continue
        predicted.unanswered += by_vlm and explanation.verdict is Verdict.UNVERIFIED
        if category := explanation.category if by_vlm else event.category:
            fed_s = float(np.interp(window * WINDOW_S, positions_s, reached_s))
            latency_s = None if finding.explained_s is None else finding.explained_s - fed_s
            predicted.predictions.append(
                Prediction(window, category, explanation.account, latency_s, finding.storyboard)
            )
    return predicted


def window_figures(clips: Sequence[Predicted]) -> WindowFigures:
    labelled = [pair for clip in clips for pair in clip.hits()]
    hits = [(label, hit) for label, hit in labelled if hit]
    latencies_s = [hit.latency_s for _, hit in hits if hit.latency_s is not None]
    elapsed_s = sum(clip.elapsed_s for clip in clips)
    return WindowFigures(
        recall=proportion(len(hits), len(labelled)),
        event_accuracy=proportion(sum(hit.category is label.category for label, hit in hits), len(labelled)),
        mean_latency_s=statistics.fmean(latencies_s) if latencies_s else None,
        throughput=sum(clip.analysed_s for clip in clips) / elapsed_s if elapsed_s else None,
        unanswered=sum(clip.unanswered for clip in clips),
    )
