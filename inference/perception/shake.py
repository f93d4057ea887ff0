"""Where the picture lies against the background: a shaking pole, or a camera that has been turned."""

from cmath import polar
from dataclasses import dataclass

import cv2
import numpy as np

from inference.detections import Floats, Image

_CELLS = 7
_LEAST_CORNERS = 8
_LEAST_AGREEING, _LEAST_AGREEING_ON_ZOOM = 0.3, 0.45
_AGREEMENT_PX = 1.0
_NARROW_LEVELS, _WIDE_LEVELS = 1, 3
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


@dataclass(frozen=True, slots=True)
class Pose:
    """`shift` is how far the picture's middle has moved, in its own pixels. `roll` is in radians."""

    shift: Floats
    zoom: float = 1.0
    roll: float = 0.0


class Landmarks:
    """The strongest corner in each cell of a grid, so that no caption or busy lane outvotes the rest."""

    def __init__(self, background: Image) -> None:
        self._background = background
        strength = cv2.cornerMinEigenVal(background, 5)
        height, width = (max((side - 12) // _CELLS, 0) for side in background.shape)
        grid = strength[6 : 6 + _CELLS * height, 6 : 6 + _CELLS * width].reshape(_CELLS, height, _CELLS, width)
        cells = grid.transpose(0, 2, 1, 3).reshape(_CELLS**2, -1)
        self._corners = np.zeros((0, 2), np.float32)
        if cells.size:
            rows, columns = np.divmod(cells.argmax(axis=1), width)
            cell_rows, cell_columns = np.divmod(np.arange(_CELLS**2), _CELLS)
            corners = np.column_stack([cell_columns * width + columns, cell_rows * height + rows]) + 6
            self._corners = corners[cells.max(axis=1) > 2e-4].astype(np.float32)

    def locate(self, picture: Image, last_shift: Floats) -> Pose | None:
        """None if the landmarks agree on nothing, as when traffic covers them or the view is another.

        The search starts at `last_shift`, since a mount may creep further than one search reaches.
        """
        if len(self._corners) < _LEAST_CORNERS:
            return None
        # Passing traffic drags a wide search off, so that is kept for a jolt which the narrow one cannot follow.
        return self._search(picture, last_shift, _NARROW_LEVELS) or self._search(picture, last_shift, _WIDE_LEVELS)

    def _search(self, picture: Image, last_shift: Floats, levels: int) -> Pose | None:
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            self._background,
            picture,
            self._corners,
            self._corners + last_shift.astype(np.float32),
            winSize=(11, 11),
            maxLevel=levels,
            criteria=_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        if (np.abs(found - self._corners).max(axis=1) < 0.1).mean() > 0.5:
            return Pose(np.zeros(2))
        to_picture, agreeing = cv2.estimateAffinePartial2D(self._corners, found, None, cv2.RANSAC, _AGREEMENT_PX, 100)
        if to_picture is None or agreeing.mean() < _LEAST_AGREEING:
            return None
        zoom, roll = polar(complex(*to_picture[:, 0]))
        # A platoon that drives towards the camera agrees on a zoom too, but it fills less of the picture.
        if abs(zoom - 1) > 0.01 and agreeing.mean() < _LEAST_AGREEING_ON_ZOOM:
            return None
        middle = np.array(picture.shape[::-1]) / 2
        return Pose(to_picture @ (*middle, 1) - middle, zoom, roll)
