"""Velocities in each vehicle's Frenet frame (sections 4.2.1 and 4.2.2)."""

from dataclasses import dataclass

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Ints, Vectors
from inference.kinematics.history import Steps
from inference.scene import GroundPlane


@dataclass(frozen=True, slots=True)
class Moves:
    """The motion between consecutive valid observations of n tracks, as (n, b) arrays, oldest first.

    `intervals_s` is 0 where there is no move. `right` and `down` turn a pixel at `points` into the unit of
    `velocities`: metres on a ground plane, or else the paper's box scales. `whole` moves have no box cut by the border.
    """

    valid: Bools
    whole: Bools
    intervals_s: Floats
    points: Vectors
    scales_px: Floats
    velocities_px_s: Vectors
    right: Floats
    down: Vectors
    velocities: Vectors

    def mean_velocity(self, span: slice) -> tuple[Vectors, Floats]:
        """Over the moves in `span`, with the time that they cover."""
        intervals_s = self.intervals_s[:, span]
        covered_s = intervals_s.sum(axis=1)
        return (self.velocities[:, span] * intervals_s).sum(axis=1) / np.maximum(covered_s, 1e-9), covered_s

    def pixel_along(self, directions: Vectors) -> Floats:
        """How far an error of one pixel moves a vehicle along each direction."""
        return np.hypot(self.right * directions.real, (self.down * directions.conj()).real)


def measure_moves(steps: Steps, plane: GroundPlane | None, size_px: tuple[int, int]) -> Moves:
    """With no plane, the paper's v = (p - p') / (dt * mean scale)."""
    seen = steps.frames > 0
    last_seen: Ints = np.maximum.accumulate(np.where(seen, np.arange(seen.shape[1]), -1), axis=1)[:, :-1]
    valid = seen[:, 1:] & (last_seen >= 0)
    before = np.arange(len(seen))[:, None], last_seen
    intervals_s = (steps.times_s[:, 1:] - steps.times_s[before]) * valid
    velocities_px_s = (steps.paths[:, 1:] - steps.paths[before]) * (valid / np.maximum(intervals_s, 1e-9))
    points = geometry.as_vectors(geometry.ground_points(steps.boxes))
    points = (points[:, 1:] + points[before]) / 2
    scales = geometry.scales(steps.boxes)
    scales_px = np.maximum((scales[:, 1:] + scales[before]) / 2, 1)
    cut = geometry.at_edge(steps.boxes, size_px)
    right, down = (1 / scales_px, 1j / scales_px) if plane is None else plane.jacobian(points)
    velocities = right * velocities_px_s.real + down * velocities_px_s.imag
    whole = valid & ~(cut[:, 1:] | cut[before])
    return Moves(valid, whole, intervals_s, points, scales_px, velocities_px_s, right, down, velocities)


def frenet(velocities: Vectors, tangents: Vectors) -> Floats:
    """The kinematic state k = [u, w, s], stacked on a new first axis: along the road, across it, and speed."""
    local = velocities * tangents.conj()
    return np.array([local.real, local.imag, np.abs(local)])


def road_axes(headings: Vectors, local: bool) -> Vectors:
    """The tangents to measure along: the headings, or for the ablation without Frenet frames, the picture's columns."""
    return np.where((headings != 0) & local, headings, np.where(headings.imag > 0, 1j, -1j))


def neighbours(points: Vectors, scales_px: Floats, headings: Vectors, moving: Bools, reach_scales: float) -> Bools:
    """(3, n, n): whose present motion informs whose, for u, w and s.

    Along and across the road that takes a nearby vehicle going the same way; for speed, any nearby one that moves.
    """
    near = np.abs(points[:, None] - points) < reach_scales * (scales_px[:, None] + scales_px) / 2
    near &= moving
    np.fill_diagonal(near, False)
    same_way = near & ((headings[:, None] * headings.conj()).real > 0.7)
    return np.array([same_way, same_way, near])
