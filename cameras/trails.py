"""Trails as bytes: 12 for each point, exact to a millisecond and a quarter of a pixel."""

import io
import struct
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from inference.detections import Kind
from inference.records import Trail

POINT = np.dtype([("time_ms", "<u4"), ("box", "<i2", 4)])
STEPS_PER_PX = 4  # Leaves room for an 8K picture.
_HEAD = struct.Struct("<qbI")  # The track, its kind and its number of points.


def pack(trail: Trail) -> bytes:
    limits = np.iinfo(np.int16)
    points = np.empty(len(trail.times_s), POINT)
    points["time_ms"] = np.rint(trail.times_s.astype(np.float64) * 1000)
    points["box"] = np.rint(trail.boxes * STEPS_PER_PX).clip(limits.min, limits.max)
    return points.tobytes()


def unpack(track_id: int, kind: Kind, data: bytes) -> Trail:
    points = np.frombuffer(data, POINT)
    return Trail(track_id, kind, points["time_ms"] / 1000, points["box"] / STEPS_PER_PX)


def rebased(trail: Trail, origin_s: float) -> Trail:
    """With times counted from `origin_s`, and nothing from before it."""
    kept = trail.times_s >= origin_s
    return Trail(trail.track_id, trail.kind, trail.times_s[kept] - origin_s, trail.boxes[kept])


def pack_many(trails: Iterable[Trail]) -> bytes:
    return zlib.compress(b"".join(_HEAD.pack(t.track_id, t.kind, len(t.times_s)) + pack(t) for t in trails))


def unpack_many(data: bytes) -> Iterator[Trail]:
    packed = io.BytesIO(zlib.decompress(data))
    while head := packed.read(_HEAD.size):
        track_id, kind, count = _HEAD.unpack(head)
        yield unpack(track_id, Kind(kind), packed.read(count * POINT.itemsize))
