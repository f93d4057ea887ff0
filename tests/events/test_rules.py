from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from events import rules
from events.models import Finding, Lane
from inference.records import SEVERITY, Category, Phase, Severity, Verdict

FOOTAGE_S = 100
MEASURED = [category for category in Category if category not in (Category.FIRE, Category.DEBRIS, Category.OTHER)]


def finding(category, verdict=Verdict.UNVERIFIED, **changes):
    fields = {"phase": Phase.ENDED, "alert_s": 12, "start_s": 10, "end_s": 15, "severity": SEVERITY[category]}
    return Finding(
        category=category, verdict=verdict, measured="Measured.", vlm_description="Seen.", **fields | changes
    )


@pytest.mark.parametrize(
    ("one", "lane"),
    [
        (finding(Category.SWERVE), Lane.NOTICES),
        (finding(Category.CONGESTION), Lane.QUEUE),
        (finding(Category.SWERVE, Verdict.REJECTED), Lane.REJECTED),
        (finding(Category.STOPPED_VEHICLE, Verdict.REJECTED), Lane.REJECTED),
        (finding(Category.STOPPED_VEHICLE, Verdict.REJECTED, end_s=40), Lane.QUEUE),
        (finding(Category.STOPPED_VEHICLE, Verdict.REJECTED, phase=Phase.FRAMED), Lane.QUEUE),
        (finding(Category.STOPPED_VEHICLE, Verdict.REJECTED, start_s=95, end_s=FOOTAGE_S), Lane.QUEUE),
    ],
)
def test_only_a_minor_event_leaves_the_queue(one, lane):
    assert rules.assess([one], FOOTAGE_S).lane == lane


@given(
    st.sampled_from([Category.COLLISION, Category.WRONG_WAY, Category.PEDESTRIAN]),
    st.dictionaries(st.sampled_from(MEASURED), st.sampled_from(Verdict)),
)
def test_no_verdict_takes_a_grave_event_out_of_the_queue(grave, verdicts):
    findings = [finding(*pair) for pair in (verdicts | {grave: Verdict.REJECTED}).items()]
    assessment = rules.assess(findings, FOOTAGE_S)
    assert assessment.lane == Lane.QUEUE
    assert assessment.severity == max(one.severity for one in findings)


@pytest.mark.parametrize(
    ("verdict", "seen", "description"),
    [
        (Verdict.CONFIRMED, Category.COLLISION, "Seen."),
        (Verdict.CONFIRMED, Category.FIRE, "Seen."),
        (Verdict.CONFIRMED, Category.CONGESTION, "Measured. The VLM saw something else: Seen."),
        (Verdict.REJECTED, "", "Measured."),
        (Verdict.UNVERIFIED, "", "Measured."),
    ],
)
def test_the_vlms_words_replace_the_measurement_only_when_it_agrees(verdict, seen, description):
    collision = finding(Category.COLLISION, verdict, vlm_category=seen)
    assert rules.assess([collision], FOOTAGE_S).description == description


def test_fire_sounds_again_even_on_a_critical_event():
    after = rules.assess([finding(Category.COLLISION, Verdict.CONFIRMED, vlm_category=Category.FIRE)], FOOTAGE_S)
    assert after.category == Category.FIRE
    before = replace(after, category=Category.COLLISION, severity=Severity.CRITICAL)
    assert rules.escalates(before, after)
    assert not rules.escalates(after, after)
