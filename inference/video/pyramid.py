"""A frame's luma at halving sizes."""

from math import ceil, log

import cv2
import numpy as np

from inference.detections import Floats, Image


class Pyramid:
    """Level k is 2**k times smaller than the frame. Levels are made when first asked for."""

    def __init__(self, luma: Image) -> None:
        self._levels = [luma]

    def __getitem__(self, level: int) -> Image:
        while len(self._levels) <= level:
            last = self._levels[-1]
            height, width = max(last.shape[0] // 2, 1), max(last.shape[1] // 2, 1)
            half = cv2.resize(last[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half, np.uint8))
        return self._levels[level]

    def level_within(self, pixels: int) -> int:
        """The largest level that has at most this many pixels."""
        return max(0, ceil(log(self._levels[0].size / pixels, 4)))

    def patches(self, boxes: Floats, box_px: int, side_px: int) -> Image:
        """(n, side, side) squares in which each box fills the middle `box_px`, sampled between pixels."""
        steps = (boxes[:, 2:] - boxes[:, :2]) / box_px
        levels = np.maximum(np.log2(steps[:, 0] * steps[:, 1]) / 2 + 0.4, 0).astype(int)
        shrink = 0.5 ** levels[:, None]
        maps = np.zeros((len(boxes), 6))
        maps[:, ::4] = steps * shrink
        maps[:, 2::3] = (boxes[:, :2] + steps * (box_px - side_px + 1) / 2) * shrink - 0.5
        patches = np.empty((len(boxes), side_px, side_px), np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for patch, level, to_frame in zip(patches, levels.tolist(), maps.reshape(-1, 2, 3), strict=True):
            cv2.warpAffine(self[level], to_frame, (side_px, side_px), patch, flags, cv2.BORDER_REPLICATE)
        return patches
