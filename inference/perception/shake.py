"""Where the picture lies against the background: a shaking pole, or a camera that has been turned."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.detections import Floats, Image

_CELLS = 7
_LEAST_CORNERS = 8
_LEAST_AGREEING, _LEAST_AGREEING_ON_ZOOM = 0.3, 0.45
_AGREEMENT_PX = 1.0
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


@dataclass(frozen=True, slots=True)
class Pose:
    """`shift` is how far the picture's middle has moved, in its own pixels."""

    shift: Floats
    zoom: float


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

    def locate(self, picture: Image) -> Pose | None:
        """None if the landmarks agree on nothing, as when traffic covers them or the view is another."""
        if len(self._corners) < _LEAST_CORNERS:
            return None
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            self._background, picture, self._corners, None, winSize=(11, 11), maxLevel=3, criteria=_CRITERIA
        )
        if (np.abs(found - self._corners).max(axis=1) < 0.1).mean() > 0.5:
            return Pose(np.zeros(2), 1.0)
        to_picture, agreeing = cv2.estimateAffinePartial2D(self._corners, found, None, cv2.RANSAC, _AGREEMENT_PX, 100)
        if to_picture is None or agreeing.mean() < _LEAST_AGREEING:
            return None
        # A platoon that drives towards the camera agrees on a zoom too, but it fills less of the picture.
        if abs(np.hypot(*to_picture[0, :2]) - 1) > 0.01 and agreeing.mean() < _LEAST_AGREEING_ON_ZOOM:
            return None
        middle = np.array(picture.shape[::-1]) / 2
        return Pose(to_picture @ (*middle, 1) - middle, float(np.hypot(*to_picture[0, :2])))
