"""From the foreground's pieces to vehicles."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Detections, Floats, Kind
from inference.perception.foreground import Foreground
from inference.scene import CarSizes, GroundPlane
from inference.tracking import Tracker

_FRAGMENT_CARS, _GAP_CARS, _JOINED_CARS = 0.8, 0.4, 2.2
_MOST_BLOBS, _MOST_NEW = 120, 8
_LARGER = np.tri(_MOST_BLOBS, k=-1, dtype=bool)  # Of blobs in falling order of area.


def join_fragments(blobs: Floats, plane: GroundPlane) -> Floats:
    """A vehicle as grey as the road shows only its roof and its shadow. Each small piece joins a larger one nearby."""
    blobs = blobs[np.argsort(-geometry.areas(blobs), kind="stable")[:_MOST_BLOBS]]
    if len(blobs) < 2:
        return blobs
    blobs = blobs.astype(np.float32)
    cars_px = plane.car_scales_px(blobs)[:, None]
    left, top, right, bottom = np.ascontiguousarray(blobs.T)
    across, down = left[:, None] - right, top[:, None] - bottom
    gaps = np.maximum(np.maximum(across, across.T), np.maximum(down, down.T))
    joined_px = -np.minimum(np.minimum(across, across.T), np.minimum(down, down.T))
    joined_px = np.maximum(joined_px, np.maximum(right - left, bottom - top))
    joins = (gaps < _GAP_CARS * cars_px) & (joined_px < _JOINED_CARS * cars_px)
    joins &= (geometry.scales(blobs)[:, None] < _FRAGMENT_CARS * cars_px) & _LARGER[: len(blobs), : len(blobs)]
    pieces = joins.any(axis=1)
    boxes, wholes = blobs.tolist(), joins.argmax(axis=1).tolist()
    for piece in pieces.nonzero()[0][::-1].tolist():
        part, whole = boxes[piece], boxes[wholes[piece]]
        whole[:] = min(part[0], whole[0]), min(part[1], whole[1]), max(part[2], whole[2]), max(part[3], whole[3])
    return np.array(boxes)[~pieces]


def match_blobs(tracker: Tracker, blobs: Floats, plane: GroundPlane) -> Floats:
    """Redraw the tracks that only the foreground sees. Returns the blobs that no track explains."""
    tracks, now_s = tracker.tracks, tracker.time_s
    if not len(blobs) or not len(tracks):
        return blobs
    boxes = geometry.to_corners(tracks["box"])
    shared, areas, blob_areas = geometry.intersections(boxes, blobs), geometry.areas(boxes), geometry.areas(blobs)
    overlap = shared / (areas[:, None] + blob_areas - shared)
    own, best = overlap.argmax(axis=1), overlap.max(axis=1)
    alone = (shared > 0.3 * np.minimum(areas[:, None], blob_areas)).sum(axis=0)[own] == 1
    alone &= (now_s - tracks["detected_s"] > 1.5) & (now_s - tracks["moved_s"] < 1)
    if alone.any():
        carried = tracks["carried_s"] == now_s
        # A track that began on the first sliver of a vehicle grows into the rest.
        part = (shared[np.arange(len(own)), own] > 0.5 * areas) & (tracks["detections"] == 0)
        part &= (now_s - tracks["born_s"] < 2) & (plane.sizes_cars(blobs[own]) < 3.5)
        redrawn = alone & carried & (part | (best > 0.4)) & (best < 0.75) & (now_s - tracks["drawn_s"] > 0.15)
        if redrawn.any():
            tracker.redraw(np.flatnonzero(redrawn), (blobs[own[redrawn]] + boxes[redrawn]) / 2)
        rescued = alone & ~carried & (best > 0.45)
        if rescued.any():
            tracker.place(np.flatnonzero(rescued), blobs[own[rescued]])
    live = geometry.grown(boxes[now_s - tracks["seen_s"] < 0.25], 0.15)
    return blobs[geometry.covered(blobs, live).sum(axis=1) < 0.4]


def new_vehicles(tracker: Tracker, blobs: Floats, foreground: Foreground, sizes: CarSizes) -> Detections:
    """The blobs that stand clear of every track and have a vehicle's size and shape. Ghosts join the background."""
    cars, sides = sizes.plane.sizes_cars(blobs), blobs[:, 2:] - blobs[:, :2]
    least, most = (0.28, 4) if sizes.known else (0.15, 8)
    seen = tracker.tracks["measured"][tracker.tracks["seen_s"] == tracker.time_s]
    shared = geometry.intersections(blobs, seen)
    free = (shared.sum(axis=1) < 0.2 * sides.prod(axis=1)) & (shared < 0.5 * geometry.areas(seen)).all(axis=1)
    chosen = np.flatnonzero(free & (cars > least) & (cars < most) & (sides.max(axis=1) < 3.5 * sides.min(axis=1)))[
        :_MOST_NEW
    ]
    if not len(chosen):
        return Detections.empty()
    ghosts = foreground.ghosts(blobs[chosen])
    foreground.absorb(blobs[chosen[ghosts & (cars[chosen] < 2)]])
    blobs = blobs[chosen[~ghosts & (foreground.fills(blobs[chosen]) > 0.4)]]
    return Detections(blobs, np.zeros(len(blobs)), np.full(len(blobs), Kind.UNKNOWN))
