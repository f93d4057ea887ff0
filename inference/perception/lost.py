"""Links a blob to the vehicle that was lost just before it appeared.

A faint vehicle that is passed by a truck as it stops loses its track. What then stands there is that vehicle, whereas
a blob that no vehicle came to is a shadow, a reflection or a ghost.
"""

import numpy as np

from inference import boxes as geometry
from inference.detections import Vectors
from inference.scene import GroundPlane
from inference.tracking import Tracker

_REMEMBERED_S = 6.0
_SLOW_SIZES_S = 2.0
_REACH_CARS = 1.0
_AHEAD_S = np.array([0.0, 0.5, 1.0, 1.5, 2.5])


class LostVehicles:
    def __init__(self) -> None:
        self._slow: dict[int, tuple[float, complex, complex]] = {}  # When each was last seen, where, and its velocity.

    def watch(self, tracker: Tracker) -> None:
        tracks, now_s = tracker.tracks, tracker.time_s
        seen = tracks["seen_s"] == now_s
        slow = tracks.compress(seen & tracks["drove"] & (tracker.paces() < _SLOW_SIZES_S))
        shown = set(tracks["id"][seen].tolist())
        self._slow = {i: last for i, last in self._slow.items() if i not in shown and now_s - last[0] < _REMEMBERED_S}
        places, velocities = geometry.as_vectors(slow["box"]).tolist(), geometry.as_vectors(slow["velocity"]).tolist()
        self._slow.update(
            (i, (now_s, place, velocity))
            for i, place, velocity in zip(slow["id"].tolist(), places, velocities, strict=True)
        )

    def bequeath(self, tracker: Tracker, plane: GroundPlane) -> None:
        """Mark as having travelled each track born just now on the way of one that is lost."""
        tracks, now_s = tracker.tracks, tracker.time_s
        born = np.flatnonzero(tracks["born_s"] == now_s)
        shown = set(tracks["id"][tracks["seen_s"] == now_s].tolist())
        lost = [last for track_id, last in self._slow.items() if track_id not in shown]
        if not len(born) or not lost:
            return
        ways: Vectors = np.concatenate(
            [place + velocity * np.minimum(_AHEAD_S, now_s - then_s) for then_s, place, velocity in lost]
        )
        distances = np.abs(geometry.as_vectors(tracks["box"][born])[:, None] - ways).min(axis=1)
        tracks["travelled"][born] |= distances < _REACH_CARS * plane.car_scales_px(tracks["measured"][born])
