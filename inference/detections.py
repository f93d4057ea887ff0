"""The one type in which boxes pass between detectors, perception and tracking."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Vectors = NDArray[np.complexfloating[Any, Any]]  # Points and velocities in a plane, as x + iy.
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Image = NDArray[np.uint8]


class Kind(IntEnum):
    """Road users, numbered as in COCO's 80 classes. `UNKNOWN` was seen by its motion alone."""

    UNKNOWN = -1
    PERSON = 0
    BICYCLE = 1
    CAR = 2
    MOTORCYCLE = 3
    BUS = 5
    TRUCK = 7

    @property
    def noun(self) -> str:
        return {Kind.UNKNOWN: "vehicle", Kind.BICYCLE: "cyclist"}.get(self, self.name.lower())


@dataclass(frozen=True, slots=True)
class Detections:
    """`boxes` is (n, 4): left, top, right, bottom in pixels. `scores` and `kinds` are (n,)."""

    boxes: Floats
    scores: Floats
    kinds: Ints

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty((0, 4)), np.empty(0), np.empty(0, dtype=np.int64))

    @classmethod
    def join(cls, parts: Sequence["Detections"]) -> Self:
        if not parts:
            return cls.empty()
        return cls(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.kinds for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Bools | Ints | slice) -> "Detections":
        return Detections(self.boxes[rows], self.scores[rows], self.kinds[rows])
