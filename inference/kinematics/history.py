"""The recent past of every live track, on one time axis and in bounded memory."""

from dataclasses import dataclass

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Ints, Kind, Vectors
from inference.records import Trail
from inference.tracking import Sightings

# 16 s at 15 frames a second, which covers the longest evidence window.
KEPT_FRAMES = 240
_SEEN, _TIME, _DETECTED, _BOX, _PATH, _USUAL = 0, 1, 2, slice(3, 7), slice(7, 9), slice(9, 11)
_CHANNELS = 11


@dataclass(frozen=True, slots=True)
class Steps:
    """Means over each of the last b steps, oldest first, for n tracks. Arrays are (n, b); `boxes` is (n, b, 4)."""

    frames: Floats
    detections: Floats
    times_s: Floats
    boxes: Floats
    paths: Vectors
    usual_px_s: Vectors


class History:
    """Frames are grouped into steps, whose means take the jitter out of boxes at any frame rate."""

    def __init__(self) -> None:
        self._data = np.zeros((2 * KEPT_FRAMES, 8, _CHANNELS))
        self._steps = np.zeros(2 * KEPT_FRAMES, np.int64)
        self._times_s = np.zeros(2 * KEPT_FRAMES)
        self._end = self._step = self._first_step = 0
        self._slot_of: dict[int, int] = {}
        self._kinds = np.zeros(8, np.int64)
        self._reported_s: dict[int, float] = {}
        self._ids: list[int] = []
        self._slots: Ints = np.zeros(0, np.int64)

    def add(self, sightings: Sightings) -> list[Trail]:
        """Record a frame. Returns the trails of tracks that ended, and the next piece of any that outlasts memory."""
        trails = self._assign(sightings.ids.tolist())
        if self._end == len(self._data):
            leaving_s = self._data[:KEPT_FRAMES, :, _TIME].max(axis=0)
            trails += self.drain(
                [i for i, slot in self._slot_of.items() if leaving_s[slot] > max(self._reported_s[i], 0)]
            )
            self._data[:KEPT_FRAMES], self._steps[:KEPT_FRAMES] = self._data[KEPT_FRAMES:], self._steps[KEPT_FRAMES:]
            self._times_s[:KEPT_FRAMES] = self._times_s[KEPT_FRAMES:]
            self._data[KEPT_FRAMES:] = 0
            self._end = KEPT_FRAMES
        if sightings.after_break:
            self._step += 1
            self._first_step = self._step
        if sightings.catch_ups.any():
            self._spread_catch_ups(sightings)
        row = np.zeros((len(self._slots), _CHANNELS))
        row[:, _SEEN], row[:, _TIME], row[:, _DETECTED] = 1, sightings.time_s, sightings.detected
        row[:, _BOX], row[:, _PATH] = sightings.boxes, sightings.paths
        self._data[self._end, self._slots] = row * sightings.seen[:, None]
        self._kinds[self._slots] = sightings.kinds
        self._steps[self._end], self._times_s[self._end] = self._step, sightings.time_s
        self._end += 1
        return trails

    def close_step(self, count: int) -> Steps:
        """End the current step, and return the last `count`. Those before a break count as unseen."""
        first = self._step - count + 1
        start = int(np.searchsorted(self._steps[: self._end], max(first, self._first_step)))
        members = (self._steps[start : self._end] == np.arange(first, self._step + 1)[:, None]).astype(float)
        sums = members @ self._data[start : self._end, self._slots].transpose(1, 0, 2)
        self._step += 1
        means = sums / np.maximum(sums[..., _SEEN, None], 1)
        return Steps(
            frames=sums[..., _SEEN],
            detections=sums[..., _DETECTED],
            times_s=means[..., _TIME],
            boxes=means[..., _BOX],
            paths=geometry.as_vectors(means[..., _PATH]),
            usual_px_s=geometry.as_vectors(sums[..., _USUAL]),
        )

    def note_usual(self, usual_px_s: Vectors) -> None:
        """Keep the scene's answer for the step just closed, so that no place is looked up twice."""
        self._data[self._end - 1, self._slots, _USUAL] = np.column_stack([usual_px_s.real, usual_px_s.imag])

    def trail(self, track_id: int, after_s: float = -1.0) -> Trail | None:
        """What is remembered of a live track, or None if that is nothing."""
        if (slot := self._slot_of.get(track_id)) is None:
            return None
        rows = self._data[: self._end, slot]
        chosen: Bools = (rows[:, _SEEN] > 0) & (rows[:, _TIME] > after_s)
        if not chosen.any():
            return None
        return Trail(track_id, Kind(self._kinds[slot]), rows[chosen, _TIME], rows[chosen, _BOX])

    def path(self, track_id: int, after_s: float) -> tuple[Floats, Bools, Floats]:
        """The times of the frames since then, whether a live track was seen in each, and its (n, 2) path."""
        start = np.searchsorted(self._times_s[: self._end], after_s)
        rows = self._data[start : self._end, self._slot_of[track_id]]
        return self._times_s[start : self._end], rows[:, _SEEN] > 0, rows[:, _PATH]

    def loses_tracks(self, sightings: Sightings) -> bool:
        return not self._slot_of.keys() <= set(sightings.ids.tolist())

    def drain(self, track_ids: list[int] | None = None) -> list[Trail]:
        """What has not been handed out yet of these tracks, or of all."""
        chosen = self._ids if track_ids is None else track_ids
        due = [trail for track_id in chosen if (trail := self.trail(track_id, self._reported_s[track_id]))]
        self._reported_s.update({trail.track_id: float(trail.times_s[-1]) for trail in due})
        return due

    def _assign(self, ids: list[int]) -> list[Trail]:
        if ids == self._ids:
            return []
        ended = sorted(self._slot_of.keys() - set(ids))
        trails = self.drain(ended)
        for track_id in ended:
            self._data[:, self._slot_of.pop(track_id)] = 0
            del self._reported_s[track_id]
        if len(ids) > len(self._kinds):
            self._data = np.pad(self._data, ((0, 0), (0, len(ids)), (0, 0)))
            self._kinds = np.pad(self._kinds, (0, len(ids)))
        free = sorted(set(range(len(self._kinds))) - set(self._slot_of.values()), reverse=True)
        for track_id in ids:
            if track_id not in self._slot_of:
                self._slot_of[track_id], self._reported_s[track_id] = free.pop(), -1.0
        self._ids, self._slots = ids, np.array([self._slot_of[track_id] for track_id in ids], np.int64)
        return trails

    def _spread_catch_ups(self, sightings: Sightings) -> None:
        """Motion that flow missed did not happen in one frame: spread it over the time since the last detection."""
        for row in np.flatnonzero(sightings.catch_ups.any(axis=1)):
            past, since_s = self._data[: self._end, self._slots[row]], sightings.caught_up_from_s[row]
            shares = np.maximum(past[:, _TIME] - since_s, 0) / max(sightings.time_s - since_s, 1e-3)
            past[:, _PATH] += shares[:, None] * sightings.catch_ups[row]
