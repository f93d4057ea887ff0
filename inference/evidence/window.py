"""The stretch of time that an event's evidence covers: the paper's W_e (section 4.3.1)."""

from dataclasses import dataclass

from inference.records import Category, Event

LONGEST_BEFORE_ALERT_S = 15.0  # What a watcher has to keep of a stream.
LONGEST_AFTER_ALERT_S = 3.0  # The explanation waits for the window's end.
STRONGEST_SCORE = 2.0  # A higher score lengthens the window no further.


@dataclass(frozen=True, slots=True)
class _Reach:
    """Context before the onset, and aftermath. A `lasting` state has no end that is worth waiting for."""

    before_s: float
    after_s: float
    lasting: bool = False


_REACH = {
    Category.COLLISION: _Reach(1.5, 1.5),
    Category.SWERVE: _Reach(1.0, 0.75),
    Category.HARD_BRAKING: _Reach(2.0, 0.5),
    Category.SPEEDING: _Reach(0.5, 0.5),
    Category.STOPPED_VEHICLE: _Reach(8.0, 1.0, lasting=True),
    Category.WRONG_WAY: _Reach(0.5, 1.5, lasting=True),
    Category.PEDESTRIAN: _Reach(1.0, 2.0, lasting=True),
    Category.CONGESTION: _Reach(4.0, 1.0, lasting=True),
}
_ANY_OTHER = _Reach(2.0, 2.0, lasting=True)


def event_window(event: Event) -> tuple[float, float]:
    """The first and last second of the evidence. It always holds `alert_s`, and may run past the input's end."""
    reach = _REACH.get(event.category, _ANY_OTHER)
    first_s = min(event.start_s, event.anchor_s, event.alert_s) - reach.before_s
    if reach.lasting:
        last_s = event.alert_s + reach.after_s
    else:
        strength = min(max(event.score, 1.0), STRONGEST_SCORE)
        last_s = max(event.anchor_s + reach.after_s * strength, event.end_s, event.alert_s)
    return (
        max(first_s, event.alert_s - LONGEST_BEFORE_ALERT_S, 0.0),
        min(last_s, event.alert_s + LONGEST_AFTER_ALERT_S),
    )
