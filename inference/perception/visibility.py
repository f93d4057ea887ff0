"""Whether a picture shows anything. A camera that sees nothing must not pass for a quiet road."""

import cv2
import numpy as np

from inference.records import Condition
from inference.video.pyramid import Pyramid

_PIXELS = 30_000
_DARK_LEVEL = 40
_LEAST_DETAIL = 5  # Grey levels between neighbouring pixels, which some of any real picture exceeds.
_STILL_S, _REPEATED_S = 10.0, 1.0


class Visibility:
    def __init__(self) -> None:
        self._before: Pyramid | None = None
        self._changed_s = self._moved_s = 0.0

    def fault(self, pyramid: Pyramid, time_s: float, repeated: bool) -> Condition | None:
        """`repeated` says that moving vehicles have frozen. On an empty road it takes longer to be sure."""
        level = pyramid.level_within(_PIXELS)
        picture = pyramid[level]
        if self._before is None or cv2.norm(picture, self._before[level], cv2.NORM_INF) > 0:
            self._changed_s = time_s
        if not repeated:
            self._moved_s = time_s
        self._before = pyramid
        # Captions are burned in near the top and the bottom, and stay sharp whatever covers the lens.
        middle = picture[len(picture) // 6 : len(picture) * 5 // 6 + 2]
        if np.count_nonzero(cv2.absdiff(middle[1:], middle[:-1]) > _LEAST_DETAIL) < 0.002 * middle.size:
            return Condition.DARK if np.median(middle) < _DARK_LEVEL else Condition.BLINDED
        if time_s - self._changed_s > _STILL_S or time_s - self._moved_s > _REPEATED_S:
            return Condition.FROZEN
        return None
