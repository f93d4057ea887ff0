"""The figures of an acceptance test: detection rate, delay and false alerts."""

from collections.abc import Sequence
from dataclasses import dataclass

from inference.evaluation.intervals import Estimate, median, proportion, rate
from inference.evaluation.matching import Matched, Outcome
from inference.records import Category, Verdict

DAY_S = 86_400


@dataclass(frozen=True, slots=True)
class Figures:
    """An estimate is None where there was nothing to measure it on."""

    labelled: int
    detection_rate: Estimate | None
    noticed_rate: Estimate | None
    median_delay_s: Estimate | None
    false_per_camera_day: Estimate | None


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A false incident counts once in `overall`, and once under each category that it reached."""

    overall: Figures
    by_category: dict[Category, Figures]
    exposed_s: float
    false_share: Estimate | None
    detected_in_hindsight: int
    detections_rejected: int
    false_rejected: int


def acceptance(clips: Sequence[Matched]) -> Acceptance:
    outcomes = [outcome for clip in clips for outcome in clip.outcomes]
    detections = [outcome.detection for outcome in outcomes if outcome.detection]
    false = [findings for clip in clips for findings in clip.false]
    exposed_s = sum(clip.exposed_s for clip in clips)
    by_category = {}
    for category in Category:
        own = [outcome for outcome in outcomes if outcome.label.category is category]
        false_count = sum(any(each.event.category is category for each in findings) for findings in false)
        if own or false_count:
            by_category[category] = _figures(own, false_count, exposed_s)
    return Acceptance(
        overall=_figures(outcomes, len(false), exposed_s),
        by_category=by_category,
        exposed_s=exposed_s,
        false_share=proportion(len(false), len(false) + sum(clip.true_incidents for clip in clips)),
        detected_in_hindsight=sum(bool(each.event.hindsight) for each in detections),
        detections_rejected=sum(each.explanation.verdict is Verdict.REJECTED for each in detections),
        false_rejected=sum(all(each.explanation.verdict is Verdict.REJECTED for each in group) for group in false),
    )


def _figures(outcomes: Sequence[Outcome], false_count: int, exposed_s: float) -> Figures:
    return Figures(
        len(outcomes),
        proportion(sum(outcome.detection is not None for outcome in outcomes), len(outcomes)),
        proportion(sum(outcome.noticed for outcome in outcomes), len(outcomes)),
        median([outcome.delay_s for outcome in outcomes if outcome.delay_s is not None]),
        rate(false_count, exposed_s / DAY_S),
    )
