"""The four moments that sum an event up: the paper's Q_e (section 4.3.1)."""

from typing import NamedTuple

import numpy as np

from inference.boxes import scales
from inference.evidence.subject import alert_box, distances_px, subject_trail
from inference.evidence.window import event_window
from inference.records import Category, Event

APPROACH_SCALES = 1.5  # A stop's first panel shows the vehicle about this many of its sizes short of its place,
LEAST_APPROACH_PX = 30.0  # and a distant one this far, or all four panels would look alike.
SHORTEST_SPAN_S = 1.0
_DRIVES_ON = (Category.SPEEDING, Category.WRONG_WAY, Category.SWERVE, Category.HARD_BRAKING)


class Keyframes(NamedTuple):
    context_s: float
    onset_s: float
    change_s: float
    outcome_s: float


def choose_keyframes(event: Event, input_end_s: float = np.inf) -> Keyframes:
    """Increasing times inside the event's window, spread so that no two panels show the same moment."""
    first_s, last_s = event_window(event)
    last_s = min(last_s, input_end_s)
    first_s = max(min(first_s, last_s - SHORTEST_SPAN_S), 0.0)
    if event.category is Category.STOPPED_VEHICLE:
        first_s = _between(_approach_s(event), first_s, last_s - SHORTEST_SPAN_S)
        onset_s, change_s = (first_s + event.start_s) / 2, event.start_s
    else:
        onset_s, change_s = event.start_s, event.anchor_s
        if event.category is not Category.CONGESTION:
            # A following crop has nothing to follow before the trail begins, or once the vehicle has driven off.
            seen_s = subject_trail(event).times_s
            first_s = _between(seen_s[0], first_s, last_s - SHORTEST_SPAN_S)
            if event.category in _DRIVES_ON:
                last_s = min(last_s, max(seen_s[-1], first_s + SHORTEST_SPAN_S))
    # An impact is over in a moment, so its panels may lie closer together.
    gap_s = (last_s - first_s) / (8 if event.category is Category.COLLISION else 4)
    onset_s = _between(onset_s, first_s + gap_s, last_s - 2 * gap_s)
    change_s = _between(change_s, onset_s + gap_s, last_s - gap_s)
    return Keyframes(first_s, onset_s, change_s, float(last_s))


def _approach_s(event: Event) -> float:
    """When a stopping vehicle was last clear of its place, so that it is inside the fixed crop; 0 if never seen so."""
    trail, place = subject_trail(event), alert_box(event)
    clear = distances_px(trail.boxes, place) > max(APPROACH_SCALES * float(scales(place)), LEAST_APPROACH_PX)
    return float(trail.times_s[clear & (trail.times_s < event.start_s)].max(initial=0.0))


def _between(value: float, lowest: float, highest: float) -> float:
    return float(max(min(value, highest), lowest))
