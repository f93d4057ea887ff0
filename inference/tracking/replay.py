"""Tracks ready-made detections, which come with no pixels."""

from collections.abc import Iterable, Iterator

import numpy as np

from inference import boxes as geometry
from inference.detections import Detections
from inference.settings import Settings
from inference.tracking.sightings import Sightings
from inference.tracking.tracker import Tracker


def track_detections(frames: Iterable[tuple[float, Detections]], settings: Settings) -> Iterator[Sightings]:
    """One `Sightings` for each frame that shows something new, at about the analysis rate."""
    tracker = Tracker(settings)
    previous, due_s = Detections.empty(), 0.0
    for time_s, found in frames:
        if time_s < due_s or _repeats(tracker, previous, found):
            continue
        after_break = time_s - tracker.time_s > settings.break_s
        tracker.advance(time_s)
        left = tracker.match(found)
        if left.any():
            tracker.start(found[left])
        yield tracker.report(found.boxes, after_break)
        previous, due_s = found, time_s + 0.75 / settings.rate_hz


def _repeats(tracker: Tracker, previous: Detections, found: Detections) -> bool:
    """A frozen stream repeats its boxes. So does an empty or standing scene, but there nothing was moving."""
    if len(found) != len(previous) or not len(found) or not len(tracker.tracks):
        return False
    if np.abs(np.sort(found.boxes, axis=0) - np.sort(previous.boxes, axis=0)).max() > 1:
        return False
    tracks = tracker.tracks
    return bool((geometry.lengths(tracks["velocity"][tracks["seen_s"] == tracker.time_s]) > 30).any())
