"""Fuses optical flow, foreground and the detector into the tracks of one view."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from inference import boxes as geometry
from inference.detections import Floats, Kind
from inference.perception.attention import SEEN_SCALE_PX, Attention
from inference.perception.blobs import match_blobs, new_vehicles
from inference.perception.flames import Flames
from inference.perception.flow import Flow
from inference.perception.lookout import Lookout
from inference.perception.looks import Look
from inference.perception.lost import LostVehicles
from inference.perception.upkeep import crowded, departed, doubtful, spurious
from inference.perception.view import SteadyView
from inference.scene import CarSizes
from inference.settings import Settings
from inference.tracking import Sightings, Tracker
from inference.video import Frame
from inference.video.pyramid import Pyramid

_FIRST_S, _QUIET_VEHICLES = 10.0, 5
_MOST_UNSURE_SHARE = 0.1  # Of the picture.
_GLANCE_S = 0.15  # Between looks at blobs that no track explains.


class Fusion:
    def __init__(
        self,
        pyramid: Pyramid,
        time_s: float,
        lookout: Lookout,
        attention: Attention,
        ids: Iterator[int],
        settings: Settings,
    ) -> None:
        self._lookout, self._attention, self._settings = lookout, attention, settings
        self._size_px = pyramid[0].shape[1], pyramid[0].shape[0]
        self.view = SteadyView(pyramid, time_s)
        self._sizes = CarSizes(self._size_px)
        self._tracker, self._flow, self._lost = Tracker(settings, ids), Flow(), LostVehicles()
        self._before, self._shift_px = pyramid, self.view.shift_px
        self._frames, self._glanced_s = 0, time_s
        self._blobs: Floats = np.zeros((0, 4))
        self._unread = 0  # Frames since the foreground was last read.
        self._flames: Flames | None = None
        attention.forget()

    def repeats(self, pyramid: Pyramid) -> bool:
        """Whether the stream has frozen: vehicles that were moving fast are, pixel for pixel, where they were."""
        tracker, level = self._tracker, pyramid.level_within(40_000)
        if np.count_nonzero(cv2.absdiff(pyramid[level], self._before[level]) > 12) > 0.001 * pyramid[level].size:
            return False
        fast = (tracker.tracks["seen_s"] == tracker.time_s) & tracker.tracks["drove"] & (tracker.paces() > 0.7)
        if not fast.any():
            return False
        boxes = tracker.tracks["measured"][fast][:3]
        now, before = (levels.patches(boxes, 12, 16).astype(np.int16) for levels in (pyramid, self._before))
        return bool(np.abs(now - before).mean(axis=(1, 2)).max() < 0.7)

    def see(self, frame: Frame, coming: Sequence[Frame]) -> Sightings:
        tracker, time_s, pyramid, foreground = self._tracker, frame.time_s, frame.pyramid, self.view.foreground
        after_break = frame.after_jump or time_s - tracker.time_s > self._settings.break_s
        if after_break:
            tracker.resume(time_s)
        tracker.shift(self.view.shift_px - self._shift_px)
        self._before, self._shift_px = pyramid, self.view.shift_px
        tracker.advance(time_s)

        # In a crowd most blobs hold several vehicles and tell little, so every second frame will do.
        self._unread += 1
        reading = self._unread > 1 or not crowded(tracker)
        if reading:
            self._blobs = self.view.blobs(pyramid, self._sizes.plane)
        self._carry(pyramid)
        unexplained = match_blobs(tracker, self._blobs, self._sizes.plane) if reading else self._blobs[:0]
        self._look(frame, coming, unexplained)
        if len(unexplained):
            tracker.start(new_vehicles(tracker, unexplained, foreground, self._sizes))
            self._lost.bequeath(tracker, self._sizes.plane)
        if len(tracker.tracks):
            unwanted = departed(tracker, self._size_px)
            if reading:
                unwanted |= spurious(tracker, foreground, self._sizes.plane, self._unread)
            tracker.keep(~unwanted)
            self._lost.watch(tracker)
            self._learn_sizes()

        tracks = tracker.tracks
        self._flow.remember(pyramid, tracks["id"], tracks["measured"], tracks["path"], tracks["drawn_s"] == time_s)
        if reading:
            foreground.learn(time_s, geometry.grown(tracks["measured"][tracks["travelled"]], 0.2))
            self._unread = 0
        occupied = np.concatenate([self._blobs, tracks["measured"][tracks["seen_s"] == time_s]])
        sightings = tracker.report(occupied, after_break)
        self._flames = self._flames or Flames(frame)
        return sightings if (flames := self._flames.find(frame)) is None else replace(sightings, flames=flames)

    def _carry(self, pyramid: Pyramid) -> None:
        tracks, plane = self._tracker.tracks, self._sizes.plane
        if not len(tracks):
            return
        predicted, doubts = geometry.to_corners(tracks["box"]), np.sqrt(tracks["position_variance"])
        standing = self._tracker.time_s - tracks["moved_s"] > 1
        found, boxes = self._flow.carry(pyramid, tracks["id"], predicted, doubts, standing)
        # Smoke, glare and bare road match at any zoom, so a box may not outgrow what its distance explains.
        excess, most = plane.sizes_cars(boxes) / plane.sizes_cars(tracks["drawn"]), 1.35 if self._sizes.known else 3
        self._tracker.carry(found, geometry.grown(boxes, (np.clip(excess, 1 / most, most) / excess - 1)[:, None] / 2))

    def _look(self, frame: Frame, coming: Sequence[Frame], unexplained: Floats) -> None:
        tracker, plane = self._tracker, self._sizes.plane
        boxes = geometry.to_corners(tracker.tracks["box"])
        wanted = boxes[doubtful(tracker, plane, self._size_px)]
        if len(unexplained) and not crowded(tracker) and frame.time_s - self._glanced_s > _GLANCE_S:
            large = (plane.sizes_cars(unexplained) > 0.8) & (geometry.scales(unexplained) > 1.5 * SEEN_SCALE_PX)
            large &= ~geometry.at_edge(unexplained, self._size_px)
            if large.any():
                wanted, self._glanced_s = np.concatenate([wanted, unexplained[large][:1]]), frame.time_s
        if len(wanted):
            # A box may be only a part of its vehicle.
            wanted = geometry.grown(wanted, np.maximum(0.4 / plane.sizes_cars(wanted) - 0.5, 0)[:, None])
        known = tracker.tracks["detections"] > 0
        quiet = (
            self.view.age_s > _FIRST_S and int(known.sum()) < _QUIET_VEHICLES and all(tracker.tracks["drove"][known])
        )
        looks = self._attention.plan(frame.time_s, wanted, boxes[tracker.tracks["travelled"]], quiet)
        if looks:
            self._consult(frame, looks, boxes)
        if due := next((later for later in coming if self._attention.whole_due(later.time_s, quiet)), None):
            self._lookout.foresee(frame, due, self._attention.whole)

    def _consult(self, frame: Frame, looks: Sequence[Look], boxes: Floats) -> None:
        tracker, plane = self._tracker, self._sizes.plane
        found = self._lookout.detect(frame, looks)
        # A detector sometimes takes the road itself for a vehicle, and that box would hide every blob inside it.
        sure = found.scores > 0.5
        fitting = sure | (geometry.areas(found.boxes) < _MOST_UNSURE_SHARE * frame.luma.size)
        if self._sizes.known:
            fitting &= plane.sizes_cars(found.boxes) < np.where(sure, 8, 3.5)
        found = found[fitting]
        left = tracker.match(found)
        shown, legible = (
            np.array([look.shows(boxes, px) for look in looks]).max(axis=0) for px in (0, 1.5 * SEEN_SCALE_PX)
        )
        tracker.looked_at(shown, legible)
        tracker.start(found[left & (found.scores > self._settings.starting_score)])

    def _learn_sizes(self) -> None:
        """From cars just detected and, until there are enough of those, from any vehicle that flow carries."""
        tracker, tracks = self._tracker, self._tracker.tracks
        cars = (tracks["detected_s"] == tracker.time_s) & (tracks["votes"][:, Kind.CAR] > 0.4 * tracks["detections"])
        self._frames += 1
        if self._sizes.few and self._frames % 3 == 0:
            driving = tracks["drove"] & (tracks["moved_s"] == tracker.time_s)
            cars |= driving & ((tracks["kind"] >= Kind.CAR) | (tracks["kind"] == Kind.UNKNOWN))
        if cars.any():
            boxes = tracks["measured"][cars]
            boxes = boxes[~geometry.at_edge(boxes, self._size_px)]
            self._sizes.add(boxes[:, 3], geometry.scales(boxes))
