"""Gives boxes identities through time."""

from collections.abc import Iterator
from itertools import count, islice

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
        ("drawn", float, 4),  # The last box that came from the detector or the foreground.
        ("drawn_s", float),
        ("looked_s", float),  # When the detector last looked here,
        ("missed_s", float),  # and last missed a box that was large enough for it.
        ("doubt", float),  # Grows with each frame in which neither detector nor foreground shows anything here.
        ("moved_s", float),
        ("moved_from", float, 2),
        ("jolted_s", float),  # When flow last found the box far from its prediction.
        ("conflict_s", float),  # When it was last about to cross another's path.
        ("drove", bool),  # Whether it was itself seen to come from elsewhere,
        ("travelled", bool),  # or else took over from a track that was.
        ("detections", float),
        ("misses", float),
        ("votes", float, max(Kind) + 2),  # Summed scores for each kind; the last is `UNKNOWN`.
        ("kind", np.int64),  # The one with the most votes.
    ]
)
_GATE = 16.0
_FLOW_VARIANCE = 0.02**2
_UNKNOWN_SPEED_VARIANCE = 5.0**2
# A detector's box is this far from a well-carried one, as a share of its size, by noise alone.
_REDRAW_SHARE = 0.08
_RESHAPED_SHARE = 0.09
_JOLT_SIZES = 0.08


