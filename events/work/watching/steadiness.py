"""Tells a fault of the picture from a moment's stutter or glare, which is worth no outage and no webhook."""

from math import inf

from cameras.models import FAULTS, State

BLIND_S = 2.0
LONGEST_STEP_S = 0.5  # So that one picture after a gap is not taken for all of the gap.


class Steadiness:
    """Blind time adds up and sighted time wears it off, so a camera that is blind more often than not is at fault."""

    def __init__(self) -> None:
        self.state: State | None = None
        self._time_s, self._blind_s = -inf, 0.0

    def see(self, state: State, time_s: float) -> None:
        step_s, self._time_s = min(time_s - self._time_s, LONGEST_STEP_S), time_s
        self._blind_s = min(max(self._blind_s + (step_s if state in FAULTS else -step_s), 0), BLIND_S)
        if state in FAULTS:
            if self._blind_s == BLIND_S:
                self.state = state
        elif self.state not in FAULTS or self._blind_s == 0:
            self.state = state
