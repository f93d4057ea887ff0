"""Where the picture lies against the background: a shaking pole, or a camera that has been turned."""

import cv2
import numpy as np

from inference.detections import Floats, Image

_CELLS = 7
_LEAST_CORNERS = 8
_AGREEMENT_PX = 0.6
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class Landmarks:
    """The strongest corner in each cell of a grid, so that no caption or busy lane outvotes the rest."""

    def __init__(self, background: Image) -> None:
        self._background = background
        strength = cv2.cornerMinEigenVal(background, 5)
        height, width = ((side - 12) // _CELLS for side in background.shape)
        cells = strength[6 : 6 + _CELLS * height, 6 : 6 + _CELLS * width].reshape(_CELLS, height, _CELLS, width)
        cells = cells.transpose(0, 2, 1, 3).reshape(_CELLS**2, -1)
        rows, columns = np.divmod(cells.argmax(axis=1), width)
        cell_rows, cell_columns = np.divmod(np.arange(_CELLS**2), _CELLS)
        corners = np.column_stack([cell_columns * width + columns, cell_rows * height + rows]) + 6
        self._corners = corners[cells.max(axis=1) > 2e-4].astype(np.float32)

    def locate(self, picture: Image) -> tuple[Floats, float]:
        """The picture's shift in its own pixels, and the share of landmarks that agree on it."""
        if len(self._corners) < _LEAST_CORNERS:
            return np.zeros(2), 1.0
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self._background, picture, self._corners, None, winSize=(11, 11), maxLevel=2, criteria=_CRITERIA
        )
        moves = (found - self._corners).astype(float)
        shift = np.sort(moves, axis=0)[len(moves) // 2]
        # A swaying pole also turns the picture a little, so a larger shift is allowed more scatter.
        agreeing = np.abs(moves - shift).max(axis=1) < _AGREEMENT_PX + 0.25 * np.abs(shift).max()
        return shift, float((agreeing & tracked.ravel().astype(bool)).mean())
