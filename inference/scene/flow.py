"""The usual motion at each place, read from a memory of where earlier vehicles drove.

Keeping samples, and not sums, lets a place hold several directions, makes every estimate a median that one odd
vehicle cannot move, and lets an incident be taken out again.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from inference.boxes import unit
from inference.detections import Bools, Floats, Ints, Vectors
from inference.scene.ground import GroundPlane

Samples = NDArray[Any]
SAMPLE = np.dtype([("point", complex), ("velocity", complex), ("scale", float), ("vehicle", np.int64)])

_NEAREST, _ENOUGH = 24, 18
_REACH_SCALES, _MOST_REACH_SCALES = 0.8, 2.0
_SAME_WAY_COSINE = 0.7
# Stand-ins for vehicles not yet seen: they keep the spreads wide until real ones outnumber them.
_UNSEEN_VEHICLES = 1.0
_UNSEEN_PACE_SPREAD = 0.6
_UNSEEN_HEADING_SPREAD = 0.25
_LEAST_CARS, _LATEST_CARS = 6, 20
_MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, slots=True)
class Usual:
    """The flow that each of n vehicles belongs to: the one going its way if there is one, else the main one.

    `velocity` is in metres a second on the ground. `vehicles` counts those that the estimate rests on, and `share`
    is their part of all the traffic there. `distance` is how far off that traffic ran, in car scales.
    `pace_spread` is a share of the speed, and `heading_spread` is in radians.
    """

    velocity: Vectors
    vehicles: Floats
    share: Floats
    distance: Floats
    pace_spread: Floats
    heading_spread: Floats


class FlowField:
    def __init__(self, samples: Samples, plane: GroundPlane) -> None:
        points = samples["point"]
        self._plane = plane
        self._tree = cKDTree(np.column_stack([points.real, points.imag]), balanced_tree=False)
        # The tree pads a short answer with the index one past the end, so each table has one more row.
        velocities = np.append(plane.rectify(points, samples["velocity"]), 0)
        self.headings, self._speeds = unit(velocities), np.abs(velocities)
        self._vehicles = np.append(samples["vehicle"], -1)
        self.vehicle_count = len(np.unique(samples["vehicle"]))
        scales_px = plane.scale_px(points)
        # How small the furthest cars were.
        self.reach_px = float(np.partition(scales_px, len(points) // 30)[len(points) // 30]) if len(points) else np.inf
        self._car_places = np.append(np.where(np.isnan(samples["scale"]), np.nan, scales_px), np.nan)

    def brisk_speed(self, heading: complex, scales_px: tuple[float, float], vehicle: int) -> float:
        """The speed that 80% of the last cars kept under, in any lane, going this way at these distances."""
        alike = (self.headings * heading.conjugate()).real > _SAME_WAY_COSINE
        alike &= (self._car_places >= scales_px[0]) & (self._car_places <= scales_px[1]) & (self._vehicles != vehicle)
        cars, speeds = self._vehicles[alike], self._speeds[alike]
        latest = np.unique(cars)[-_LATEST_CARS:]
        if len(latest) < _LEAST_CARS:
            return np.inf
        return float(np.percentile([np.median(speeds[cars == car]) for car in latest], 80))

    def usual(self, points: Vectors, headings: Vectors, vehicles: Ints) -> Usual:
        """A vehicle's own samples never count towards what is usual for it. A heading of 0 asks for the main flow."""
        distances, nearest = self._tree.query(np.ascontiguousarray(points).view(float).reshape(-1, 2), _NEAREST)
        owners, directions = self._vehicles[nearest], self.headings[nearest]
        distances /= self._plane.scale_px(points)[:, None]
        distances[owners == vehicles[:, None]] = np.inf
        # Where few have driven, the next lane speaks for this one.
        closest = distances.min(axis=1, keepdims=True)
        reach = distances[:, _ENOUGH, None].clip(closest + _REACH_SCALES, closest + _MOST_REACH_SCALES)
        near = distances < reach
        total = np.maximum(near.sum(axis=1), 1)

        rows = np.arange(len(points))
        members = ((directions * headings[:, None].conj()).real > _SAME_WAY_COSINE) & near
        if len(strays := (members.sum(axis=1) < 0.2 * total).nonzero()[0]):
            members[strays] = _main_flow(directions[strays], near[strays])

        count = members.sum(axis=1)
        mean_heading = unit((directions * members).sum(axis=1))
        values = np.array([self._speeds[nearest], np.angle(directions * mean_heading[:, None].conj())])
        ranked = np.sort(np.where(members, values, np.inf), axis=-1)
        ranked[:, count == 0] = 0
        middle = ranked[:, rows, count // 2]
        deviations = np.sort(np.where(members, np.abs(values - middle[..., None]), np.inf), axis=-1)
        spreads = _MAD_TO_SIGMA * np.where(count, deviations[:, rows, count // 2], 0)
        ordered = np.sort(np.where(members, owners, -1), axis=1)
        seen = (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1) + (ordered[:, 0] >= 0)
        doubt = _UNSEEN_VEHICLES / (_UNSEEN_VEHICLES + seen * seen / 4)
        return Usual(
            velocity=middle[0] * mean_heading * np.exp(1j * middle[1]),
            vehicles=seen.astype(float),
            share=count / total,
            distance=np.where(members, distances, np.inf).min(axis=1),
            pace_spread=np.sqrt((spreads[0] / (middle[0] + 1e-9)) ** 2 + doubt * _UNSEEN_PACE_SPREAD**2),
            heading_spread=np.sqrt(spreads[1] ** 2 + doubt * _UNSEEN_HEADING_SPREAD**2),
        )


def _main_flow(directions: Vectors, near: Bools) -> Bools:
    """Of (n, k) samples, the near ones that go the way which most of them share."""
    pairs = directions.view(float).reshape(*directions.shape, 2)
    alike = (pairs @ pairs.transpose(0, 2, 1) > _SAME_WAY_COSINE) & near[:, None]
    return alike[np.arange(len(near)), (alike.sum(axis=2) * near).argmax(axis=1)]
