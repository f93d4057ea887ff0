from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cameras.models import State
from events.work.watching.steadiness import Steadiness

W, F = State.WATCHING, State.FROZEN


def reported(states, step_s=0.1):
    steadiness = Steadiness()
    seen = [steadiness.see(state, number * step_s) or steadiness.state for number, state in enumerate(states)]
    return [state for state, _ in groupby(seen) if state]


@given(st.lists(st.integers(0, 19), max_size=5))
def test_stutters_of_under_two_seconds_are_no_outage(lengths):
    assert reported([W] + [state for length in lengths for state in [F] * length + [W] * 20]) == [W]


@pytest.mark.parametrize("step_s", [0.1, 1, 30])
def test_a_lasting_fault_is_reported_and_ends_at_any_frame_rate(step_s):
    assert reported([W] * 5 + [State.DARK] * 25 + [W] * 25, step_s) == [W, State.DARK, W]


def test_a_camera_that_mostly_freezes_has_one_long_outage():
    assert reported([W] + ([F] * 10 + [W] * 3) * 20) == [W, F]
