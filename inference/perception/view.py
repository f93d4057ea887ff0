"""Keeps the background in register with the picture, and notices when the camera looks elsewhere."""

import cv2
import numpy as np
from cv2.typing import MatLike

from inference.detections import Floats, Image
from inference.perception.blobs import join_fragments
from inference.perception.foreground import Foreground
from inference.perception.shake import Landmarks
from inference.scene import GroundPlane
from inference.scene.pictures import PICTURE_SIZE_PX, likeness
from inference.video.pyramid import Pyramid

_FOREGROUND_PIXELS, _LANDMARK_PIXELS, _THUMBNAIL_PIXELS = 600_000, 140_000, 3_000
_LANDMARKS_S, _CALM_S = 3.0, 0.45
_LEAST_SHIFT_PX = 0.25
_MOST_SHIFT_SHARE, _MOST_ZOOM, _MOST_ROLL = 0.1, 0.02, 0.04
_SAME_PICTURE, _SAME_VIEW = 0.8, 0.6
_LOST_S = 0.7


class SteadyView:
    """One stretch of video in which the camera keeps its aim."""

    def __init__(self, pyramid: Pyramid, time_s: float) -> None:
        self._level = pyramid.level_within(_FOREGROUND_PIXELS)
        self._coarse = pyramid.level_within(_LANDMARK_PIXELS)
        self.foreground = Foreground(pyramid[self._level], 2**self._level, time_s)
        self.shift_px: Floats = np.zeros(2)
        self._landmarks = Landmarks(pyramid[self._coarse])
        self._calm_change = 0.0
        self._started_s = self._located_s = self._marked_s = self._held_s = time_s
        self._held, self._turned = pyramid, False

    def hold(self, pyramid: Pyramid, time_s: float) -> bool:
        """Find `shift_px`. False if the picture does not show this view."""
        change = cv2.norm(pyramid[self._coarse], self._held[self._coarse], cv2.NORM_L1)
        # While a firm camera's picture changes no more than its traffic explains, landmarks are checked less often.
        if not self._turned and change < self._calm_change and time_s - self._located_s < _CALM_S:
            self._held, self._held_s = pyramid, time_s
            return True
        pose = self._landmarks.locate(pyramid[self._coarse], self.shift_px / 2**self._coarse)
        self._located_s, self._calm_change = time_s, 1.25 * change if pose and not pose.shift.any() else 0
        if pose is not None:
            shift_px = pose.shift * 2**self._coarse
            far = np.abs(shift_px).max()
            twisted = abs(pose.zoom - 1) > _MOST_ZOOM or abs(pose.roll) > _MOST_ROLL
            self._turned = twisted or far > _MOST_SHIFT_SHARE * max(pyramid[0].shape)
            if not self._turned:
                self.shift_px = shift_px * (far > _LEAST_SHIFT_PX * 2**self._level)
        if self._turned or (pose is None and not self._continues(pyramid)):
            return False
        self._held, self._held_s = pyramid, time_s
        if time_s - self._marked_s > _LANDMARKS_S:
            background = Pyramid(np.asarray(self.foreground.background, np.uint8))[self._coarse - self._level]
            self._landmarks, self._marked_s = Landmarks(background), time_s
        return True

    def resume(self, pyramid: Pyramid, time_s: float) -> bool:
        """Whether the camera is back at this view. Landmarks alone might agree on a caption."""
        self._turned = True
        return likeness(self.picture(), _small(pyramid[self._coarse]))[0] > _SAME_VIEW and self.hold(pyramid, time_s)

    def picture(self) -> Image:
        return _small(self.foreground.background)

    @property
    def age_s(self) -> float:
        return self._held_s - self._started_s

    def held_at(self, time_s: float) -> bool:
        return self._held_s == time_s

    def lost(self, time_s: float) -> bool:
        return time_s - self._held_s > _LOST_S

    def blobs(self, pyramid: Pyramid, plane: GroundPlane) -> Floats:
        return join_fragments(self.foreground.find(pyramid[self._level], self.shift_px), plane)

    def _continues(self, pyramid: Pyramid) -> bool:
        """A jam hides the landmarks little by little, and a cut to another view all at once."""
        level = pyramid.level_within(_THUMBNAIL_PIXELS)
        margin = min(pyramid[level].shape) // 14
        inner = pyramid[level][margin : -margin or None, margin : -margin or None]
        return bool(cv2.matchTemplate(self._held[level], inner, cv2.TM_CCOEFF_NORMED).max() > _SAME_PICTURE)


def _small(picture: MatLike) -> Image:
    return np.asarray(cv2.resize(picture, PICTURE_SIZE_PX, interpolation=cv2.INTER_AREA), np.uint8)
