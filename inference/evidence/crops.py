"""The part of the frame that a panel shows: the paper's B_e (section 4.3.1)."""

from dataclasses import dataclass

import numpy as np

from inference.boxes import enclosing, scales
from inference.detections import Floats
from inference.evidence.subject import alert_box, box_at, distances_px, seen_at, subject_trail
from inference.records import Category, Event

Region = tuple[int, int, int, int]

INTERACTION_SCALES = 4.0  # Another road user further off than this would only shrink the subject.
NEAR_SCALE_PX = 60.0  # Margins grow more slowly above this size: a near vehicle needs less road to be understood.


@dataclass(frozen=True, slots=True)
class Framing:
    """Margins are multiples of the vehicles' size. A crop under `smallest_height_px` would show blur and no road."""

    following_margin: float
    fixed_margin: float
    smallest_height_px: int


def crop_around(event: Event, time_s: float, framing: Framing, aspect: float, frame_px: tuple[int, ...]) -> Region:
    """Follows a moving subject and those near it. For a stop or a queue it is the same at every time."""
    if event.category is Category.CONGESTION:
        boxes, margin = alert_box(event)[None], 0.1
    elif event.category is Category.STOPPED_VEHICLE:
        boxes, margin = alert_box(event)[None], framing.fixed_margin
    else:
        boxes, margin = _involved(event, time_s), framing.following_margin
    vehicle_px = np.median(scales(boxes))
    low, high = enclosing(boxes).reshape(2, 2)
    width_px, height_px = high - low + 2 * margin * min(vehicle_px, np.sqrt(vehicle_px * NEAR_SCALE_PX))
    height_px = max(height_px, width_px / aspect, framing.smallest_height_px)
    # At the frame's edge the crop slides inwards, and is cut only where it is larger than the frame.
    size = np.minimum(np.ceil([height_px * aspect, height_px]), frame_px)
    left, top = np.clip(np.round((low + high - size) / 2), 0, np.subtract(frame_px, size))
    return int(left), int(top), int(left + size[0]), int(top + size[1])


def _involved(event: Event, time_s: float) -> Floats:
    subject = box_at(subject_trail(event), time_s)
    boxes = np.array([subject, *(box_at(trail, time_s) for trail in event.trails[1:] if seen_at(trail, time_s))])
    return boxes[distances_px(boxes, subject) <= INTERACTION_SCALES * scales(subject)]
