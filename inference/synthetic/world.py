"""The road and those on it, in metres: x to the right of the median, y away from the camera, z up."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from inference.detections import Floats, Kind
from inference.records import Category

LANE_M = 3.75
SHOULDER_M = 3.3
MEDIAN_M = 2.4
NEAR_M, FAR_M = -30.0, 600.0  # Road users exist between these distances.
STEP_S = 0.1
SHOULDER = -1  # Lanes count from 0, the slow lane, towards the median.
# Width, length and height.
SIZES_M = {
    Kind.CAR: (1.8, 4.5, 1.45),
    Kind.TRUCK: (2.45, 9.0, 3.4),
    Kind.PERSON: (0.55, 0.4, 1.75),
}


class Side(IntEnum):
    """A carriageway. The value is both the sign of its x and its direction along y."""

    AWAY = 1
    TOWARDS = -1


@dataclass(frozen=True, slots=True)
class Layout:
    lanes: int

    @property
    def edge_m(self) -> float:
        """From the middle of the median to the line between the slow lane and the shoulder."""
        return MEDIAN_M / 2 + self.lanes * LANE_M

    def centre_m(self, side: Side, lane: int) -> float:
        if not SHOULDER <= lane < self.lanes:
            raise ValueError(f"there is no lane {lane} on a carriageway of {self.lanes}")
        return side * (self.edge_m - (lane + 0.5) * LANE_M)

    def usual_speed_ms(self, lane: int) -> float:
        return 25.0 + 5.0 * max(lane, 0) / max(self.lanes - 1, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Actor:
    """A road user. `poses` is (n, 3) at `times_s`: x, y and the heading in radians, clockwise from +y."""

    kind: Kind
    times_s: Floats
    poses: Floats

    def at(self, times_s: Floats) -> Floats:
        """(n, 3) poses, NaN where it is not on the road."""
        poses = np.column_stack([np.interp(times_s, self.times_s, axis, np.nan, np.nan) for axis in self.poses.T])
        poses[(poses[:, 1] < NEAR_M) | (poses[:, 1] > FAR_M)] = np.nan
        return poses


@dataclass(frozen=True, slots=True)
class Happening:
    """What really took place, whether or not the camera saw it."""

    category: Category
    start_s: float
    end_s: float
    actors: tuple[Actor, ...]


def ease(progress: Floats | float) -> Floats:
    """From 0 to 1 with no jolt at either end."""
    return (1 - np.cos(np.pi * np.clip(progress, 0, 1))) / 2


def steered(kind: Kind, times_s: Floats, x_m: Floats, y_m: Floats, direction: int) -> Actor:
    """A vehicle that faces `direction` along y, and turns its nose as it moves sideways."""
    across, along = np.gradient(x_m, times_s), np.gradient(y_m, times_s)
    heading = np.arctan2(direction * across, np.maximum(np.abs(along), 4.0)) + (0 if direction > 0 else np.pi)
    return Actor(kind, times_s, np.column_stack((x_m, y_m, heading)))
