"""Tracks ready-made detections, which come with no pixels."""

from collections.abc import Iterable, Iterator

import numpy as np

from inference import boxes as geometry
from inference.detections import Detections
from inference.settings import Settings
from inference.tracking.sightings import Sightings
from inference.tracking.tracker import Tracker

_FAST_PX_S = 30


def track_detections(frames: Iterable[tuple[float, Detections]], settings: Settings) -> Iterator[Sightings]:
    """One `Sightings` for each frame that shows something new, at about the analysis rate."""
    tracker = Tracker(settings)
    due_s = 0.0
    for time_s, found in frames:
        if time_s < due_s or _repeats(tracker, found):
            continue
        after_break = time_s - tracker.time_s > settings.break_s
        tracker.advance(time_s)
        left = tracker.match(found)
        if left.any():
            tracker.start(found[left])
        yield tracker.report(found.boxes, after_break)
        due_s = time_s + 0.75 / settings.rate_hz


def _repeats(tracker: Tracker, found: Detections) -> bool:
    """Whether the stream has frozen: every vehicle that was moving fast is exactly where it was."""
    tracks = tracker.tracks
    fast = (tracks["seen_s"] == tracker.time_s) & (geometry.lengths(tracks["velocity"]) > _FAST_PX_S)
    if not len(found) or not fast.any():
        return False
    return bool(np.abs(tracks["measured"][fast][:, None] - found.boxes).max(axis=2).min(axis=1).max() <= 1)
