import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.coverage import Coverage
from inference.evaluation.acceptance import acceptance
from inference.evaluation.labels import Label
from inference.evaluation.matching import match
from inference.evaluation.results import InputResult
from inference.reasoning import Explanation
from inference.records import Category, Condition, Verdict
from tests.support.findings import make_clip, make_finding, make_result

STOP, SWERVE, COLLISION = Category.STOPPED_VEHICLE, Category.SWERVE, Category.COLLISION
HERE, ELSEWHERE = (310, 210, 20), (500, 210, 20)


@pytest.mark.parametrize(
    ("category", "alert_s", "place", "found"),
    [
        (SWERVE, 19.0, HERE, True),
        (SWERVE, 18.9, HERE, False),
        (STOP, 15.0, HERE, True),
        (STOP, 33.0, None, True),
        (STOP, 33.1, None, False),
        (STOP, 25.0, ELSEWHERE, False),
    ],
)
def test_an_alert_is_either_at_the_labels_time_and_place_or_false(category, alert_s, place, found):
    matched = match(make_clip(Label(category, 20, 30, place)), make_result(make_finding(category, alert_s)))
    assert (matched.outcomes[0].detection is not None, len(matched.false)) == (found, not found)


def test_the_wrong_category_is_noticed_but_neither_detected_nor_false():
    figures = acceptance([match(make_clip(Label(COLLISION, 20, 30)), make_result(make_finding(STOP, 25)))]).overall
    assert (figures.detection_rate.value, figures.noticed_rate.value, figures.false_per_camera_day.count) == (0, 1, 0)


def test_an_alert_detects_one_incident_and_as_many_as_possible_are_paired():
    clip = make_clip(Label(STOP, 10, 60), Label(STOP, 11, 14))
    one = match(clip, make_result(make_finding(STOP, 13)))
    two = match(clip, make_result(make_finding(STOP, 13), make_finding(STOP, 40, incident=2)))
    assert [each.delay_s for each in one.outcomes] == [None, 2]
    assert [each.delay_s for each in two.outcomes] == [30, 2]


def test_a_late_alert_is_a_miss_but_not_false():
    matched = match(make_clip(Label(STOP, 10, 60)), make_result(make_finding(STOP, 31)), within_s=20)
    assert (matched.outcomes[0].detection, matched.false) == (None, [])


def test_no_delay_is_measured_in_hindsight_or_for_what_began_before_the_clip():
    findings = make_finding(STOP, 4), make_finding(SWERVE, 51, incident=2, hindsight=True)
    result = acceptance([match(make_clip(Label(STOP, 0, 9), Label(SWERVE, 50, 52)), make_result(*findings))])
    assert (result.overall.detection_rate.count, result.detected_in_hindsight) == (2, 1)
    assert result.overall.median_delay_s is None


def test_a_false_incident_counts_once_overall_and_whatever_the_vlm_said():
    rejected = Explanation(Verdict.REJECTED, None, (), "A shadow.")
    findings = make_finding(SWERVE, 5), make_finding(STOP, 9), make_finding(STOP, 500, rejected, incident=2)
    result = acceptance([match(make_clip(), make_result(*findings, analysed_s=3600))])
    assert result.overall.false_per_camera_day.value == pytest.approx(48)
    assert {key: each.false_per_camera_day.count for key, each in result.by_category.items()} == {STOP: 2, SWERVE: 1}
    assert (result.false_rejected, result.false_share.value) == (1, 1)


def test_time_in_which_no_alert_could_be_false_is_not_counted():
    labels = Label(STOP, 20, 30), Label(SWERVE, 30, 37), Label(None, 90, 200), Label(STOP, 50, 60, HERE)
    matched = match(make_clip(*labels), make_result(make_finding(SWERVE, 95)))
    assert (matched.exposed_s, matched.false) == (100 - (40 - 15) - 10, [])


def test_time_in_which_the_road_was_not_seen_is_not_counted_as_quiet():
    coverage, result = Coverage(), make_result()
    blind = dict.fromkeys(range(21, 41), Condition.DARK) | dict.fromkeys(range(90, 100), Condition.FROZEN)
    for second in (*range(61), *range(70, 100)):
        coverage.record(second, blind.get(second, Condition.WATCHING))
    result.unseen_s = coverage.unseen_s
    assert result.unseen_s == ((20, 40), (60, 70), (89, 100))
    assert match(make_clip(Label(None, 30, 50)), result).exposed_s == 20 + 10 + 19


def test_an_unread_clip_misses_its_incidents_and_adds_no_quiet_time():
    figures = acceptance([match(make_clip(Label(STOP, 20, 30)), InputResult("a.mp4"))]).overall
    assert (figures.detection_rate.value, figures.false_per_camera_day) == (0, None)


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 30)), max_size=6))
def test_exposure_is_the_time_at_which_an_alert_would_be_false(spans):
    clip = make_clip(*(Label(SWERVE, start_s, start_s + length_s) for start_s, length_s in spans))
    every_second = (make_finding(STOP, second + 0.5, incident=second) for second in range(100))
    matched = match(clip, make_result(*every_second))
    assert matched.exposed_s == len(matched.false)
