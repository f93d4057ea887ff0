"""Trails as bytes: 12 for each point, exact to a millisecond and a quarter of a pixel."""

import numpy as np

from inference.detections import Kind
from inference.records import Trail

POINT = np.dtype([("time_ms", "<u4"), ("box", "<i2", 4)])
STEPS_PER_PX = 4  # Leaves room for an 8K picture.


def pack(trail: Trail) -> bytes:
    limits = np.iinfo(np.int16)
    points = np.empty(len(trail.times_s), POINT)
    points["time_ms"] = np.rint(trail.times_s.astype(np.float64) * 1000)
    points["box"] = np.rint(trail.boxes * STEPS_PER_PX).clip(limits.min, limits.max)
    return points.tobytes()


def unpack(track_id: int, kind: Kind, data: bytes) -> Trail:
    points = np.frombuffer(data, POINT)
    return Trail(track_id, kind, points["time_ms"] / 1000, points["box"] / STEPS_PER_PX)
