"""Decides where the detector looks. Its budget is counted in pixels of video time, so analyses repeat exactly."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Floats
from inference.detectors.detector import CROP_PX, SLICE_PX
from inference.perception.looks import Look, slices
from inference.settings import Settings

_WHOLE_PX = 640
_MOST_ZOOM = 2.5
_BEST_SCALE_PX = 44  # A crop shows its subject at about this size.
SEEN_SCALE_PX = 16  # Anything smaller in a look is mostly missed.
_SAVED_S = 4.0
_MOST_CROPS = 3


def whole_look(size_px: tuple[int, int]) -> Look:
    return Look.at((0, 0, *size_px), min(_WHOLE_PX / max(size_px), 1.5))


class Attention:
    def __init__(self, size_px: tuple[int, int], cost: float, settings: Settings) -> None:
        self._size_px, self._settings = size_px, settings
        # A dearer detector needs fewer looks, and gets more time, but not in proportion.
        self._pixels_s = settings.detector_pixels_s / cost**0.7
        self._patience = max(cost, 0.1) ** 0.5
        self.whole = whole_look(size_px)
        self._most = self._budget = max(_SAVED_S * self._pixels_s, 2 * self.whole.pixels)
        self._time_s = 0.0
        self._whole_s = self._slice_s = -np.inf
        self._slices_shown = 0

    def forget(self) -> None:
        """The view is new, so a look at all of it is due."""
        self._whole_s = -np.inf

    def whole_due(self, time_s: float, quiet: bool) -> bool:
        """On a `quiet` road, each vehicle gets a crop as it enters, so the whole picture is needed half as often."""
        return time_s - self._whole_s > self._settings.whole_look_s * self._patience * (1 + quiet)

    def plan(self, time_s: float, wanted: Floats, small: Floats, quiet: bool = False) -> list[Look]:
        """`wanted` boxes need a look now, most urgent first. `small` ones mark the far road."""
        self._budget = min(self._budget + (time_s - self._time_s) * self._pixels_s, self._most)
        self._time_s = time_s
        due, slice_gap_s = self.whole_due(time_s, quiet), self._settings.slice_look_s * self._patience * (1 + quiet)
        slice_due = self._settings.slices and time_s - self._slice_s > slice_gap_s
        if not (due or len(wanted) or (slice_due and len(small))):
            return []
        wanted = wanted[geometry.scales(wanted) * _MOST_ZOOM > SEEN_SCALE_PX]
        many = len(wanted) > 1 and self.whole.shows(wanted, SEEN_SCALE_PX).sum() * CROP_PX**2 > 0.5 * self.whole.pixels
        looks = []
        if (due or many) and self._spend(self.whole, 0 if due else self.whole.pixels):
            looks, self._whole_s = [self.whole], time_s
            wanted = wanted[~self.whole.shows(wanted, 1.5 * SEEN_SCALE_PX)]
        elif due:
            return []
        elif slice_due:
            self._slice_s = time_s - self._settings.slice_look_s / 2
            far = self._far_slices(small[~self.whole.shows(small, SEEN_SCALE_PX)])
            if far and self._spend(look := far[self._slices_shown % len(far)], 0):
                looks, self._slice_s, self._slices_shown = [look], time_s, self._slices_shown + 1
        for _ in range(_MOST_CROPS):
            if not len(wanted) or not self._spend(crop := self._crop(wanted[0]), self.whole.pixels):
                break
            looks.append(crop)
            wanted = wanted[1:][~crop.shows(wanted[1:], SEEN_SCALE_PX)]
        return looks

    def _spend(self, look: Look, reserve: float) -> bool:
        affordable = self._budget - look.pixels >= reserve
        self._budget -= look.pixels * affordable
        return affordable

    def _far_slices(self, small: Floats) -> list[Look]:
        zoom = min(2 * self.whole.zoom, _MOST_ZOOM)
        small = small[geometry.scales(small) * zoom > 0.75 * SEEN_SCALE_PX]
        if not len(small):
            return []
        side_px = min(round(SLICE_PX / zoom), *self._size_px)
        road = geometry.to_centred(geometry.enclosing(geometry.grown(small, 0.5)))
        looks = slices(self._inside(road[:2], np.maximum(road[2:], side_px)), side_px, zoom)
        return [look for look in looks if look.shows(small, 0).any()]

    def _crop(self, box: Floats) -> Look:
        centred = geometry.to_centred(box)
        zoom = min(_BEST_SCALE_PX / float(geometry.scales(box)), 0.6 * CROP_PX / centred[2:].max(), _MOST_ZOOM)
        return Look.at(self._inside(centred[:2], np.full(2, CROP_PX / zoom)), zoom)

    def _inside(self, centre: Floats, sides: Floats) -> list[int]:
        sides = np.minimum(np.rint(sides), self._size_px)
        corner = np.clip(np.rint(centre - sides / 2), 0, self._size_px - sides)
        return np.concatenate([corner, corner + sides]).astype(int).tolist()


def every_slice(size_px: tuple[int, int], settings: Settings) -> list[Look]:
    """The paper's recipe, for every frame: the whole picture, and slices of all of it."""
    whole = Look.at((0, 0, *size_px), _WHOLE_PX / max(size_px))
    side_px = min(_WHOLE_PX, max(size_px) * 6 // 10, *size_px)
    return [whole, *(slices(whole.region, side_px, _WHOLE_PX / side_px) if settings.slices else [])]