class Tracker:
    """For each frame: `advance`, then `carry` what flow found, `match` boxes, `start` the rest, and `report`."""

    def __init__(self, settings: Settings, ids: Iterator[int] | None = None) -> None:
        self._settings, self._ids = settings, ids or count(1)
        self.tracks = np.zeros(0, _TRACK)
        self.time_s = 0.0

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

    def resume(self, time_s: float) -> None:
        """After a break, which may have lasted or not, only what stood still can be followed on."""
        self.keep(self.at_rest())
        tracks = self.tracks
        tracks["velocity"] = tracks["growth"] = tracks["covariance"] = tracks["velocity_variance"] = 0
        tracks["seen_s"] += time_s - self.time_s - 0.1
        self.time_s = time_s - 0.1

    def at_rest(self) -> Bools:
        return (np.abs(self.tracks["velocity"]) < 0.35 * self.tracks["box"][:, 2:]).all(axis=1)

    def paces(self) -> Floats:
        """Speeds in box sizes a second."""
        return geometry.lengths(self.tracks["velocity"] / self.tracks["box"][:, 2:])

    def kinds(self) -> Ints:
        return self.tracks["kind"].copy()

    def keep(self, rows: Bools) -> None:
        if not rows.all():
            self.tracks = self.tracks.compress(rows)

    def shift(self, offset_px: Floats) -> None:
        """The camera moved by this much, which is no motion of any vehicle."""
        if offset_px.any():
            self.tracks["box"][:, :2] += offset_px
            self.tracks["measured"] += offset_px[[0, 1, 0, 1]]

    def carry(self, rows: Bools, boxes: Floats) -> None:
        """Move the chosen tracks to where optical flow found them. `boxes` has a row for every track."""
        tracks = self.tracks
        centred = np.where(rows[:, None], geometry.to_centred(boxes), tracks["box"])
        surprise = geometry.lengths((centred[:, :2] - tracks["box"][:, :2]) / centred[:, 2:])
        tracks["jolted_s"][(surprise > _JOLT_SIZES + 0.04 * self.paces()) & (tracks["position_variance"] < 0.1)] = (
            self.time_s
        )
        correct(tracks, centred, np.where(rows, _FLOW_VARIANCE, np.inf))
        tracks["box"] = centred
        self._move(np.flatnonzero(rows), boxes[rows])
        tracks["carried_s"][rows] = self.time_s
        sizes = tracks["box"][:, 2:]
        moved = (np.abs(tracks["path"] - tracks["moved_from"]) > 0.1 * sizes + 0.5).any(axis=1)
        tracks["moved_s"][moved], tracks["moved_from"][moved] = self.time_s, tracks["path"][moved]
        tracks["drove"] |= (np.abs(tracks["path"]) > 0.6 * sizes + 2).any(axis=1) & (
            self.time_s - tracks["born_s"] > 0.25
        )
        tracks["travelled"] |= tracks["drove"]

    def match(self, found: Detections) -> Bools:
        """Update the tracks that `found` continues, and say which of its boxes continue none."""
        tracks, left = self.tracks, np.ones(len(found), bool)
        if not len(tracks) or not len(found):
            return left
        noise = self._noise(found.boxes)
        distances = mismatch(tracks, geometry.to_centred(found.boxes), noise)
        carried = tracks["carried_s"] == self.time_s
        if carried.any():
            # Flow keeps a box on its vehicle, but not its outline, and a blob's outline was never the vehicle's.
            overlap = geometry.ious(tracks["measured"][carried], found.boxes)
            distances[carried] = np.minimum(distances[carried], _GATE * (1 - overlap) / 0.75)
        # The log term makes this a likelihood: a sure track wins a box over a vague one.
        costs = distances + 2 * np.log1p(tracks["position_variance"][:, None] / noise) - found.scores
        costs[distances > _GATE] = 2 * _GATE
        rows, columns = linear_sum_assignment(costs)
        close = distances[rows, columns] <= _GATE
        rows, columns = rows[close], columns[close]
        left[columns] = False

        self._vote(rows, found.kinds[columns], found.scores[columns])
        tracks["detected_s"][rows] = self.time_s
        seen = tracks["seen_s"][rows] == self.time_s
        if seen.any():
            self.redraw(rows[seen], found.boxes[columns[seen]])
            rows, columns = rows[~seen], columns[~seen]
        if len(rows):
            self.place(rows, found.boxes[columns])
        return left

    def place(self, rows: Ints, boxes: Floats) -> None:
        """Move tracks that flow did not carry to boxes found afresh."""
        tracks = self.tracks
        measured, variances = tracks["box"].copy(), np.full(len(tracks), np.inf)
        measured[rows], variances[rows] = geometry.to_centred(boxes), self._noise(boxes) / 4
        self._discount_reshaping(rows, boxes)
        correct(tracks, measured, variances)
        self._move(rows, boxes)
        tracks["drawn"][rows], tracks["drawn_s"][rows] = boxes, self.time_s

    def looked_at(self, shown: Bools, legible: Bools) -> None:
        """After `match`: the detector was shown these tracks, and the `legible` ones were large enough for it."""
        missed = legible & (self.tracks["detected_s"] < self.time_s)
        self.tracks["looked_s"][shown] = self.tracks["missed_s"][missed] = self.time_s
        self.tracks["misses"] += missed & (self.tracks["seen_s"] == self.time_s)

    def redraw(self, rows: Ints, boxes: Floats) -> None:
        """Replace carried boxes. Only a shift that opposite edges agree on is motion; the rest is a new outline."""
        tracks = self.tracks
        errors = boxes - tracks["measured"][rows]
        near, far = errors[:, :2], errors[:, 2:]
        agreed = np.where(near * far > 0, np.minimum(np.abs(near), np.abs(far)), 0)
        missed = np.sign(near) * np.where(agreed > _REDRAW_SHARE * tracks["box"][rows, 2:] + 1, agreed, 0)
        # A box of quite another size has taken in a neighbour, or let one go.
        missed *= (np.abs(np.log(geometry.scales(boxes) / geometry.scales(tracks["measured"][rows]))) < 0.25)[:, None]
        since_s = tracks["drawn_s"][rows]
        tracks["catch_up"][rows] = missed
        tracks["caught_up_from_s"][rows] = since_s
        tracks["path"][rows] += missed
        tracks["velocity"][rows] += missed / np.maximum(self.time_s - since_s, 0.3)[:, None]
        tracks["measured"][rows], tracks["box"][rows] = boxes, geometry.to_centred(boxes)
        tracks["drawn"][rows], tracks["drawn_s"][rows] = boxes, self.time_s

    def start(self, found: Detections) -> None:
        """Begin a track for each box that is not a second outline of one just seen."""
        if not len(found):
            return
        current = self.tracks["measured"][self.tracks["seen_s"] == self.time_s]
        found = found[geometry.ious(found.boxes, current).max(axis=1, initial=0) <= 0.5]
        tracks = np.zeros(len(self.tracks) + len(found), _TRACK)
        tracks[: len(self.tracks)] = self.tracks
        new = tracks[len(self.tracks) :]
        new["id"] = list(islice(self._ids, len(found)))
        new["box"], new["measured"], new["drawn"] = geometry.to_centred(found.boxes), found.boxes, found.boxes
        new["position_variance"], new["velocity_variance"] = 0.1**2, _UNKNOWN_SPEED_VARIANCE
        new["born_s"] = new["seen_s"] = new["drawn_s"] = new["moved_s"] = self.time_s
        new["carried_s"] = new["missed_s"] = new["jolted_s"] = new["conflict_s"] = -np.inf
        new["looked_s"] = new["detected_s"] = np.where(found.scores > 0, self.time_s, -np.inf)
        new["kind"] = Kind.UNKNOWN
        self.tracks = tracks
        self._vote(np.arange(len(tracks) - len(found), len(tracks)), found.kinds, found.scores)

    def report(self, occupied: Floats, after_break: bool) -> Sightings:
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
            kinds=self.kinds(),
            confidences=total / np.maximum(tracks["detections"] + tracks["misses"] / 2, 1),
            catch_ups=tracks["catch_up"].copy(),
            caught_up_from_s=tracks["caught_up_from_s"].copy(),
            occupied=occupied,
            after_break=after_break,
        )

    def _noise(self, boxes: Floats) -> Floats:
        return (self._settings.box_noise_share * 3 + 1 / geometry.scales(boxes)) ** 2

    def _discount_reshaping(self, rows: Ints, boxes: Floats) -> None:
        """When a box takes in a neighbour, or loses a part, only its steadier edge tells how the vehicle moved."""
        tracks = self.tracks.take(rows)
        moves, sides = boxes - tracks["measured"], tracks["box"][:, 2:]
        elapsed_s = self.time_s - tracks["seen_s"][:, None]
        growths = tracks["growth"][:, None] * elapsed_s * sides
        reshaped = np.abs(moves[:, 2:] - moves[:, :2] - growths) > _RESHAPED_SHARE * sides + 1.5
        if reshaped.any():
            by_near, by_far = moves[:, :2] + growths / 2, moves[:, 2:] - growths / 2
            expected = tracks["velocity"] * elapsed_s
            steadier = np.where(np.abs(by_near - expected) < np.abs(by_far - expected), by_near, by_far)
            self.tracks["path"][rows] += reshaped * (steadier + growths * (0, 0.5) - geometry.ground_points(moves))

    def _move(self, rows: Ints, boxes: Floats) -> None:
        tracks = self.tracks
        tracks["path"][rows] += geometry.ground_points(boxes - tracks["measured"][rows])
        tracks["measured"][rows] = boxes
        tracks["seen_s"][rows] = self.time_s

    def _vote(self, rows: Ints, kinds: Ints, scores: Floats) -> None:
        """A blob has no score, so it counts for nothing."""
        tracks, votes = self.tracks, self.tracks["votes"]
        votes[rows, kinds] += scores
        tracks["detections"][rows] += scores > 0
        named = rows[kinds >= 0]
        tracks["kind"][named] = votes[named, :-1].argmax(axis=1)
