"""Which alerts found a labelled incident, and which were false."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from inference.evaluation.labels import Clip, Label
from inference.evaluation.results import Finding, InputResult


@dataclass(frozen=True, slots=True)
class Outcome:
    """`detection` has the label's category. `noticed` asks only for its time and place."""

    label: Label
    detection: Finding | None
    noticed: bool

    @property
    def delay_s(self) -> float | None:
        """None where it is unknown: the incident began before the clip, or the alert was not raised live."""
        if not self.detection or self.detection.event.hindsight or self.label.start_s == 0:
            return None
        return float(self.detection.event.alert_s - self.label.start_s)


@dataclass(frozen=True, slots=True)
class Matched:
    """`false` holds the findings of each false incident. One could have been raised during `exposed_s`."""

    clip: Clip
    outcomes: list[Outcome]
    false: list[list[Finding]]
    true_incidents: int
    exposed_s: float


def match(clip: Clip, result: InputResult, within_s: float = np.inf) -> Matched:
    """An alert later than `within_s` after a label's start does not detect it, and is not false either."""
    labels, findings = clip.incidents, result.findings
    covered = np.array([[label.covers(each.event) for each in findings] for label in labels], bool)
    covered = covered.reshape(len(labels), len(findings))
    delays_s = np.array([each.event.alert_s for each in findings]) - np.c_[[label.start_s for label in labels]]
    timely = covered & (delays_s <= within_s)
    named = np.equal.outer(
        np.array([label.category for label in labels], str), np.array([each.event.category for each in findings], str)
    )
    detections = dict(_pair(timely & named, delays_s))
    outcomes = [
        Outcome(label, findings[detections[row]] if row in detections else None, bool(timely[row].any()))
        for row, label in enumerate(labels)
    ]

    excused = {each.event.incident for each in findings if any(label.covers(each.event) for label in clip.labels)}
    false: dict[int, list[Finding]] = {}
    for finding in findings:
        if finding.event.incident not in excused:
            false.setdefault(finding.event.incident, []).append(finding)
    true = {findings[column].event.incident for column in np.flatnonzero(covered.any(axis=0))}
    return Matched(clip, outcomes, list(false.values()), len(true), _exposed_s(clip.labels, result))


def _pair(allowed: np.ndarray, delays_s: np.ndarray) -> Iterator[tuple[int, int]]:
    """As many label and alert pairs as there can be, and the earliest: one alert never detects two incidents."""
    unpaired = 2 * np.abs(delays_s[allowed]).sum() + 1
    for row, column in zip(*linear_sum_assignment(np.where(allowed, delays_s, unpaired)), strict=True):
        if allowed[row, column]:
            yield int(row), int(column)


def _exposed_s(labels: Sequence[Label], result: InputResult) -> float:
    """No alert can be false while the road is not seen, or during a label with no place, which excuses them all."""
    analysed_s, exposed_s, reached_s = result.analysed_s, 0.0, 0.0
    for first_s, last_s in sorted([*result.unseen_s, *(label.span_s for label in labels if not label.place)]):
        exposed_s += max(min(first_s, analysed_s) - reached_s, 0)
        reached_s = max(reached_s, last_s)
    return exposed_s + max(analysed_s - reached_s, 0)
