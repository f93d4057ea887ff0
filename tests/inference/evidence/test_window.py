import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.evidence import event_window
from inference.evidence.keyframes import choose_keyframes
from inference.records import Category
from tests.support.events import events, make_event, make_trail


@given(events())
def test_a_window_holds_the_alert_and_keeps_to_its_limits(event):
    first_s, last_s = event_window(event)
    assert max(event.alert_s - 15, 0) <= first_s <= event.alert_s <= last_s <= event.alert_s + 3


def test_a_stop_keeps_its_approach_and_does_not_wait_for_its_end():
    assert event_window(make_event(alert_s=27.0, start_s=24.0, anchor_s=60.0, end_s=66.0)) == (16.0, 28.0)


def test_a_stronger_or_longer_swerve_keeps_more_of_what_follows():
    def last_s(**changes):
        return event_window(make_event(Category.SWERVE, **changes))[1]

    assert (last_s(score=1.0), last_s(score=2.0), last_s(score=1.0, end_s=12.0)) == (10.75, 11.5, 12.0)


def test_the_window_needs_neither_opencv_nor_pyav():
    code = "import sys; from inference.evidence import event_window; print({'cv2', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@given(events(), st.floats(0, 5))
def test_keyframes_increase_and_end_inside_the_window_and_the_input(event, left_s):
    input_end_s = event.alert_s + left_s + 0.1
    times_s = choose_keyframes(event, input_end_s)
    assert np.all(np.diff(times_s) >= 0)
    assert max(event.alert_s - 15, 0) <= times_s.context_s
    assert times_s.outcome_s <= min(event_window(event)[1], input_end_s)
    assert len(set(times_s)) == 4 or times_s.outcome_s < 1e-6


def test_a_stop_opens_on_the_vehicle_just_short_of_its_place_and_shows_the_standstill():
    times_s = np.arange(10, 30.0)
    trail = make_trail(times_s, np.column_stack([310 - 20 * np.maximum(24 - times_s, 0), np.full(20, 210)]), 20)
    assert choose_keyframes(make_event(alert_s=27.0, start_s=25.0, trails=(trail,))) == (22.0, 23.5, 25.0, 28.0)


def test_a_speeding_car_is_shown_only_while_it_was_in_view():
    trail = make_trail(np.linspace(8.5, 10.2, 18), (100, 100), 20)
    keyframes = choose_keyframes(make_event(Category.SPEEDING, trails=(trail,)))
    assert (keyframes.context_s, keyframes.outcome_s) == pytest.approx((8.5, 10.2))
