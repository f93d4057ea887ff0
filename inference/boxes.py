"""Geometry of boxes, held in the last axis as left, top, right, bottom."""

import numpy as np

from inference.detections import Bools, Floats, Vectors

_TO_CENTRED = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])
_TO_CORNERS = np.linalg.inv(_TO_CENTRED)
_TO_GROUND = np.array([[0.5, 0], [0, 0], [0.5, 0], [0, 1]])


def to_centred(boxes: Floats) -> Floats:
    """Centre x, centre y, width, height."""
    return boxes @ _TO_CENTRED


def to_corners(centred: Floats) -> Floats:
    return centred @ _TO_CORNERS


def ground_points(boxes: Floats) -> Floats:
    """The middle of the bottom edge, where a vehicle meets the road (section 4.2.1)."""
    return boxes @ _TO_GROUND


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def scales(boxes: Floats) -> Floats:
    """The paper's image scale, the root of width times height."""
    return np.sqrt(areas(boxes))


def lengths(vectors: Floats) -> Floats:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def intersections(first: Floats, second: Floats) -> Floats:
    """(n, 4) and (m, 4) to the (n, m) areas that they share."""
    # Boxes last, since NumPy is slow over a short inner axis.
    rows, columns = first.T[:, :, None], np.ascontiguousarray(second.T)[:, None]
    sides = np.minimum(rows[2:], columns[2:], order="C") - np.maximum(rows[:2], columns[:2], order="C")
    np.maximum(sides, 0, out=sides)
    return sides[0] * sides[1]


def ious(first: Floats, second: Floats) -> Floats:
    shared = intersections(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared)


def covered(first: Floats, second: Floats) -> Floats:
    """(n, m): the share of each first box that lies inside each second box."""
    return intersections(first, second) / areas(first)[:, None]


def grown(boxes: Floats, share: float | Floats) -> Floats:
    """Each side moved outwards by `share` of the box's width or height."""
    margins = (boxes[..., 2:] - boxes[..., :2]) * share
    return np.concatenate([boxes[..., :2] - margins, boxes[..., 2:] + margins], axis=-1)


def enclosing(boxes: Floats) -> Floats:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def at_edge(boxes: Floats, size_px: tuple[int, int]) -> Bools:
    """Whether the picture's border may cut each box, so that its size and motion are not the vehicle's."""
    margin = 0.015 * min(size_px)
    return (
        (boxes[..., 0] < margin)
        | (boxes[..., 1] < margin)
        | (boxes[..., 2] > size_px[0] - margin)
        | (boxes[..., 3] > size_px[1] - margin)
    )


def as_vectors(pairs: Floats) -> Vectors:
    return np.array(pairs[..., :2], float, order="C").view(complex)[..., 0]


def unit(vectors: Vectors) -> Vectors:
    """Directions of length 1, or 0 where there is none."""
    return vectors / (np.abs(vectors) + 1e-12)
