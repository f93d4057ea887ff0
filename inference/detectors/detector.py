"""What the engine asks of a detector, and the one implementation that every network shares."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import cv2
import numpy as np

from inference.detections import Detections, Floats, Image
from inference.detectors.heads import Head

CROP_PX, SLICE_PX = 160, 320  # The sides of the squares that show a single vehicle, and a part of the far road.
# Takes (batch, height, width, 3) BGR. Gives boxes (batch, values, n) and scores (batch, classes, n), as `Head` reads.
Runner = Callable[[Image], tuple[Floats, Floats]]
_LEAST_QUERY_SIDE_PX = 320  # On a smaller input, DETR gives confident boxes round nothing.


class Detector(Protocol):
    name: str
    notice: str | None  # What the operator should know, such as why a fallback is in use.
    cost: float  # Nominal compute for each pixel: YOLO11n on a CPU is 1. Never timed, so that analyses repeat.

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        """Road users in each BGR image, in its own pixels. Sides are multiples of 32; shapes may differ."""
        ...


@dataclass(slots=True)
class NeuralDetector:
    name: str
    cost: float
    head: Head
    run: Runner
    batch_pixels: int  # Images of one shape go through together, up to this area.
    notice: str | None = None

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        by_size: dict[tuple[int, int], list[int]] = defaultdict(list)
        for index, image in enumerate(images):
            by_size[self._padded_px(image)].append(index)
        found: dict[int, Detections] = {}
        for (width, height), indices in by_size.items():
            batch_size = max(1, self.batch_pixels // (height * width))
            for start in range(0, len(indices), batch_size):
                chosen = indices[start : start + batch_size]
                batch = np.stack([self._fitted(images[index], width, height) for index in chosen])
                for index, boxes, scores in zip(chosen, *self.run(batch), strict=True):
                    # A query's box is in shares of the input, so enlarging needs no undoing.
                    found[index] = self.head.decode(boxes, scores, (width, height), images[index].shape[1::-1])
        return [found[index] for index in range(len(images))]

    def warm(self, sizes_px: Sequence[tuple[int, int]]) -> None:
        """Prepare these shapes and those that every camera needs, which would otherwise hold up the first frames.

        In one thread: OpenVINO's bindings can deadlock when two threads make its first call at once.
        """
        sizes_px = [*sizes_px, (SLICE_PX, SLICE_PX), (CROP_PX, CROP_PX)]
        self.detect([np.zeros((height, width, 3), np.uint8) for width, height in sizes_px])

    def _padded_px(self, image: Image) -> tuple[int, int]:
        """Each shape is compiled apart, so all small images share one. A fourth grid needs multiples of 64."""
        stride = max(self.head.strides_px, default=1)
        height, width = (-(-max(side, CROP_PX) // stride) * stride for side in image.shape[:2])
        return width, height

    def _fitted(self, image: Image, width: int, height: int) -> Image:
        padded = cv2.copyMakeBorder(image, 0, height - image.shape[0], 0, width - image.shape[1], cv2.BORDER_CONSTANT)
        if not self.head.strides_px and (zoom := _LEAST_QUERY_SIDE_PX / min(width, height)) > 1:
            padded = cv2.resize(padded, [32 * round(side * zoom / 32) for side in (width, height)])
        return cast(Image, padded)
