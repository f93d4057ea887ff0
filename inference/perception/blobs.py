"""Makes vehicle-sized boxes of the foreground's pieces."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Floats
from inference.scene import GroundPlane

_FRAGMENT_CARS, _GAP_CARS, _JOINED_CARS = 0.8, 0.4, 2.2
_MOST_BLOBS = 150


def join_fragments(blobs: Floats, plane: GroundPlane) -> Floats:
    """A vehicle as grey as the road shows only its roof and its shadow. Each small piece joins a larger one nearby."""
    blobs = blobs[np.argsort(-geometry.areas(blobs), kind="stable")[:_MOST_BLOBS]]
    if len(blobs) < 2:
        return blobs
    cars_px = plane.car_scales_px(blobs)[:, None]
    near, far = np.maximum(blobs[:, None, :2], blobs[:, :2]), np.minimum(blobs[:, None, 2:], blobs[:, 2:])
    gaps = (near - far).max(axis=2)
    sides = blobs[:, 2:] - blobs[:, :2]
    joined_px = (sides[:, None] + sides + near - far).max(axis=2)
    joins = (gaps < _GAP_CARS * cars_px) & (joined_px < _JOINED_CARS * cars_px)
    joins = np.tril(joins & (geometry.scales(blobs)[:, None] < _FRAGMENT_CARS * cars_px), -1)
    pieces = joins.any(axis=1)
    for piece in np.flatnonzero(pieces)[::-1]:
        whole = joins[piece].argmax()
        blobs[whole] = geometry.enclosing(blobs[[piece, whole]])
    return blobs[~pieces]
