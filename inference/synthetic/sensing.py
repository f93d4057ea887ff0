"""What a detector would report: it misses the small, the hazy and the hidden, and its boxes tremble."""

import numpy as np

from inference.detections import Detections, Floats
from inference.synthetic.conditions import Conditions
from inference.synthetic.renderer import Sighting

_HALF_FOUND_PX = 7.0
_JITTER_PX, _JITTER_SHARE = 0.25, 0.012
_MISS_RATE = 0.02


def sense(sighting: Sighting, conditions: Conditions, time_s: float, random: np.random.Generator) -> Detections:
    bounds = sighting.camera.size_px * 2
    whole = sighting.boxes + np.tile(conditions.offset_px(time_s), 2)
    boxes = np.clip(whole, 0, bounds)
    sizes = np.sqrt(_areas(boxes))
    showing = _areas(boxes) / _areas(whole) * (1 - _hidden(boxes))
    legible_px = sizes * conditions.clarity(np.abs(sighting.poses[:, 1])) * conditions.daylight(time_s) ** 0.3
    ease = np.clip(2.5 * showing - 0.5, 0, 1) / (1 + (_HALF_FOUND_PX / np.maximum(legible_px, 0.1)) ** 8)
    boxes = np.clip(boxes + random.normal(size=boxes.shape) * (_JITTER_PX + _JITTER_SHARE * sizes)[:, None], 0, bounds)
    scores = np.clip(ease * (0.92 - 3 / (sizes + 2)) + random.normal(0, 0.05, len(boxes)), 0.1, 0.98)
    found = (random.random(len(boxes)) < ease * (1 - _MISS_RATE)) & (boxes[:, 2:] - boxes[:, :2] >= 1).all(axis=1)
    return Detections(boxes, scores, np.array(sighting.kinds, dtype=np.int64))[found]


def _areas(boxes: Floats) -> Floats:
    return np.prod(np.maximum(boxes[..., 2:] - boxes[..., :2], 0), axis=-1)


def _hidden(boxes: Floats) -> Floats:
    """The largest share of each box that one later, so nearer, box covers."""
    overlaps = np.concatenate(
        (np.maximum(boxes[:, None, :2], boxes[:, :2]), np.minimum(boxes[:, None, 2:], boxes[:, 2:])), axis=-1
    )
    return np.triu(_areas(overlaps), 1).max(axis=1, initial=0) / np.maximum(_areas(boxes), 1e-6)
