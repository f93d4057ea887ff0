"""When a vehicle has stopped."""

from collections import deque

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Kind
from inference.kinematics.history import History
from inference.kinematics.spots import Spots
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.settings import Settings

_LONGEST_WINDOW_S = 15.0
_CRAWLS = np.array([range(-4, 0), range(-7, -3)])  # Runs of moves.


class Standstill:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._spots = Spots(settings)
        self._slow_since: dict[int, float] = {}
        self._slowing: deque[tuple[float, complex]] = deque(maxlen=1000)

    def triggers(
        self, traffic: Traffic, history: History, queued: Bools, waiting: Bools, crashed: Bools
    ) -> list[Trigger]:
        settings, sightings = self._settings, traffic.sightings
        ids, now_s = sightings.ids.tolist(), sightings.time_s
        speeds, limits = np.abs(traffic.slow_velocity), settings.slow_pace * traffic.reference_speed
        slow = traffic.vehicles & traffic.measured & (speeds < limits)
        self._note_slowing(traffic)
        if not slow.any() and not self._spots and not self._slow_since:
            return []
        across = self._across(traffic)
        stranded = crashed | across
        # Time in a queue does not count: what alerts is a vehicle that stays when the queue has gone.
        unsure = ~traffic.measured | (speeds < limits + 2 * traffic.slow_error)
        self._slow_since = {
            track_id: self._slow_since.get(track_id, now_s - traffic.slow_span_s[row])
            for row, track_id in enumerate(ids)
            if slow[row] or (unsure[row] and track_id in self._slow_since)
        }
        self._slow_since.update(dict.fromkeys(sightings.ids[slow & queued & ~stranded].tolist(), now_s))
        reported = self._spots.follow(traffic, slow)
        # Nor does the time of a stop that has been reported count towards another.
        self._slow_since.update(dict.fromkeys(sightings.ids[slow & reported].tolist(), now_s))
        free = slow & sightings.seen & ~reported
        if free.any():
            needed_s = self._needed_s(traffic, crashed, across, self._slowed(traffic))
            needed_s[waiting & ~stranded] = np.maximum(needed_s, settings.faint_standing_s)[waiting & ~stranded]
            for row in np.flatnonzero(free & (needed_s < np.inf)).tolist():
                score = (now_s - self._slow_since[ids[row]]) / needed_s[row]
                window_s = min(needed_s[row], _LONGEST_WINDOW_S)
                if score > 1 and self._stood(traffic, row, window_s, *history.path(ids[row], now_s - window_s)):
                    trigger = traffic.trigger(
                        Category.STOPPED_VEHICLE, row, score, needed_s[row], self._reading(traffic, row, across[row])
                    )
                    self._spots.add(trigger, traffic.view, sightings.confidences[row] < settings.starting_score)
        return self._spots.triggers()

    def _across(self, traffic: Traffic) -> Bools:
        """Cars that show their side where the road runs into the picture. No queue explains that."""
        sightings, settings = traffic.sightings, self._settings
        sides = sightings.boxes[:, 2:] - sightings.boxes[:, :2]
        return (
            (sides[:, 0] > settings.across_aspect * sides[:, 1])
            & (sides[:, 0] > np.maximum(1.5 * traffic.car_scales_px, settings.legible_px))
            & (np.abs(traffic.usual_px_s.imag) > 2 * np.abs(traffic.usual_px_s.real))
            & (sightings.kinds == Kind.CAR)
            & (sightings.confidences > settings.wreck_score)
            & traffic.moves.whole[:, -1]
        )

    def _note_slowing(self, traffic: Traffic) -> None:
        """A vehicle comes to rest by way of a crawl. A box that slips off onto a shadow stops at once."""
        # Also a second earlier, since one that was first seen crawling counts as arrived only when nearly at rest.
        runs = traffic.moves.velocities[:, _CRAWLS]
        speeds, reference = np.abs(runs), traffic.reference_speed[:, None, None]
        crawls = ((speeds > 0.08 * reference) & (speeds < 0.5 * reference)).all(axis=2) & traffic.arrived[:, None]
        if crawls.any():
            along = (runs.sum(axis=2) * geometry.unit(traffic.usual.velocity).conj()[:, None]).real
            crawling = (crawls & (along > 0.75 * speeds.sum(axis=2))).any(axis=1)
            crawling &= traffic.usual.distance < self._settings.shoulder_reach_scales
            self._slowing.extend((traffic.sightings.time_s, point) for point in traffic.points[crawling].tolist())

    def _slowed(self, traffic: Traffic) -> Bools:
        """Whether a vehicle crawled up to each place shortly before what is there came to rest."""
        times_s, points = np.array(self._slowing).reshape(-1, 2).T
        since_s = np.array([self._slow_since.get(track_id, np.inf) for track_id in traffic.sightings.ids.tolist()])
        soon = np.abs(since_s[:, None] - times_s.real) < self._settings.slowing_s
        return (soon & (np.abs(traffic.points[:, None] - points) < 1.5 * traffic.car_scales_px[:, None])).any(axis=1)

    def _needed_s(self, traffic: Traffic, crashed: Bools, across: Bools, slowed: Bools) -> Floats:
        """How long each vehicle must stand. The less is known of it and its place, the longer."""
        settings, sightings, usual = self._settings, traffic.sightings, traffic.usual
        on_open_road = (traffic.usual_px_s != 0) & (np.abs(usual.velocity) > settings.open_road_speed_m_s)
        scales_px = geometry.scales(sightings.boxes)
        on_open_road &= traffic.on_ground
        inside = ~geometry.at_edge(sightings.boxes, traffic.size_px)
        vouched = traffic.vouched
        came = on_open_road & inside & traffic.trusted
        well_known = usual.vehicles >= settings.well_known_examples
        reach = np.where(well_known, settings.shoulder_reach_scales, settings.parked_reach_scales)
        was_there = on_open_road & vouched & (usual.distance < reach)
        small = traffic.car_scales_px < settings.legible_px
        needed_s = np.select(
            [
                crashed & vouched,
                came & (traffic.arrived | slowed) & vouched,
                came & small & slowed,
                was_there & inside & ((sightings.confidences > settings.least_confidence) | across),
                came & slowed,
                was_there
                & (sightings.confidences > settings.starting_score)
                & ((scales_px < settings.faint_px) | ~inside),
                traffic.arrived & vouched,
            ],
            [
                settings.stop_s / 2,
                settings.stop_s,
                *[settings.standing_s] * 2,
                *[settings.faint_standing_s] * 2,
                settings.waiting_s,
            ],
            np.inf,
        )
        # Far away, ordinary traffic too takes seconds to cross a pixel: wait until it would have shown.
        error_px = np.sqrt(2) * settings.boundary_z * traffic.jitter_px[:, -1]
        slowest_px_s = np.abs(traffic.usual_px_s) * np.clip(1.25 - 1.5 * usual.pace_spread, 0.35, 1)
        resolved_s = error_px / np.maximum(settings.resolved_pace * slowest_px_s, 1e-9)
        resolved_s[crashed | (traffic.usual_px_s == 0)] = 0
        return np.maximum(needed_s, resolved_s) * settings.least(Category.STOPPED_VEHICLE)

    def _stood(
        self, traffic: Traffic, row: int, window_s: float, times_s: Floats, seen: Bools, path_px: Floats
    ) -> bool:
        """Whether it was seen all through the window, and in one place. Medians shrug off a passing truck."""
        thirds = np.minimum((traffic.sightings.time_s - times_s) * (3 / window_s), 2).astype(int)
        # A freeze leaves a third with no frames at all.
        if seen.mean() < 0.6 or np.bincount(thirds[seen], minlength=3).min() < max(len(thirds) / 9, window_s):
            return False
        places = geometry.as_vectors(
            np.array([np.median(path_px[seen & (thirds == third)], axis=0) for third in range(3)])
        )
        moves_px = places - np.roll(places, 1)
        moves_m = traffic.plane.rectify(np.full(3, traffic.points[row]), moves_px)
        # Far away, a road that crosses the view is slow in metres beside one that runs into the distance.
        across_m = (moves_m * geometry.unit(traffic.usual.velocity[row]).conjugate()).imag * (
            traffic.usual_px_s[row] != 0
        )
        along = np.abs(moves_m).max() < self._settings.stopped_pace * traffic.reference_speed[row] * window_s * 2 / 3
        return bool(along and np.abs(across_m).max() < self._settings.drift_m)

    def _reading(self, traffic: Traffic, row: int, across: bool) -> str:
        reading = "has stopped" if traffic.arrived[row] else "is standing"
        if traffic.usual_px_s[row] == 0:
            return reading
        if across:
            return reading + " across the road"
        beside = traffic.usual.distance[row] > self._settings.lane_reach_scales
        return reading + (" beside moving traffic" if beside else " where traffic normally moves")
