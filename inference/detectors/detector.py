"""What the engine asks of a detector, and the one implementation that every network shares."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from inference.detections import Detections, Floats, Image
from inference.detectors.heads import Head

# Takes (batch, height, width, 3) BGR. Gives boxes (batch, values, n) and scores (batch, classes, n), as `Head` reads.
Runner = Callable[[Image], tuple[Floats, Floats]]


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
                batch = self._padded(np.stack([images[index] for index in chosen]))
                for index, boxes, scores in zip(chosen, *self.run(batch), strict=True):
                    found[index] = self.head.decode(boxes, scores, batch.shape[2:0:-1], (width, height))
        return [found[index] for index in range(len(images))]

    def _padded(self, batch: Image) -> Image:
        """Models with a fourth, coarser level need sides in multiples of 64."""
        below, beside = (-side % max(self.head.strides_px, default=1) for side in batch.shape[1:3])
        return np.pad(batch, ((0, 0), (0, below), (0, beside), (0, 0))) if below or beside else batch
