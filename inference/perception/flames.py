"""A blaze on the road, which hides its vehicle from every other sense."""

import cv2
import numpy as np

from inference.detections import Floats
from inference.video import Frame

_PIXELS = 40_000
_WHITE_HOT = 208
_STEADY_S, _USUAL_S = 1.5, 180.0
_LEAST_SHARE = 0.004  # Of the picture.
_LEAST_FLICKER = 0.1  # The share of a flame that changes between frames.
_LEAST_WARMTH = 20  # Red over blue around a flame, beyond the whole picture's.


class Flames:
    """Lamps, sky and glare were bright before or burn evenly, and headlights move on. A flame is new, stays in one
    place, stands upright, flickers and glows orange."""

    def __init__(self, frame: Frame) -> None:
        self._level = frame.pyramid.level_within(_PIXELS)
        self._hot = frame.pyramid[self._level] > _WHITE_HOT
        self._usual = self._hot.astype(np.float32)
        self._steady, self._flicker = np.zeros_like(self._usual), np.zeros_like(self._usual)
        self._time_s = frame.time_s

    def find(self, frame: Frame) -> Floats | None:
        """The box of the flames, if there are any."""
        elapsed_s, self._time_s = min(frame.time_s - self._time_s, 1.0), frame.time_s
        before, hot = self._hot, frame.pyramid[self._level] > _WHITE_HOT
        self._hot = hot
        cv2.accumulateWeighted(hot.view(np.uint8), self._usual, elapsed_s / _USUAL_S)
        if np.count_nonzero(hot) < _LEAST_SHARE * hot.size:
            self._steady[:] = 0
            return None
        cv2.accumulateWeighted(hot.view(np.uint8), self._steady, elapsed_s / _STEADY_S)
        cv2.accumulateWeighted((hot ^ before).view(np.uint8), self._flicker, elapsed_s / _STEADY_S)
        new = (self._steady > 0.6) & (self._usual < 0.5)
        if np.count_nonzero(new) < _LEAST_SHARE * hot.size:
            return None
        regions = cv2.connectedComponentsWithStats(new.view(np.uint8))[2][1:]
        left, top, width, height, area = regions[regions[:, 4].argmax()].tolist()
        rows, columns = (
            slice(max(start - side // 3, 0), start + side * 4 // 3) for start, side in ((top, height), (left, width))
        )
        if (
            area < _LEAST_SHARE * hot.size
            or height < 0.7 * width
            or self._flicker[rows, columns].sum() < _LEAST_FLICKER * area
        ):
            return None
        colours = frame.bgr(size_px=(hot.shape[1], hot.shape[0])).astype(np.int16)
        warmth = colours[..., 2] - colours[..., 0]
        glow = warmth[rows, columns][~hot[rows, columns]]
        if not len(glow) or glow.mean() - warmth.mean() < _LEAST_WARMTH:
            return None
        return np.array([left, top, left + width, top + height], float) * 2**self._level
