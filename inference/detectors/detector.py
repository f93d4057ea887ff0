"""What the engine asks of a detector, and the one implementation that every network shares."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import cv2
import numpy as np

from inference.detections import Detections, Floats, Image
from inference.detectors.heads import Head

CROP_PX = 160  # The side of the square in which a single vehicle is shown.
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
        by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, image in enumerate(images):
            by_shape[image.shape].append(index)
        found: dict[int, Detections] = {}
        for (height, width, _), indices in by_shape.items():
            batch_size = max(1, self.batch_pixels // (height * width))
            for start in range(0, len(indices), batch_size):
                chosen = indices[start : start + batch_size]
                batch = np.stack([self._fitted(images[index]) for index in chosen])
                # A query's box is in shares of the input, so enlarging needs no undoing.
                input_px = batch.shape[2:0:-1] if self.head.strides_px else (width, height)
                for index, boxes, scores in zip(chosen, *self.run(batch), strict=True):
                    found[index] = self.head.decode(boxes, scores, input_px, (width, height))
        return [found[index] for index in range(len(images))]

    def _fitted(self, image: Image) -> Image:
        """Padded for a grid, since a fourth, coarser level needs sides in multiples of 64. Enlarged for queries."""
        if self.head.strides_px:
            below, beside = (-side % max(self.head.strides_px) for side in image.shape[:2])
            return np.pad(image, ((0, below), (0, beside), (0, 0))) if below or beside else image
        zoom = max(1, _LEAST_QUERY_SIDE_PX / min(image.shape[:2]))
        return cast(Image, cv2.resize(image, [32 * round(side * zoom / 32) for side in image.shape[1::-1]]))
