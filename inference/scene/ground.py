"""The ground plane, from how the size of cars grows with their row in the picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from inference import boxes as geometry
from inference.detections import Floats, Ints, Vectors

# The root of width times height of a typical car's box, seen from above and behind.
CAR_SCALE_M = 2.2
_HORIZONS = np.geomspace(0.01, 6, 64)
_ENOUGH_CARS, _MOST_CARS = 60, 1_500
_LARGE_CAR = 1.15  # A box may exceed the usual car by this much and still be one.


@dataclass(frozen=True, slots=True)
class GroundPlane:
    """A car standing on row y has the scale `slope * (y - horizon_px)`.

    The focal length cannot be seen, so it is taken as the picture's longer side. Depths are then wrong by one
    constant factor, which cancels wherever a vehicle is compared with the traffic at the same place.
    """

    horizon_px: float
    slope: float
    smallest_px: float
    centre_px: float
    focal_px: float

    @classmethod
    def fit(cls, rows_px: Floats, scales_px: Floats, size_px: tuple[int, int]) -> Self:
        """Least absolute error in log size. With few cars, the horizon stays near the top of the picture."""
        width, height = size_px
        if not len(rows_px):
            rows_px, scales_px = np.array([height / 2]), np.array([height / 12])
        top = float(np.percentile(rows_px, 1))
        horizons = top - _HORIZONS * height
        logs = np.log(scales_px) - np.log(np.maximum(rows_px, top) - horizons[:, None])
        slopes = np.median(logs, axis=1)
        costs = (
            np.abs(logs - slopes[:, None]).sum(axis=1)
            + 0.3 * np.log((top + 0.05 * height - horizons) / (top + 0.1 * height)) ** 2
        )
        best = int(costs.argmin())
        horizon, slope = float(horizons[best]), float(np.exp(slopes[best]))
        return cls(horizon, slope, 0.6 * slope * (top - horizon), width / 2, max(size_px))

    def shifted(self, offset: complex) -> "GroundPlane":
        return GroundPlane(
            self.horizon_px + offset.imag, self.slope, self.smallest_px, self.centre_px + offset.real, self.focal_px
        )

    def scale_px(self, points: Vectors) -> Floats:
        return self._scale_px(points.imag)

    def _scale_px(self, rows_px: Floats) -> Floats:
        """Roads climb and bend, so rows beyond any car seen keep the smallest scale."""
        return np.maximum(self.slope * (rows_px - self.horizon_px), self.smallest_px)

    def car_scales_px(self, boxes: Floats) -> Floats:
        """The scale of a car that stands where each box does."""
        return self._scale_px(boxes[:, 3])

    def sizes_cars(self, boxes: Floats) -> Floats:
        return geometry.scales(boxes) / self.car_scales_px(boxes)

    def jacobian(self, points: Vectors) -> tuple[Floats, Vectors]:
        """The metres on the ground that one pixel to the right, and one pixel down, cover at each point."""
        scale = self.scale_px(points)
        across = CAR_SCALE_M / scale
        stretch = self.slope / scale
        return across, across * (stretch * (self.centre_px - points.real) + 1j * np.hypot(1, stretch * self.focal_px))

    def rectify(self, points: Vectors, moves_px: Vectors) -> Vectors:
        """Small moves in the picture at these points, as moves on the ground in metres."""
        right, down = self.jacobian(points)
        return right * moves_px.real + down * moves_px.imag

    def project(self, points: Vectors, moves_m: Vectors) -> Vectors:
        """The inverse of `rectify`."""
        right, down = self.jacobian(points)
        rows_px = moves_m.imag / down.imag
        return (moves_m.real - rows_px * down.real) / right + 1j * rows_px


class CarSizes:
    """The latest cars seen, oldest first, as ground row + i * scale, and the plane that fits them."""

    def __init__(self, size_px: tuple[int, int], cars: Vectors | None = None) -> None:
        self.cars = np.zeros(0, complex) if cars is None else cars
        self.plane = GroundPlane.fit(self.cars.real, self.cars.imag, size_px)
        self._size_px, self._since_fit, self._depths = size_px, 0, 1.0
        self._excesses: dict[int, float] = {}

    @property
    def few(self) -> bool:
        return len(self.cars) < _ENOUGH_CARS

    @property
    def known(self) -> bool:
        """Whether the cars were many enough, and at different enough distances, to rule sizes out."""
        return len(self.cars) >= 20 and self._depths > 1.5

    def as_cars(self, rows_px: Floats, scales_px: Floats, track_ids: Ints) -> Floats:
        """Vehicles of unknown kind stand in for cars. A truck shrinks with distance as a car does, so each is scaled
        down by as much as it was too large when it first came."""
        excesses = scales_px / self.plane.scale_px(1j * rows_px) if len(self.cars) else np.ones(len(rows_px))
        pairs = zip(track_ids.tolist(), excesses.tolist(), strict=True)
        return scales_px / np.maximum([self._excesses.setdefault(*pair) / _LARGE_CAR for pair in pairs], 1)

    def add(self, rows_px: Floats, scales_px: Floats) -> bool:
        """Returns whether there were enough new cars to fit the plane again."""
        self.cars = np.concatenate([self.cars, rows_px + 1j * scales_px])[-_MOST_CARS:]
        self._since_fit += len(rows_px)
        if self._since_fit <= 0.3 * len(self.cars):
            return False
        self._since_fit = 0
        self.plane = GroundPlane.fit(self.cars.real, self.cars.imag, self._size_px)
        far, near = self.plane.scale_px(1j * np.percentile(self.cars.real, (10, 90)))
        self._depths = near / far
        return True
