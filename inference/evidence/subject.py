"""Where an event's road users were at a given time. Boxes are left, top, right, bottom."""

import numpy as np

from inference.boxes import lengths, to_centred
from inference.detections import Floats, Kind
from inference.records import Category, Event, Trail

# Further from a sighting than these, a moving vehicle may be anywhere.
LONGEST_BRIDGED_S = 0.5
LONGEST_HELD_S = 0.11


def alert_box(event: Event) -> Floats:
    left, top, width, height = event.box
    return np.array([left, top, left + width, top + height], dtype=float)


def subject_trail(event: Event) -> Trail:
    """The subject's trail. For a queue, or an event without one, the alert's box stands in."""
    if event.category is not Category.CONGESTION and event.trails and len(event.trails[0].times_s):
        return event.trails[0]
    return Trail(-1, Kind.UNKNOWN, np.array([event.alert_s]), alert_box(event)[None])


def box_at(trail: Trail, time_s: float) -> Floats:
    """The best guess: interpolated between sightings, held before the first and after the last."""
    return np.array([np.interp(time_s, trail.times_s, side) for side in trail.boxes.T])


def seen_at(trail: Trail, time_s: float) -> bool:
    between = (trail.times_s < time_s).any() and (trail.times_s > time_s).any()
    return bool((np.abs(trail.times_s - time_s) <= (LONGEST_BRIDGED_S if between else LONGEST_HELD_S)).any())


def subject_known_at(event: Event, time_s: float) -> bool:
    """Whether a mark can be trusted. What stands still keeps its place while traffic hides it."""
    standing = event.category in (Category.STOPPED_VEHICLE, Category.CONGESTION)
    return (standing and time_s >= event.start_s) or seen_at(subject_trail(event), time_s)


def distances_px(boxes: Floats, from_box: Floats) -> Floats:
    """Between centres."""
    return lengths(to_centred(boxes - from_box))
