"""From a network's raw outputs to road users.

Boxes are decoded here and not in the network: 16-bit floats cannot hold a pixel position, and only the few
candidates above the threshold need the work.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from inference.detections import Detections, Floats, Kind

MIN_SCORE = 0.1
_DUPLICATE_IOU = 0.6


@dataclass(frozen=True, slots=True)
class Head:
    """`kinds` has an entry for each score. YOLO predicts on grids of `strides_px`; DETR's kin have none.

    Scores are raised to `score_power`, so that one threshold means about the same for every model.
    """

    kinds: tuple[int, ...]
    strides_px: tuple[int, ...]
    flops_per_pixel: float
    score_power: int = 1

    def decode(self, raw: Floats, scores: Floats, input_px: tuple[int, ...], size_px: tuple[int, ...]) -> Detections:
        """One image's outputs. `input_px` is the (width, height) that the network saw, `size_px` the image's own."""
        best = scores.max(axis=0) ** self.score_power
        rows = np.flatnonzero(best >= MIN_SCORE)
        candidates = raw[:, rows].T.astype(np.float64)
        if self.strides_px:
            boxes = _grid_boxes(candidates, _cells(self.strides_px, input_px)[rows])
        else:
            centres, sizes = candidates[:, :2] * input_px, candidates[:, 2:] * input_px
            boxes = np.hstack((centres - sizes / 2, centres + sizes / 2))
        boxes = np.clip(boxes, 0, size_px * 2)
        kinds = np.array(self.kinds)[scores[:, rows].argmax(axis=0)]
        found = Detections(boxes, best[rows].astype(np.float64), kinds)
        return suppress_duplicates(found[np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))])


def suppress_duplicates(found: Detections) -> Detections:
    """A van is often both a car and a truck, so vehicles compete as one class. A rider is no duplicate of a bicycle."""
    if not len(found):
        return found
    sized = np.hstack((found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]))
    groups = (found.kinds == Kind.PERSON).astype(np.int32)
    kept = cv2.dnn.NMSBoxesBatched(sized.tolist(), found.scores.tolist(), groups.tolist(), 0, _DUPLICATE_IOU)
    return found[np.asarray(kept, dtype=np.int64)]


def _grid_boxes(raw: Floats, cells: Floats) -> Floats:
    """`raw` gives the distance from a cell to each side, in strides: directly, or as logits over whole strides."""
    bins = raw.shape[1] // 4
    if bins > 1:
        logits = raw.reshape(-1, 4, bins)
        weights = np.exp(logits - logits.max(axis=2, keepdims=True))
        raw = weights @ np.arange(bins) / weights.sum(axis=2)
    reach = raw * cells[:, 2:]
    return np.hstack((cells[:, :2] - reach[:, :2], cells[:, :2] + reach[:, 2:]))


@lru_cache(maxsize=32)
def _cells(strides_px: tuple[int, ...], input_px: tuple[int, ...]) -> Floats:
    """(n, 3): the centre and stride of every grid cell, in the network's order."""
    levels = []
    for stride in strides_px:
        x, y = np.meshgrid(*(np.arange(stride / 2, side, stride) for side in input_px))
        levels.append(np.column_stack((x.ravel(), y.ravel(), np.full(x.size, stride))))
    return np.vstack(levels)
