"""Keeps the background in register with the picture, and notices when the camera looks elsewhere."""

import numpy as np

from inference.detections import Floats
from inference.perception.blobs import join_fragments
from inference.perception.foreground import Foreground
from inference.perception.pyramid import Pyramid
from inference.perception.shake import Landmarks
from inference.scene import CarSizes

_FOREGROUND_PIXELS, _LANDMARK_PIXELS = 600_000, 140_000
_LANDMARKS_S = 3.0
_LEAST_AGREEMENT = 0.25
_LEAST_SHIFT_PX = 0.25
_MOST_SHIFT_SHARE = 0.06
_LOST_S = 0.7


class SteadyView:
    """One stretch of video in which the camera keeps its aim."""

    def __init__(self, pyramid: Pyramid, time_s: float) -> None:
        self._level = pyramid.level_within(_FOREGROUND_PIXELS)
        self._coarse = pyramid.level_within(_LANDMARK_PIXELS)
        self.foreground = Foreground(pyramid[self._level], 2**self._level, time_s)
        self._landmarks = Landmarks(pyramid[self._coarse])
        self.sizes = CarSizes((pyramid[0].shape[1], pyramid[0].shape[0]))
        self._marked_s = self._held_s = time_s
        self._most_shift_px = _MOST_SHIFT_SHARE * max(pyramid[0].shape)
        self.shift_px: Floats = np.zeros(2)

    def hold(self, pyramid: Pyramid, time_s: float) -> bool:
        """Find `shift_px`. False if the picture does not show this view, as behind a passing truck or in a pan."""
        shift, agreement = self._landmarks.locate(pyramid[self._coarse])
        shift_px = shift * 2**self._coarse
        if agreement < _LEAST_AGREEMENT or np.abs(shift_px).max() > self._most_shift_px:
            return False
        self.shift_px = shift_px * (np.abs(shift_px).max() > _LEAST_SHIFT_PX * 2**self._level)
        self._held_s = time_s
        if time_s - self._marked_s > _LANDMARKS_S:
            background = Pyramid(self.foreground.background)[self._coarse - self._level]
            self._landmarks, self._marked_s = Landmarks(background), time_s
        return True

    def lost(self, time_s: float) -> bool:
        return time_s - self._held_s > _LOST_S

    def blobs(self, pyramid: Pyramid) -> Floats:
        return join_fragments(self.foreground.find(pyramid[self._level], self.shift_px), self.sizes.plane)
