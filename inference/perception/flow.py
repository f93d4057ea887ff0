"""Carries boxes from frame to frame by median Lucas-Kanade flow.

Every vehicle is resampled to one small patch, so a 12 px car and a 600 px truck cost the same and are followed
equally well. The patches are stacked into one image, which takes one call to OpenCV.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Image, Ints
from inference.video.pyramid import Pyramid

_BOX_PX, _SIDE_PX = 20, 36
_INNER = slice((_SIDE_PX - _BOX_PX) // 2 + 1, (_SIDE_PX + _BOX_PX) // 2 - 1)
_GRID = np.stack(np.meshgrid(*[np.array([-5.5, 0, 5.5])] * 2), axis=-1).reshape(-1, 2)
_PAIRS = np.array([(0, 8), (2, 6), (1, 7), (3, 5), (0, 5), (2, 3), (3, 8), (5, 6), (0, 7), (1, 6), (1, 8), (2, 7)]).T
_SPANS = geometry.lengths(_GRID[_PAIRS[0]] - _GRID[_PAIRS[1]])
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
_SEARCH_BOX_PX, _SEARCH_SIDE_PX = 10, 44

_SAME, _SURE = 0.6, 0.8  # Correlations with a vehicle's last look.
_STALE_SIZES = 0.08


@dataclass(slots=True)
class _Look:
    patch: Image
    path: complex


class Flow:
    """Keeps each track's last look. A look is kept until the vehicle moves on, so a standing one cannot drift, is
    not dragged off by passing traffic, and is found again behind it."""

    def __init__(self) -> None:
        self._looks: dict[int, _Look] = {}
        self._latest: dict[int, Image] = {}
        self._changed: set[int] = set()

    def carry(
        self, pyramid: Pyramid, ids: Ints, predicted: Floats, doubts: Floats, standing: Bools
    ) -> tuple[Bools, Floats]:
        """Which tracks were found, and their boxes. `doubts` is the spread of each prediction, in box sizes."""
        looks = np.array([self._looks[track_id].patch for track_id in ids.tolist()])
        guesses = predicted.copy()
        unsure = doubts > 0.3
        for row in np.flatnonzero(unsure):
            guesses[row] = _search(pyramid, looks[row], predicted[row], doubts[row])
        boxes, patches, likeness = _refine(pyramid, looks, guesses)
        again = np.flatnonzero((likeness < _SURE) & ~unsure & ~standing)
        if len(again):
            guesses = np.array([_search(pyramid, looks[row], predicted[row], max(doubts[row], 0.25)) for row in again])
            other_boxes, other_patches, other_likeness = _refine(pyramid, looks[again], guesses)
            better = other_likeness > likeness[again] + 0.1
            rows = again[better]
            boxes[rows], patches[rows], likeness[rows] = (
                other_boxes[better],
                other_patches[better],
                other_likeness[better],
            )
        found = likeness > np.where(standing, _SURE, _SAME)
        changed = found & (likeness < 0.93) & (~standing | (likeness > 0.88))
        self._changed = set(ids[changed].tolist())
        self._latest = dict(zip(ids[found].tolist(), patches[found], strict=True))
        return found, boxes

    def remember(self, pyramid: Pyramid, ids: Ints, boxes: Floats, paths: Floats, drawn: Bools) -> None:
        """End a frame. `drawn` boxes come from the detector or the foreground, and not from `carry`."""
        patches = pyramid.patches(boxes[drawn], _BOX_PX, _SIDE_PX) if drawn.any() else ()
        fresh = dict(zip(ids[drawn].tolist(), patches, strict=True))
        looks = {}
        for track_id, path, scale in zip(ids.tolist(), paths.tolist(), geometry.scales(boxes).tolist(), strict=True):
            look, place = self._looks.get(track_id), complex(*path)
            if look is None or track_id in fresh:
                look = _Look(fresh[track_id], place)
            elif track_id in self._latest and (
                track_id in self._changed or abs(place - look.path) > _STALE_SIZES * scale
            ):
                look = _Look(self._latest[track_id], place)
            looks[track_id] = look
        self._looks, self._latest = looks, {}


def _refine(pyramid: Pyramid, looks: Image, guesses: Floats) -> tuple[Floats, Image, Floats]:
    """The boxes near `guesses` that best show the looks, with their patches and correlations."""
    count = len(looks)
    origins, starts = _origins(count)
    before, after = looks.reshape(-1, _SIDE_PX), pyramid.patches(guesses, _BOX_PX, _SIDE_PX).reshape(-1, _SIDE_PX)
    found = cv2.calcOpticalFlowPyrLK(
        before, after, starts, starts.copy(), winSize=(9, 9), maxLevel=1, criteria=_CRITERIA
    )[0]
    ends: Floats = np.asarray(found, float).reshape(count, -1, 2) - origins[:, None]
    points = geometry.as_vectors(ends)
    ratios = np.sort(np.abs(points.take(_PAIRS[0], 1) - points.take(_PAIRS[1], 1)) / _SPANS, axis=1)
    zoom = ((ratios[:, 5:6] + ratios[:, 6:7]) / 2).clip(0.88, 1.14)
    shifts = np.sort(ends - zoom[..., None] * _GRID, axis=1)[:, len(_GRID) // 2]
    centred = geometry.to_centred(guesses)
    centred[:, :2] += (shifts / _BOX_PX).clip(-0.5, 0.5) * centred[:, 2:]
    centred[:, 2:] *= zoom
    boxes = geometry.to_corners(centred)
    patches = pyramid.patches(boxes, _BOX_PX, _SIDE_PX)
    return boxes, patches, _correlations(looks, patches)


@lru_cache(maxsize=256)
def _origins(count: int) -> tuple[Floats, Floats]:
    """The middle of each stacked patch, and the points around them that flow follows."""
    origins = np.full((count, 2), (_SIDE_PX - 1) / 2)
    origins[:, 1] += np.arange(count) * _SIDE_PX
    return origins, (origins[:, None] + _GRID).astype(np.float32).reshape(-1, 2)


def _search(pyramid: Pyramid, look: Image, box: Floats, doubt: float) -> Floats:
    """The best match within about one and a half box sizes, preferring the prediction."""
    area = pyramid.patches(box[None], _SEARCH_BOX_PX, _SEARCH_SIDE_PX)[0]
    margin = (_SIDE_PX - _BOX_PX) // 2
    template = cv2.resize(look[margin:-margin, margin:-margin], (_SEARCH_BOX_PX,) * 2, interpolation=cv2.INTER_AREA)
    matches = cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED) - _SEARCH_COSTS / np.float32(
        max(doubt, 0.25) ** 2
    )
    column, row = cv2.minMaxLoc(matches)[3]
    across, down = _SEARCH_OFFSETS[column] * (box[2] - box[0]), _SEARCH_OFFSETS[row] * (box[3] - box[1])
    return box + np.array([across, down, across, down])


def _correlations(first: Image, second: Image) -> Floats:
    pair = np.array([first[:, _INNER, _INNER], second[:, _INNER, _INNER]], np.float32).reshape(2, len(first), -1)
    pair -= pair.sum(axis=2, keepdims=True) / pair.shape[2]
    energies = np.einsum("kij,kij->ki", pair, pair)
    return np.einsum("ij,ij->i", *pair) / np.sqrt(energies[0] * energies[1] + 1)


_SEARCH_OFFSETS = (
    np.arange(_SEARCH_SIDE_PX - _SEARCH_BOX_PX + 1) - (_SEARCH_SIDE_PX - _SEARCH_BOX_PX) / 2
) / _SEARCH_BOX_PX
_SEARCH_COSTS = (0.03 * (_SEARCH_OFFSETS[:, None] ** 2 + _SEARCH_OFFSETS**2)).astype(np.float32)
