"""Labels and results made from a few numbers."""

from pathlib import Path

from inference.evaluation.labels import Clip
from inference.evaluation.results import Finding, InputResult
from inference.reasoning import Explanation
from tests.support.events import make_event


def make_finding(category, alert_s, explanation=None, explained_s=None, **changes):
    event = make_event(category, alert_s, **changes)
    return Finding(event, explanation or Explanation.unverified(event.description), explained_s=explained_s)


def make_clip(*labels):
    return Clip("a.mp4", Path("a.mp4"), labels=labels)


def make_result(*findings, analysed_s=100.0, **changes):
    return InputResult("a.mp4", read=True, analysed_s=analysed_s, findings=list(findings), **changes)
