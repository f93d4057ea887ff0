"""Tracks ready-made detections, which come with no pixels."""

import pickle
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from inference import boxes as geometry
from inference.detections import Detections
from inference.isolation import isolated
from inference.mot import DetectionFile
from inference.settings import Settings
from inference.tracking.sightings import Sightings
from inference.tracking.tracker import Tracker

_BATCH_FRAMES = 20
_FAST_PX_S = 20
_LONGEST_FREEZE_S = 6.0  # Boxes alone cannot tell a longer freeze from a vehicle that stopped dead.


class DetectionTracker:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._tracker = settings, Tracker(settings)
        self._due_s = 0.0

    def see(self, time_s: float, found: Detections) -> Sightings | None:
        """None for a frame that shows nothing new, or comes faster than the analysis rate."""
        tracker = self._tracker
        if time_s < self._due_s or _repeats(tracker, found, time_s - tracker.time_s):
            return None
        self._due_s = time_s + 0.75 / self._settings.rate_hz
        after_break = time_s - tracker.time_s > self._settings.break_s
        if after_break:
            tracker.resume(time_s)
        tracker.advance(time_s)
        left = tracker.match(found)
        if left.any():
            tracker.start(found[left])
        return tracker.report(found.boxes, after_break)


def tracked(frames: DetectionFile, settings: Settings) -> Iterator[tuple[float, Sightings | None]]:
    """Tracks in another process, ahead of the caller, whose judging takes about as long."""
    with closing(isolated(_batches, frames, settings)) as batches:
        for batch in batches:
            yield from pickle.loads(batch)


def _batches(frames: DetectionFile, settings: Settings) -> Iterator[bytes]:
    """Pickled whole, since so many small arrays would not repay a place each in shared memory."""
    tracker = DetectionTracker(settings)
    moments = ((time_s, tracker.see(time_s, found)) for time_s, found in frames)
    while batch := list(islice(moments, _BATCH_FRAMES)):
        yield pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)


def _repeats(tracker: Tracker, found: Detections, elapsed_s: float) -> bool:
    """Whether the stream has frozen: every fast vehicle is where it was, but for the detector's noise."""
    tracks = tracker.tracks
    speeds = geometry.lengths(tracks["velocity"])
    fast = (speeds > _FAST_PX_S) & (tracks["seen_s"] == tracker.time_s)
    if not len(found) or not fast.any() or elapsed_s > _LONGEST_FREEZE_S:
        return False
    boxes = tracks["measured"][fast]
    moves = np.abs(geometry.to_centred(boxes[:, None] - found.boxes)[..., :2]).max(axis=2).min(axis=1)
    if (moves > 0.35 * speeds[fast] * elapsed_s).any():
        return False
    return bool((moves < 0.12 * geometry.scales(boxes) + 1).all())
