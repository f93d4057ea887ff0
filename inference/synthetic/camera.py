"""A pinhole camera on a gantry over the median."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.detections import Floats, Kind
from inference.synthetic.world import SIZES_M

POSITION_M = np.array([0.0, 0.0, 8.5])
_FOCAL_WIDTHS = 1.25
_HORIZON_SHARE = 0.14  # How far down the picture the horizon lies, before any tilt or zoom.
MIN_DEPTH_M = 3.0


@dataclass(frozen=True)
class Camera:
    """Pan is to the right, and tilt upwards, from a view along the road."""

    size_px: tuple[int, int]
    pan_deg: float = 0.0
    tilt_deg: float = 0.0
    zoom: float = 1.0

    @cached_property
    def matrix(self) -> Floats:
        """(3, 3): from an offset from the camera, in metres, to (column * depth, row * depth, depth)."""
        width, height = self.size_px
        focal_px = _FOCAL_WIDTHS * width
        down = np.arctan((0.5 - _HORIZON_SHARE) * height / focal_px) - np.radians(self.tilt_deg)
        pan = np.radians(self.pan_deg)
        forward = np.array([np.sin(pan) * np.cos(down), np.cos(pan) * np.cos(down), -np.sin(down)])
        right = np.array([np.cos(pan), -np.sin(pan), 0])
        lens = np.array([[focal_px * self.zoom, 0, width / 2], [0, focal_px * self.zoom, height / 2], [0, 0, 1]])
        return lens @ np.array([right, np.cross(forward, right), forward])

    def project(self, points_m: Floats) -> Floats:
        """(..., 3) to (..., 2) pixels, NaN for a point beside or behind the camera."""
        seen = (points_m - POSITION_M) @ self.matrix.T
        return seen[..., :2] / np.where(seen[..., 2:] > MIN_DEPTH_M, seen[..., 2:], np.nan)

    def boxes(self, kinds: list[Kind], poses: Floats) -> Floats:
        """(n, 4) left, top, right, bottom around each road user, not clipped to the picture."""
        outlines_m = np.array([_OUTLINES_M[kind] for kind in kinds]).reshape(-1, 8, 3)
        corners = self.project(_placed(outlines_m, poses))
        return np.hstack((corners.min(axis=1), corners.max(axis=1)))

    def ground(self, step_px: int = 1) -> tuple[Floats, Floats, Floats]:
        """Each pixel's ray as x, y and z. It meets the ground at `-POSITION_M[2] / z` times that, where z < 0."""
        columns, rows = (np.arange(step_px / 2, side, step_px, dtype=np.float32) for side in self.size_px)
        x, y, z = (a * columns + (b * rows + c)[:, None] for a, b, c in np.linalg.inv(self.matrix).astype(np.float32))
        return x, y, z


def _placed(points_m: Floats, poses: Floats) -> Floats:
    """Turns and moves (..., k, 3) points of a model by (..., 3) poses."""
    x, y, heading = (poses[..., axis, None] for axis in range(3))
    sine, cosine = np.sin(heading), np.cos(heading)
    across, along, up = (points_m[..., axis] for axis in range(3))
    return np.stack((x + across * cosine + along * sine, y - across * sine + along * cosine, up), axis=-1)


def _outline(kind: Kind) -> Floats:
    width, length, height = SIZES_M[kind]
    roof = (0.75, 0.45) if kind == Kind.CAR else (1, 1)
    levels = (((1, 1), 0.0), (roof, height))
    return np.array(
        [(i * w * width / 2, j * n * length / 2, z) for (w, n), z in levels for i in (-1, 1) for j in (-1, 1)]
    )


_OUTLINES_M = {kind: _outline(kind) for kind in SIZES_M}
