"""Shows parts of a frame to the detector, and joins its answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sahi.slicing import get_slice_bboxes

from inference import boxes as geometry
from inference.detections import Bools, Detections, Floats, Kind
from inference.detectors import Detector
from inference.video import Frame

_CUT_MARGIN_PX = 3


@dataclass(frozen=True, slots=True)
class Look:
    """A `region` (left, top, right, bottom) of the frame, shown at `size_px`, whose sides are multiples of 32."""

    region: tuple[int, int, int, int]
    size_px: tuple[int, int]

    @classmethod
    def at(cls, region: Sequence[int], zoom: float) -> Self:
        left, top, right, bottom = region
        width, height = (max(round(side * zoom / 32), 2) * 32 for side in (right - left, bottom - top))
        return cls((left, top, right, bottom), (width, height))

    @property
    def pixels(self) -> int:
        return self.size_px[0] * self.size_px[1]

    @property
    def zoom(self) -> float:
        return self.size_px[0] / (self.region[2] - self.region[0])

    def shows(self, boxes: Floats, least_px: float) -> Bools:
        """Whether each box lies inside, and appears at least this large."""
        inside = geometry.covered(boxes, np.array([self.region], float))[:, 0] > 0.9
        return inside & (geometry.scales(boxes) * self.zoom >= least_px)


def slices(region: Sequence[int], side_px: int, zoom: float) -> list[Look]:
    """SAHI's overlapping squares over a region, each `side_px` wide in the frame."""
    left, top, right, bottom = region
    squares = get_slice_bboxes(bottom - top, right - left, side_px, side_px, False, 0.2, 0.2)
    return [Look.at((x0 + left, y0 + top, x1 + left, y1 + top), zoom) for x0, y0, x1, y1 in squares]


def answers(detector: Detector, frame: Frame, looks: Sequence[Look]) -> list[Detections]:
    """In the frame's pixels. A box that a look's border cuts is dropped: an overlapping or wider look has it whole."""
    height, width = frame.luma.shape
    parts = []
    for look, found in zip(
        looks, detector.detect([frame.bgr(look.region, look.size_px) for look in looks]), strict=True
    ):
        region, size = np.array(look.region), np.array(look.size_px * 2)
        inner_sides = region != (0, 0, width, height)
        cut = ((np.abs(found.boxes - size * (0, 0, 1, 1)) < _CUT_MARGIN_PX) & inner_sides).any(axis=1)
        corner = region[[0, 1, 0, 1]]
        boxes = found.boxes / size * (region[[2, 3, 2, 3]] - corner) + corner
        parts.append(Detections(boxes, found.scores, found.kinds)[~cut])
    return parts


def distinct(parts: Sequence[Detections]) -> Detections:
    """Drops a box that repeats a better one, or is a part of it, such as a truck's cab. People are kept apart."""
    found = Detections.join(parts)
    if len(found) < 2:
        return found
    found = found[np.argsort(-found.scores, kind="stable")]
    people, inside = found.kinds == Kind.PERSON, geometry.covered(found.boxes, found.boxes)
    overlap = geometry.ious(found.boxes, found.boxes)
    repeats = (overlap > 0.55) | ((np.maximum(inside, inside.T) > 0.85) & (overlap > 0.25))
    return found[~np.tril(repeats & (people[:, None] == people), -1).any(axis=1)]
