"""Puts into words the parts of an input that could not be judged."""

from collections import defaultdict
from datetime import timedelta

from inference.records import SEEING, Condition

_SHORTEST_S = 3.0
_WORTH_SAYING_S = 1.5
_LONGEST_STEP_S = 0.4  # Beyond this, a vehicle is too far on to be matched with itself.
_LONGEST_SHOWN_S = 1.0  # One picture stands for no more time than this.
_SENTENCES = {
    Condition.FROZEN: "The picture was frozen for {span}. That part could not be judged.",
    Condition.DARK: "The picture was black for {span}. That part could not be judged.",
    Condition.BLINDED: "The camera was blinded or covered for {span}. That part could not be judged.",
    Condition.VIEW_CHANGED: "The camera moved for {span}. That part could not be judged.",
    Condition.REDUCED_COVERAGE: "The far road was hidden for {span}. Only nearer traffic was judged.",
}


class Coverage:
    def __init__(self) -> None:
        self._durations_s: dict[Condition, float] = defaultdict(float)
        self._first_s: dict[Condition, float] = {}
        self._time_s = self._step_s = self._sparse_s = 0.0
        self._unseen_s: list[tuple[float, float]] = []

    @property
    def analysed_s(self) -> float:
        """Up to the end of the last frame."""
        return self._time_s + self._step_s

    @property
    def unseen_s(self) -> tuple[tuple[float, float], ...]:
        """The stretches in which no alert could be raised, for want of pictures or of a road in them."""
        return tuple(
            (start_s, self.analysed_s if end_s == self._time_s else end_s) for start_s, end_s in self._unseen_s
        )

    def record(self, time_s: float, condition: Condition) -> None:
        if condition not in SEEING or time_s - self._time_s > _LONGEST_SHOWN_S:
            goes_on = self._unseen_s and self._unseen_s[-1][1] == self._time_s
            self._unseen_s.append((self._unseen_s.pop()[0] if goes_on else self._time_s, time_s))
        self._time_s, self._step_s = time_s, min(time_s - self._time_s, _LONGEST_SHOWN_S)
        self._durations_s[condition] += self._step_s
        self._sparse_s += self._step_s * (self._step_s > _LONGEST_STEP_S)
        self._first_s.setdefault(condition, time_s)

    def problems(self, vehicles: int | None) -> list[str]:
        """`vehicles` counts those that the scene has seen drive by, if a scene is in use."""
        problems = [
            sentence.format(span=self._span(condition))
            for condition, sentence in _SENTENCES.items()
            if self._durations_s[condition] > min(_WORTH_SAYING_S, self.analysed_s / 2)
        ]
        if self._sparse_s > sum(self._durations_s.values()) / 2:
            problems.append(f"With under {1 / _LONGEST_STEP_S:g} pictures a second, vehicles cannot be followed well.")
        if self.analysed_s < _SHORTEST_S:
            problems.append(f"At {self.analysed_s:.1f} s, this is too short to judge anything but an impact.")
        elif vehicles is not None and vehicles < 3 and not problems:
            problems.append(
                "Too few vehicles drove by to show where the road is and how it flows, so little was judged."
            )
        return problems

    def _span(self, condition: Condition) -> str:
        return f"{self._durations_s[condition]:.0f} s, first at {timedelta(seconds=int(self._first_s[condition]))}"
