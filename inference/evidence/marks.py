"""Light marks that point at the vehicles and stay outside them."""

import cv2
import numpy as np

from inference.boxes import scales, to_centred, to_corners
from inference.detections import Floats, Image
from inference.evidence.crops import Region
from inference.evidence.subject import alert_box, box_at, seen_at, subject_known_at, subject_trail
from inference.records import Category, Event

Colour = tuple[int, int, int]

SUBJECT_COLOUR = (0, 224, 255)
OTHER_COLOUR = (255, 220, 80)
PLACE_COLOUR = (235, 235, 235)
CLEARANCE_PX = 6  # Between a box and its mark, in the picture's pixels.
SMALLEST_MARK_PX = 20  # In source pixels. A box smaller than this often holds only part of its vehicle.
PATH_CLEARANCE_SCALES = 0.3  # A box is often a little too small, or lags.
PATH_S = 4.0
_OUTWARDS = np.array([-1, -1, 1, 1])


def marked(picture: Image, region: Region, event: Event, time_s: float) -> Image:
    """`picture` shows `region` of the frame at `time_s`."""
    zoom = picture.shape[1] / (region[2] - region[0])

    def in_picture(boxes: Floats) -> Floats:
        return (boxes - np.tile(region[:2], 2)) * zoom

    subject, drawn = subject_trail(event), picture.copy()
    others = () if event.category is Category.CONGESTION else event.trails[1:]
    marks = [(in_picture(box_at(trail, time_s)), OTHER_COLOUR) for trail in others if seen_at(trail, time_s)]
    box = in_picture(box_at(subject, time_s))
    if subject_known_at(event, time_s) and _inside(to_centred(box)[:2], picture):
        marks.append((box, SUBJECT_COLOUR))
        recent = (subject.times_s > time_s - PATH_S) & (subject.times_s < time_s)
        path = to_centred(np.vstack([in_picture(subject.boxes[recent]), box]))[:, :2]
        # A following crop hides the motion; the line that the vehicle came along shows it again.
        cv2.polylines(drawn, [np.round(path).astype(np.int32)], False, SUBJECT_COLOUR, 1, cv2.LINE_AA)
        _restore(drawn, picture, box + PATH_CLEARANCE_SCALES * scales(box) * _OUTWARDS)
    elif event.category is Category.STOPPED_VEHICLE:
        marks.append((in_picture(alert_box(event)), PLACE_COLOUR))
    for box, colour in marks:
        least = (-np.inf, -np.inf, SMALLEST_MARK_PX * zoom, SMALLEST_MARK_PX * zoom)
        _draw_corners(drawn, to_corners(np.maximum(to_centred(box), least)), colour)
    for box, _ in marks:
        _restore(drawn, picture, box)
    return drawn


def _restore(drawn: Image, picture: Image, box: Floats) -> None:
    """Takes off whatever was drawn across the box."""
    left, top, right, bottom = np.maximum(np.round(box), 0).astype(int)
    drawn[top:bottom, left:right] = picture[top:bottom, left:right]


def _inside(point: Floats, picture: Image) -> bool:
    return bool((point >= 0).all() and (point <= picture.shape[1::-1]).all())


def _draw_corners(picture: Image, box: Floats, colour: Colour) -> None:
    left, top, right, bottom = box + CLEARANCE_PX * _OUTWARDS
    arm_px = np.clip(min(right - left, bottom - top) / 5, 6, 28)
    corners = [
        np.round([(x + across * arm_px, y), (x, y), (x, y + down * arm_px)]).astype(np.int32)
        for x, across in ((left, 1), (right, -1))
        for y, down in ((top, 1), (bottom, -1))
    ]
    cv2.polylines(picture, corners, False, (0, 0, 0), 3, cv2.LINE_AA)  # Keeps the mark visible on glare and snow.
    cv2.polylines(picture, corners, False, colour, 2, cv2.LINE_AA)
