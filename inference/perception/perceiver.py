"""Fuses optical flow, foreground and the detector into tracks."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Detections, Floats, Kind
from inference.detectors import Detector
from inference.perception.attention import SEEN_SCALE_PX, Attention
from inference.perception.flow import Flow
from inference.perception.looks import detect
from inference.perception.pyramid import Pyramid
from inference.perception.view import SteadyView
from inference.perception.upkeep import doubtful, spurious
from inference.settings import Settings
from inference.tracking import Sightings, Tracker
from inference.video import Frame

_MOST_NEW_BLOBS = 12
_KNOWN_CARS = 5


class Perceiver:
    def __init__(self, detector: Detector, size_px: tuple[int, int], settings: Settings) -> None:
        self._detector, self._size_px, self._settings = detector, size_px, settings
        self._attention = Attention(size_px, detector.cost, settings)
        self._tracker, self._flow = Tracker(settings), Flow()
        self._view: SteadyView | None = None
        self._before: Pyramid | None = None

    def see(self, frame: Frame) -> Sightings | None:
        """None for a frame that shows nothing new, or not the road."""
        tracker, time_s, pyramid = self._tracker, frame.time_s, Pyramid(frame.luma)
        if self._repeats(pyramid):
            return None
        view_changed = False
        if self._view is None:
            self._view = SteadyView(pyramid, time_s)
        was_px = self._view.shift_px
        if not self._view.hold(pyramid, time_s):
            if not self._view.lost(time_s):
                return None
            self._view, view_changed = SteadyView(pyramid, time_s), True
            tracker.keep(np.zeros(len(tracker.tracks), bool))
        self._before = pyramid
        after_break = frame.after_jump or time_s - tracker.time_s > self._settings.break_s
        if after_break:
            tracker.keep(tracker.at_rest())
        tracker.shift(self._view.shift_px - was_px)
        tracker.advance(time_s)
        blobs = self._view.blobs(pyramid)
        self._carry(pyramid)
        new = self._match_blobs(blobs)
        self._look(frame, new)
        self._start_blobs(new)
        self._prune()

        tracks = tracker.tracks
        self._flow.remember(pyramid, tracks["id"], tracks["measured"], tracks["path"], tracks["drawn_s"] == time_s)
        self._view.foreground.learn(time_s, geometry.grown(tracks["measured"][tracker.travelled()], 0.2))
        return tracker.report(np.concatenate([blobs, tracks["measured"][tracks["seen_s"] == time_s]]), after_break, view_changed)

    def _repeats(self, pyramid: Pyramid) -> bool:
        """Whether the stream has frozen: vehicles that were moving fast are, pixel for pixel, where they were."""
        tracks = self._tracker.tracks
        fast = (tracks["seen_s"] == self._tracker.time_s) & self._tracker.travelled() & (self._tracker.paces() > 0.7)
        if self._before is None or not fast.any():
            return False
        boxes = tracks["measured"][fast][:3]
        now, before = (levels.patches(boxes, 12, 16).astype(np.int16) for levels in (pyramid, self._before))
        return bool(np.abs(now - before).mean(axis=(1, 2)).max() < 0.7)

    def _carry(self, pyramid: Pyramid) -> None:
        assert self._view is not None
        tracks = self._tracker.tracks
        if len(tracks):
            predicted, doubts = geometry.to_corners(tracks["box"]), np.sqrt(tracks["position_variance"])
            standing = self._tracker.time_s - tracks["moved_s"] > 1
            found, boxes = self._flow.carry(pyramid, tracks["id"], predicted, doubts, standing)
            # Smoke, glare and bare road match at any zoom, so a box may not outgrow what its distance explains.
            plane = self._view.sizes.plane
            excess = plane.sizes_cars(boxes) / plane.sizes_cars(tracks["drawn"])
            boxes = geometry.grown(boxes, (np.clip(excess, 0.7, 1.35) / excess - 1)[:, None] / 2)
            self._tracker.carry(found, boxes)

    def _match_blobs(self, blobs: Floats) -> Floats:
        """Redraw tracks that only the foreground sees. Returns the blobs that no track explains."""
        tracker, tracks = self._tracker, self._tracker.tracks
        if not len(blobs) or not len(tracks):
            return blobs
        boxes = geometry.to_corners(tracks["box"])
        shared = geometry.intersections(boxes, blobs)
        overlap = shared / (geometry.areas(boxes)[:, None] + geometry.areas(blobs) - shared)
        holds = shared > 0.3 * np.minimum(geometry.areas(boxes)[:, None], geometry.areas(blobs))
        own = overlap.argmax(axis=1)
        best, now_s = overlap.max(axis=1), tracker.time_s
        alone = (holds.sum(axis=0)[own] == 1) & (now_s - tracks["detected_s"] > 1.5) & (now_s - tracks["moved_s"] < 1)
        carried = tracks["carried_s"] == now_s
        young = now_s - tracks["born_s"] < 1
        redrawn = alone & carried & (best > np.where(young, 0.25, 0.45)) & (best < 0.8) & (now_s - tracks["drawn_s"] > 0.25)
        if redrawn.any():
            tracker.redraw(np.flatnonzero(redrawn), (blobs[own[redrawn]] + boxes[redrawn]) / 2)
        rescued = alone & ~carried & (best > 0.45)
        if rescued.any():
            tracker.place(np.flatnonzero(rescued), blobs[own[rescued]])
        live = now_s - tracks["seen_s"] < 0.25
        explained = geometry.covered(blobs, geometry.grown(boxes[live], 0.15)).sum(axis=1) > 0.4
        return blobs[~explained]

    def _look(self, frame: Frame, new_blobs: Floats) -> None:
        assert self._view is not None
        tracker, tracks = self._tracker, self._tracker.tracks
        boxes = geometry.to_corners(tracks["box"])
        sizes = self._view.sizes
        wanted = np.concatenate([boxes[doubtful(tracker, sizes.plane, self._size_px)], new_blobs[:0]])
        # A box may be only a part of its vehicle.
        wanted = geometry.grown(wanted, np.maximum(0.4 / sizes.plane.sizes_cars(wanted) - 0.5, 0)[:, None])
        looks = self._attention.plan(frame.time_s, wanted, boxes[tracker.travelled()])
        if not looks:
            return
        found = detect(self._detector, frame, looks)
        cars = found.boxes[(found.kinds == Kind.CAR) & (found.scores > 0.4) & ~geometry.at_edge(found.boxes, self._size_px)]
        sizes.add(cars[:, 3], geometry.scales(cars))
        if len(sizes.cars) >= _KNOWN_CARS:
            found = found[sizes.plane.sizes_cars(found.boxes) < np.where(found.scores > 0.5, 8, 3.5)]
        shown: Bools = np.any([look.shows(boxes, 0) for look in looks], axis=0)
        legible: Bools = np.any([look.shows(boxes, 1.5 * SEEN_SCALE_PX) for look in looks], axis=0)
        left = tracker.match(found)
        tracker.looked_at(shown, legible)
        tracker.start(found[left & (found.scores > self._settings.starting_score)])

    def _start_blobs(self, blobs: Floats) -> None:
        assert self._view is not None
        foreground, tracks = self._view.foreground, self._tracker.tracks
        if not len(blobs):
            return
        sizes = self._view.sizes.plane.sizes_cars(blobs)
        known = len(self._view.sizes.cars) >= _KNOWN_CARS
        blobs = blobs[(sizes > (0.33 if known else 0.15)) & (sizes < (4 if known else 8))]
        sides = blobs[:, 2:] - blobs[:, :2]
        seen = tracks["measured"][tracks["seen_s"] == self._tracker.time_s]
        shared = geometry.intersections(blobs, seen)
        free = (shared.sum(axis=1) < 0.2 * sides.prod(axis=1)) & (shared < 0.5 * geometry.areas(seen)).all(axis=1)
        blobs = blobs[free & (sides.max(axis=1) < 3.5 * sides.min(axis=1)) & (sides < 0.6 * np.array(self._size_px)).all(axis=1)]
        blobs = blobs[np.argsort(-geometry.areas(blobs), kind="stable")[:_MOST_NEW_BLOBS]]
        ghosts = foreground.ghosts(blobs)
        foreground.absorb(blobs[ghosts & (geometry.scales(blobs) < 0.1 * max(self._size_px))])
        blobs = blobs[~ghosts & (foreground.fills(blobs) > 0.4)]
        self._tracker.start(Detections(blobs, np.zeros(len(blobs)), np.full(len(blobs), Kind.UNKNOWN)))

    def _prune(self) -> None:
        assert self._view is not None
        if len(self._tracker.tracks):
            self._tracker.keep(~spurious(self._tracker, self._view.foreground, self._view.sizes.plane, self._size_px))
