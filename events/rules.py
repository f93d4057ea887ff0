"""Alert first, explain second: what an incident's findings and their verdicts add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from events.models import Finding, Lane
from inference.records import SEVERITY, Category, Severity, Verdict

NEVER_SET_ASIDE = frozenset({Category.COLLISION, Category.WRONG_WAY, Category.PEDESTRIAN})
LASTING_STOP_S = 20.0
# A stop that ends this close to the end of the footage was not seen to clear.
FOOTAGE_EDGE_S = 2.0


@dataclass(frozen=True)
class Assessment:
    category: Category
    severity: Severity
    lane: Lane
    verdict: Verdict
    description: str
    alert_s: float
    start_s: float
    end_s: float | None


def assess(findings: Sequence[Finding], footage_s: float) -> Assessment:
    heard = [finding for finding in findings if not is_silenced(finding)]
    lead = leading(findings, footage_s)
    # The engine's severity is the whole incident's so far, so a silenced finding may have raised it.
    reported = [finding.severity for finding in findings] if len(heard) == len(findings) else []
    severity = Severity(max([SEVERITY[category_of(lead)], *reported]))
    if not heard:
        lane = Lane.MUTED
    elif is_set_aside(lead, footage_s):
        lane = Lane.REJECTED
    else:
        lane = lane_for(severity)
    return Assessment(
        category=category_of(lead),
        severity=severity,
        lane=lane,
        verdict=Verdict(lead.verdict),
        description=describe(lead),
        alert_s=min(finding.alert_s for finding in findings),
        start_s=min(finding.start_s for finding in findings),
        end_s=max(finding.end_s for finding in findings) if all(finding.ended for finding in findings) else None,
    )


def overruled(assessment: Assessment, reviewed_category: str, *, confirmed: bool) -> Assessment:
    """An operator's word counts for more than the engine's, the VLM's or a mute."""
    if reviewed_category:
        category = Category(reviewed_category)
        assessment = replace(assessment, category=category, severity=SEVERITY[category])
    if confirmed or reviewed_category:
        assessment = replace(assessment, lane=lane_for(assessment.severity))
    return assessment


def lane_for(severity: Severity) -> Lane:
    return Lane.NOTICES if severity == Severity.NOTICE else Lane.QUEUE


def leading(findings: Sequence[Finding], footage_s: float) -> Finding:
    """The finding that speaks for the incident: the gravest that still stands, and of those the latest."""
    return max(
        findings,
        key=lambda finding: (
            not is_silenced(finding),
            not is_set_aside(finding, footage_s),
            SEVERITY[category_of(finding)],
            finding.alert_s,
        ),
    )


def is_silenced(finding: Finding) -> bool:
    """A car may stand in a lay-by, but it may not burn there."""
    return bool(finding.silenced_by) and category_of(finding) != Category.FIRE


def category_of(finding: Finding) -> Category:
    """The measured category holds, unless the VLM saw fire, which motion cannot show."""
    if finding.verdict == Verdict.CONFIRMED and finding.vlm_category == Category.FIRE:
        return Category.FIRE
    return Category(finding.category)


def describe(finding: Finding) -> str:
    """The measured sentence stays unless the VLM agrees: "a truck stands" must not headline a wrong-way driver."""
    if finding.verdict != Verdict.CONFIRMED:
        return finding.measured
    if finding.vlm_category == category_of(finding):
        return finding.vlm_description
    return f"{finding.measured} The VLM saw something else: {finding.vlm_description}"


def is_set_aside(finding: Finding, footage_s: float) -> bool:
    """A rejection counts only where a wrong one would cost little."""
    if finding.verdict != Verdict.REJECTED or finding.category in NEVER_SET_ASIDE:
        return False
    if finding.category == Category.STOPPED_VEHICLE:
        seen_to_clear = finding.ended and finding.end_s < footage_s - FOOTAGE_EDGE_S
        return seen_to_clear and finding.end_s - finding.start_s < LASTING_STOP_S
    return True


def escalates(before: Assessment, after: Assessment) -> bool:
    """Whether the event must be brought to attention again."""
    if after.lane == Lane.MUTED:
        return False
    caught_fire = after.category == Category.FIRE and before.category != Category.FIRE
    return after.severity > before.severity or caught_fire or (after.lane == Lane.QUEUE and before.lane != Lane.QUEUE)
