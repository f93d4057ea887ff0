"""When flames have lasted long enough to be a fire."""

import numpy as np

from inference import boxes as geometry
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import NO_TRACK, Trigger
from inference.records import Category
from inference.settings import Settings


class Fires:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._since_s = self._seen_s = -np.inf
        self._count, self._burning = 0, False

    def triggers(self, traffic: Traffic) -> list[Trigger]:
        box, now_s = traffic.sightings.flames, traffic.sightings.time_s
        # Distant headlights merge into a blaze of their own, but there a car is tiny.
        if box is None or traffic.plane.car_scales_px(box[None])[0] < self._settings.faint_px:
            return []
        driving = traffic.sightings.boxes[
            traffic.moving & (traffic.sightings.confidences > self._settings.least_confidence)
        ]
        if not self._burning and (geometry.covered(driving, box[None]) > 0.5).any():
            return []
        if now_s - self._seen_s > (self._settings.vanished_clear_s if self._burning else 1.0):
            self._since_s, self._count, self._burning = now_s, self._count + 1, False
        self._seen_s = now_s
        score = (now_s - self._since_s) / (self._settings.fire_s * self._settings.least(Category.FIRE))
        self._burning |= score > 1
        if not self._burning:
            return []
        sentence = "Something large has flared up and flickers like a fire."
        return [
            Trigger(Category.FIRE, NO_TRACK, box, min(score, 2), self._since_s, now_s, sentence, subject=self._count)
        ]
