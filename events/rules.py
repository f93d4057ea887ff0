"""Alert first, explain second: what an incident's findings and their verdicts add up to."""

from collections.abc import Sequence
from dataclasses import dataclass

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
    standing = [finding for finding in findings if not is_set_aside(finding, footage_s)]
    lead = leading(findings, footage_s)
    severity = Severity(max(SEVERITY[category_of(lead)], *(finding.severity for finding in findings)))
    open_lane = Lane.NOTICES if severity == Severity.NOTICE else Lane.QUEUE
    return Assessment(
        category=category_of(lead),
        severity=severity,
        lane=open_lane if standing else Lane.REJECTED,
        verdict=Verdict(lead.verdict),
        description=describe(lead),
        alert_s=min(finding.alert_s for finding in findings),
        start_s=min(finding.start_s for finding in findings),
        end_s=max(finding.end_s for finding in findings) if all(finding.ended for finding in findings) else None,
    )


def leading(findings: Sequence[Finding], footage_s: float) -> Finding:
    """The finding that speaks for the incident: the gravest that still stands, and of those the latest."""
    return max(
        findings,
        key=lambda finding: (not is_set_aside(finding, footage_s), SEVERITY[category_of(finding)], finding.alert_s),
    )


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


def escalates(category: str, severity: int, after: Assessment) -> bool:
    """Whether an event that had this category and severity must be brought to attention again."""
    return after.severity > severity or (after.category == Category.FIRE and category != Category.FIRE)
