"""Gives boxes identities through time."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from inference import boxes as geometry
from inference.detections import Bools, Detections, Floats, Ints, Kind
from inference.settings import Settings
from inference.tracking.filter import FILTER_FIELDS, correct, mismatch, predict
from inference.tracking.sightings import Sightings

_TRACK = np.dtype(
    [
        *FILTER_FIELDS,
        ("id", np.int64),
        ("measured", float, 4),  # The corners of the last box that was seen.
        ("path", float, 2),
        ("catch_up", float, 2),
        ("caught_up_from_s", float),
        ("born_s", float),
        ("seen_s", float),
        ("detected_s", float),
        ("carried_s", float),
        ("detections", float),
        ("votes", float, max(Kind) + 2),  # Summed scores for each kind; the last is `UNKNOWN`.
    ]
)
_GATE = 16.0
_FLOW_VARIANCE = 0.02**2
_UNKNOWN_SPEED_VARIANCE = 5.0**2
# A detector's box is this far from a well-carried one, as a share of its size, by noise alone.
_REDRAW_SHARE = 0.08


class Tracker:
    """For each frame: `advance`, then `carry` what flow found, `match` boxes, `start` the rest, and `report`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.tracks = np.zeros(0, _TRACK)
        self.time_s = 0.0
        self._next_id = 1

    def advance(self, time_s: float) -> None:
        tracks = self.tracks
        if len(tracks):
            lost = tracks["seen_s"] < self.time_s - self._settings.coast_s
            if lost.any():
                # A vehicle at rest is waited for, where it stood, for much longer than a moving one.
                waited = self.at_rest() & (tracks["seen_s"] > self.time_s - self._settings.wait_s)
                waited &= tracks["seen_s"] - tracks["born_s"] > self._settings.coast_s
                tracks["velocity"][lost] = tracks["growth"][lost] = 0
                tracks["covariance"][lost] = tracks["velocity_variance"][lost] = 0
                tracks["position_variance"][lost] = 0.01
                tracks["box"][lost] = geometry.to_centred(tracks["measured"][lost])
                self.keep(waited | ~lost)
            predict(self.tracks, time_s - self.time_s, self._settings.agility_sizes_s)
            self.tracks["catch_up"] = 0
        self.time_s = time_s

    def at_rest(self) -> Bools:
        return (np.abs(self.tracks["velocity"]) < 0.35 * self.tracks["box"][:, 2:]).all(axis=1)

    def keep(self, rows: Bools) -> None:
        if not rows.all():
            self.tracks = self.tracks[rows]

    def shift(self, offset_px: Floats) -> None:
        """The camera moved by this much, which is no motion of any vehicle."""
        self.tracks["box"][:, :2] += offset_px
        self.tracks["measured"] += np.tile(offset_px, 2)

    def carry(self, rows: Bools, boxes: Floats) -> None:
        """Move the chosen tracks to where optical flow found them. `boxes` has a row for every track."""
        tracks = self.tracks
        centred = np.where(rows[:, None], geometry.to_centred(boxes), tracks["box"])
        correct(tracks, centred, np.where(rows, _FLOW_VARIANCE, np.inf))
        tracks["box"] = centred
        self._move(np.flatnonzero(rows), boxes[rows])
        tracks["carried_s"][rows] = self.time_s

    def match(self, found: Detections) -> Bools:
        """Update the tracks that `found` continues, and say which of its boxes continue none."""
        tracks, left = self.tracks, np.ones(len(found), bool)
        if not len(tracks) or not len(found):
            return left
        centred = geometry.to_centred(found.boxes)
        noise = (self._settings.box_noise_share * 3 + 1 / geometry.scales(found.boxes)) ** 2
        distances = mismatch(tracks, centred, noise)
        # The log term makes this a likelihood: a sure track wins a box over a vague one.
        costs = distances + 2 * np.log1p(tracks["position_variance"][:, None] / noise) - found.scores
        costs[distances > _GATE] = 2 * _GATE
        rows, columns = linear_sum_assignment(costs)
        close = distances[rows, columns] <= _GATE
        rows, columns = rows[close], columns[close]
        left[columns] = False

        self._vote(rows, found[columns])
        carried = tracks["carried_s"][rows] == self.time_s
        if carried.any():
            self.redraw(rows[carried], found.boxes[columns[carried]])
        tracks["detected_s"][rows] = self.time_s
        rows, columns = rows[~carried], columns[~carried]
        measured, variances = tracks["box"].copy(), np.full(len(tracks), np.inf)
        measured[rows], variances[rows] = centred[columns], noise[columns] / 4
        correct(tracks, measured, variances)
        self._move(rows, found.boxes[columns])
        return left

    def redraw(self, rows: Ints, boxes: Floats) -> None:
        """Replace carried boxes. Only a shift that opposite edges agree on is motion; the rest is a change of outline."""
        tracks = self.tracks
        errors = boxes - tracks["measured"][rows]
        near, far = errors[:, :2], errors[:, 2:]
        agreed = np.where(near * far > 0, np.minimum(np.abs(near), np.abs(far)), 0)
        missed = np.sign(near) * np.where(agreed > _REDRAW_SHARE * tracks["box"][rows, 2:] + 1, agreed, 0)
        since_s = np.maximum(tracks["detected_s"][rows], tracks["born_s"][rows])
        tracks["catch_up"][rows] = missed
        tracks["caught_up_from_s"][rows] = since_s
        tracks["path"][rows] += missed
        tracks["velocity"][rows] += missed / np.maximum(self.time_s - since_s, 0.3)[:, None]
        tracks["measured"][rows] = boxes
        tracks["box"][rows] = geometry.to_centred(boxes)

    def start(self, found: Detections) -> None:
        """Begin a track for each box that is not a second outline of one just seen."""
        if not len(found):
            return
        current = self.tracks["measured"][self.tracks["seen_s"] == self.time_s]
        found = found[~(geometry.ious(found.boxes, current) > 0.5).any(axis=1)]
        count = len(found)
        tracks = np.zeros(len(self.tracks) + count, _TRACK)
        tracks[: len(self.tracks)] = self.tracks
        new = tracks[len(self.tracks) :]
        new["id"] = np.arange(self._next_id, self._next_id + count)
        new["box"], new["measured"] = geometry.to_centred(found.boxes), found.boxes
        new["position_variance"], new["velocity_variance"] = 0.1**2, _UNKNOWN_SPEED_VARIANCE
        new["born_s"] = new["seen_s"] = self.time_s
        new["carried_s"] = -np.inf
        new["detected_s"] = np.where(found.scores > 0, self.time_s, -np.inf)
        self.tracks, self._next_id = tracks, self._next_id + count
        self._vote(np.arange(len(tracks) - count, len(tracks)), found)

    def report(self, occupied: Floats, after_break: bool = False) -> Sightings:
        tracks = self.tracks
        seen, votes = tracks["seen_s"] == self.time_s, tracks["votes"]
        total = votes.sum(axis=1)
        return Sightings(
            time_s=self.time_s,
            ids=tracks["id"].copy(),
            boxes=np.where(seen[:, None], tracks["measured"], geometry.to_corners(tracks["box"])),
            paths=tracks["path"].copy(),
            seen=seen,
            detected=tracks["detected_s"] == self.time_s,
            kinds=np.where(votes[:, :-1].any(axis=1), votes[:, :-1].argmax(axis=1), Kind.UNKNOWN),
            confidences=total / np.maximum(tracks["detections"], 1),
            catch_ups=tracks["catch_up"].copy(),
            caught_up_from_s=tracks["caught_up_from_s"].copy(),
            occupied=occupied,
            after_break=after_break,
        )

    def _move(self, rows: Ints, boxes: Floats) -> None:
        tracks = self.tracks
        tracks["path"][rows] += geometry.ground_points(boxes - tracks["measured"][rows])
        tracks["measured"][rows] = boxes
        tracks["seen_s"][rows] = self.time_s

    def _vote(self, rows: Ints, found: Detections) -> None:
        self.tracks["votes"][rows, found.kinds] += found.scores
        self.tracks["detections"][rows] += found.scores > 0
