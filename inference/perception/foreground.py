"""What differs from the empty road. It sees vehicles far too small for the detector."""

from itertools import chain

import cv2
import numpy as np
from cv2.typing import MatLike

from inference.detections import Bools, Floats

# A change must exceed all of: this many grey levels, this share of the brightness, and this many times the noise.
_LEAST_CONTRAST, _LEAST_CONTRAST_SHARE = 7, 0.09
_NOISE_FACTOR = 3.5
_LEAST_AREA_PX = 20
_MEMORY_S, _FOREGROUND_MEMORY_S = 4.0, 25.0
_UPDATE_S, _SETTLED_UPDATES = 0.39, 5
_KERNEL = np.ones((3, 3), np.uint8)


class Foreground:
    """A running background, with a threshold for each pixel that rises over foliage, glitter and captions.

    Boxes are in the frame's pixels; pictures are `shrink` times smaller.
    """

    def __init__(self, picture: MatLike, shrink: int, time_s: float) -> None:
        self.background = picture.copy()
        self._mean = picture.astype(np.float32)
        self._noise = np.full(picture.shape, 2.5, np.float32)
        self._threshold: MatLike = np.full(picture.shape, 2 * _LEAST_CONTRAST, np.uint8)
        self._least = np.full(picture.shape, _LEAST_CONTRAST, np.uint8)
        self._agreed: MatLike = np.zeros_like(picture)  # How many updates have confirmed each pixel.
        self._shrink = shrink
        self._offset: Floats = np.zeros(4)
        self._started_s = self._updated_s = time_s
        self._picture = picture
        self._difference: MatLike = np.zeros_like(picture)
        self._mask: MatLike = np.zeros_like(picture)

    def find(self, picture: MatLike, shift_px: Floats) -> Floats:
        """The (n, 4) blobs of a picture that lies `shift_px` off the background."""
        self._offset = shift_px[[0, 1, 0, 1]]
        if shift_px.any():
            to_picture = np.column_stack([np.eye(2), shift_px / self._shrink])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            picture = cv2.warpAffine(picture, to_picture, picture.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
        self._follow_exposure(picture)
        self._picture, self._difference = picture, cv2.absdiff(picture, self.background)
        changed = cv2.compare(self._difference, self._threshold, cv2.CMP_GT)
        self._mask = cv2.morphologyEx(cv2.medianBlur(changed, 3), cv2.MORPH_CLOSE, _KERNEL)
        contours, _ = cv2.findContours(self._mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        blobs = np.fromiter(chain.from_iterable(map(cv2.boundingRect, contours)), float).reshape(-1, 4)
        blobs = blobs[(blobs[:, 2] * blobs[:, 3] >= _LEAST_AREA_PX) & (np.minimum(blobs[:, 2], blobs[:, 3]) >= 4)]
        blobs[:, 2:] += blobs[:, :2]
        return blobs * self._shrink + self._offset

    def fills(self, boxes: Floats) -> Floats:
        """The share of each box that is foreground."""
        return np.array([cv2.countNonZero(part := self._mask[window]) / part.size for window in self._windows(boxes)])

    def settled(self, boxes: Floats) -> Bools:
        """Whether the background under each box has been seen to stay, and so is not the first picture's traffic."""
        return np.array(
            [
                np.count_nonzero((part := self._agreed[window]) >= _SETTLED_UPDATES) > 0.8 * part.size
                for window in self._windows(boxes)
            ],
            bool,
        )

    def ghosts(self, boxes: Floats) -> Bools:
        """Whether each box is the hole that a vehicle left: the background has the edges, and the picture has not."""
        return np.array(
            [
                _edges(self._picture[window]) < 0.85 * _edges(self.background[window])
                for window in self._windows(boxes, 1)
            ],
            bool,
        )

    def absorb(self, boxes: Floats) -> None:
        for window in self._windows(boxes, 1):
            self._mean[window] = self.background[window] = self._picture[window]
            self._mask[window] = self._agreed[window] = 0

    def learn(self, time_s: float, vehicles: Floats) -> None:
        """Never under `vehicles`, so one that stops stays foreground for as long as it is tracked."""
        elapsed_s = time_s - self._updated_s
        if elapsed_s < _UPDATE_S:
            return
        self._updated_s = time_s
        free = np.full_like(self._mask, 255)
        for window in self._windows(vehicles, 2):
            free[window] = 0
        # The first picture holds traffic, so a young background gives way sooner.
        youth = min(1.0, 0.15 + (time_s - self._started_s) / 20)
        rate, slow_rate = (min(elapsed_s / (memory_s * youth), 0.5) for memory_s in (_MEMORY_S, _FOREGROUND_MEMORY_S))
        cv2.accumulateWeighted(self._picture, self._mean, slow_rate, free)
        road = cv2.subtract(free, cv2.dilate(self._mask, _KERNEL))
        cv2.accumulateWeighted(self._picture, self._mean, rate, road)
        self._agreed = cv2.add(self._agreed, np.bitwise_and(road, 1))
        # Clipped, and slow under foreground, so that traffic too faint to be tracked does not blind the road.
        change = cv2.min(self._difference, self._threshold)
        cv2.accumulateWeighted(change, self._noise, rate / 3, road)
        cv2.accumulateWeighted(change, self._noise, slow_rate / 2, free)
        self.background = cv2.convertScaleAbs(self._mean)
        floor = cv2.max(cv2.convertScaleAbs(self.background, alpha=_LEAST_CONTRAST_SHARE), self._least)
        self._threshold = cv2.max(cv2.convertScaleAbs(self._noise, alpha=_NOISE_FACTOR), floor)

    def _follow_exposure(self, picture: MatLike) -> None:
        now, before = picture[4::12, 4::12].ravel(), self.background[4::12, 4::12].ravel()
        ratios = ((now + np.float32(1)) / (before + np.float32(1)))[(before > 24) & (before < 235)]
        if len(ratios) and abs((gain := float(np.partition(ratios, len(ratios) // 2)[len(ratios) // 2])) - 1) > 0.015:
            self._mean *= gain
            self.background = cv2.convertScaleAbs(self._mean)

    def _windows(self, boxes: Floats, margin_px: int = 0) -> list[tuple[slice, slice]]:
        """Never empty, even for a box outside the picture."""
        height, width = self._mask.shape
        windows = []
        for left, top, right, bottom in np.rint((boxes - self._offset) / self._shrink).astype(int).tolist():
            left, top = min(max(left - margin_px, 0), width - 2), min(max(top - margin_px, 0), height - 2)
            windows.append(
                (slice(top, max(bottom + margin_px, top + 2)), slice(left, max(right + margin_px, left + 2)))
            )
        return windows


def _edges(patch: MatLike) -> float:
    return cv2.norm(patch[1:], patch[:-1], cv2.NORM_L1) + cv2.norm(patch[:, 1:], patch[:, :-1], cv2.NORM_L1)
