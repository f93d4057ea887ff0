"""Which tracks need the detector's word, and which follow no vehicle."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Ints, Kind
from inference.perception.foreground import Foreground
from inference.scene import GroundPlane
from inference.tracking import Tracker

_CROWD = 25


def crowded(tracker: Tracker) -> bool:
    return len(tracker.tracks) >= _CROWD


def doubtful(tracker: Tracker, plane: GroundPlane, size_px: tuple[int, int]) -> Ints:
    """The rows worth a look, most urgent first."""
    tracks, now_s = tracker.tracks, tracker.time_s
    if not len(tracks):
        return np.zeros(0, np.int64)
    boxes, kinds, paces = geometry.to_corners(tracks["box"]), tracker.kinds(), tracker.paces()
    inside, travelled = ~geometry.at_edge(boxes, size_px), tracks["travelled"]
    unseen_s, age_s = now_s - tracks["looked_s"], now_s - tracks["born_s"]
    known = now_s - tracks["detected_s"] < 2.5
    upset = known & travelled & ((now_s - tracks["jolted_s"] < 1.0) | ((tracks["seen_s"] < now_s) & ~tracker.at_rest()))
    # In a crowd, distant boxes jostle all the time.
    shares, roomy = plane.car_scales_px(boxes) / max(size_px), not crowded(tracker)
    clear = roomy | (shares > 0.03)
    upset &= clear & (roomy | (unseen_s > 0.45))
    person = ((kinds == Kind.PERSON) | (kinds == Kind.BICYCLE)) & (tracks["detections"] < 5) & (unseen_s > 0.25)
    stopping = travelled & (now_s - tracks["moved_s"] > 0.5) & (now_s - tracks["moved_s"] < 4) & (unseen_s > 0.95)
    new = (tracks["detections"] == 0) & (age_s > 0.05) & (shares > 0.02)
    new &= (tracks["seen_s"] == now_s) & (unseen_s > 0.15 + age_s / 2) & (paces > 0.4)
    # In a crowd, the next look at the whole picture does more than a crop for each newcomer.
    new &= roomy
    driving = np.flatnonzero(clear & travelled & (paces > 0.3) & (kinds != Kind.PERSON))
    if len(driving) > 1:
        tracks["conflict_s"][_converging(tracker, plane, driving)] = now_s
    conflict = (now_s - tracks["conflict_s"] < 1.2) & (unseen_s > 0.05)
    urgency = (16 * conflict + 8 * upset + 4 * person + 2 * stopping + new) * (inside | new)
    rows = np.flatnonzero(urgency)
    return rows[np.lexsort((-geometry.areas(boxes[rows]), -urgency[rows]))]


def _converging(tracker: Tracker, plane: GroundPlane, rows: Ints) -> Ints:
    """Those of `rows` that are about to meet another across its path. Flow will lose them if they touch."""
    tracks = tracker.tracks
    boxes = geometry.to_corners(tracks["box"][rows])
    points = geometry.as_vectors(geometry.ground_points(boxes))
    velocities = plane.rectify(points, geometry.as_vectors(tracks["velocity"][rows]))
    headings = geometry.unit(velocities)
    crossing = (np.abs((headings[:, None] * headings.conj()).imag) > 0.6) & (
        np.abs(velocities[:, None] - velocities) > 4
    )
    if not crossing.any():
        return rows[:0]
    soon = boxes + 0.2 * np.tile(tracks["velocity"][rows], 2)
    level = np.abs(np.log(plane.scale_px(points)[:, None] / plane.scale_px(points))) < 0.3
    known = tracks["detections"][rows] > 0
    return rows[(crossing & level & (known[:, None] | known) & (geometry.intersections(soon, soon) > 0)).any(axis=1)]


def departed(tracker: Tracker, size_px: tuple[int, int]) -> Bools:
    """Tracks that have left the picture, or shrunk to nothing."""
    centred = tracker.tracks["box"]
    outside = geometry.covered(geometry.to_corners(centred), np.array([[0.0, 0.0, *size_px]]))[:, 0] < 0.5
    return outside | (np.minimum(centred[:, 2], centred[:, 3]) < 3)


def spurious(tracker: Tracker, foreground: Foreground, plane: GroundPlane, frames: int) -> Bools:
    """Tracks that have slipped onto the road, or doubled another. The last call was this many `frames` ago."""
    tracks, now_s = tracker.tracks, tracker.time_s
    boxes, seen = geometry.to_corners(tracks["box"]), tracks["seen_s"] == now_s
    sizes = plane.sizes_cars(boxes)
    misfit = (tracks["detections"] == 0) & ((sizes < 0.15) | (sizes > 8))

    # A vehicle that was there from the start is part of the background, so there the detector's word is enough.
    travelled, standing = tracks["travelled"], now_s - tracks["moved_s"] > 0.5
    vouched = (tracks["detected_s"] >= tracks["missed_s"]) & (tracks["detections"] > 0) & ~travelled
    vouched |= now_s - tracks["detected_s"] < np.where(travelled, 0.05, 2.5)
    checked = np.flatnonzero(seen & ~vouched)
    empty = foreground.fills(boxes[checked]) < np.where(standing[checked], 0.2, 0.12)
    idle = standing[checked] & ~empty & (now_s - tracks["detected_s"][checked] > 1.5)
    if idle.any():
        empty[idle] = foreground.ghosts(boxes[checked[idle]]) | ~foreground.settled(boxes[checked[idle]])
    # Passing traffic fills an empty box now and then, so doubt grows faster than it fades.
    doubts = tracks["doubt"]
    doubts[seen] = np.maximum(doubts[seen] - 0.5 * frames, 0)
    doubts[checked[empty]] += 1.5 * frames
    baseless = doubts > np.where(travelled & standing & (now_s - tracks["born_s"] > 3), 12, 3.5)
    never_moved = (tracks["detections"] == 0) & ~travelled & (~seen | (now_s - tracks["moved_s"] > 2.0))
    foreground.absorb(boxes[never_moved & seen])

    # Of two tracks that move as one, the one with fewer detections goes, or else the younger.
    inside = geometry.covered(boxes, boxes)
    velocities = geometry.as_vectors(tracks["velocity"])
    together = np.abs(velocities[:, None] - velocities) < 0.3 * (np.abs(velocities) + geometry.scales(boxes))
    unconfirmed = now_s - tracks["detected_s"] > 1.5
    same = (np.minimum(inside, inside.T) > 0.7) | (
        (inside > 0.75) & (unconfirmed & (tracks["detections"] < 2))[:, None]
    )
    rank = tracks["detections"] - tracks["id"] / (tracks["id"][-1] + 1)
    on_foot = tracker.kinds() == Kind.PERSON
    doubled = (same & together & seen & (rank[:, None] < rank) & (on_foot[:, None] == on_foot)).any(axis=1)
    return misfit | baseless | never_moved | (doubled & seen)
