"""Stopped vehicles. A stop belongs to a place, so it outlasts track ids and passing traffic."""

from dataclasses import dataclass, replace

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.settings import Settings


@dataclass(slots=True)
class _Spot:
    trigger: Trigger
    clear_s: float = 0.0
    departed: bool = False


class Standstill:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._spots: list[_Spot] = []
        self._still_since: dict[int, float] = {}
        self._subjects = 0
        self._time_s = 0.0

    def triggers(self, traffic: Traffic, queued: Bools, crashed: Bools) -> list[Trigger]:
        sightings = traffic.sightings
        elapsed_s, self._time_s = min(sightings.time_s - self._time_s, 1.0), sightings.time_s
        reference = traffic.reference_speed
        still = traffic.vehicles & traffic.measured & (np.abs(traffic.slow_velocity) < self._settings.slow_pace * reference)
        if not self._spots and not still.any():
            self._still_since = {}
            return []
        claimed = self._follow(traffic, still, elapsed_s)
        for row, score, since_s in self._stopped(traffic, still, still & ~claimed & ~queued, crashed):
            if not any(geometry.ious(spot.trigger.box[None], sightings.boxes[row, None])[0, 0] > 0.3 for spot in self._spots):
                self._subjects += 1
                reading = "has stopped" if traffic.arrived[row] else "is standing"
                if traffic.usual_px_s[row] != 0:
                    beside = traffic.usual.distance[row] > self._settings.lane_reach_scales
                    reading += " beside moving traffic" if beside else " where traffic normally moves"
                trigger = traffic.trigger(Category.STOPPED_VEHICLE, row, score, sightings.time_s - since_s, reading)
                self._spots.append(_Spot(replace(trigger, subject=self._subjects)))
        return [spot.trigger for spot in self._spots]

    def _stopped(self, traffic: Traffic, still: Bools, free: Bools, crashed: Bools) -> list[tuple[int, float, float]]:
        """The rows that have stood long enough, each with its score and the time at which it stopped."""
        settings, sightings, usual = self._settings, traffic.sightings, traffic.usual
        ids, now_s = sightings.ids.tolist(), sightings.time_s
        speeds, reference = np.abs(traffic.slow_velocity), traffic.reference_speed
        halted = still & (speeds < settings.stopped_pace * reference + 0.5 * traffic.slow_error)
        self._still_since = {
            track_id: self._still_since.get(track_id, now_s - traffic.slow_span_s[row])
            for row, track_id in enumerate(ids)
            if halted[row] or (track_id in self._still_since and (still[row] or not traffic.measured[row]))
        }
        if not (free & halted).any():
            return []
        since_s = np.array([self._still_since.get(track_id, now_s) for track_id in ids])
        stood_s = now_s - since_s

        on_open_road = (traffic.usual_px_s != 0) & (np.abs(usual.velocity) > settings.open_road_speed_m_s)
        sure = sightings.confidences > settings.least_confidence
        needed_s = np.select(
            [
                crashed,
                on_open_road & traffic.arrived & traffic.trusted,
                on_open_road & sure,
                on_open_road & (sightings.confidences == 0) & (usual.distance < settings.lane_reach_scales),
                traffic.arrived,
            ],
            [settings.stop_s, settings.stop_s, settings.standing_s, settings.standing_s * 1.5, settings.waiting_s],
            np.inf,
        ) * settings.least(Category.STOPPED_VEHICLE)
        # Far away, ordinary traffic too takes seconds to cross a pixel: wait until it would have shown.
        error = traffic.slow_error * traffic.slow_span_s / np.maximum(stood_s, 0.1)
        improbable = (reference - speeds) / (settings.boundary_z * np.hypot(2 * error, 0.1 * reference) + 1e-9)
        scores = np.minimum(stood_s / needed_s, improbable)
        cut = geometry.at_edge(sightings.boxes, traffic.size_px)
        chosen = free & halted & sightings.seen & (scores > 1) & (~cut | (stood_s > settings.standing_s))
        return [(row, scores[row], since_s[row]) for row in np.flatnonzero(chosen)]

    def _follow(self, traffic: Traffic, still: Bools, elapsed_s: float) -> Bools:
        """Keep each spot on its vehicle, and end it once the place is seen clear. Returns the rows that hold a spot."""
        sightings, claimed = traffic.sightings, np.zeros(len(still), bool)
        if not self._spots:
            return claimed
        places: Floats = np.array([spot.trigger.box for spot in self._spots])
        overlaps = geometry.ious(places, sightings.boxes)
        hidden = (geometry.covered(places, sightings.occupied) > 0.3).any(axis=1)
        crawling = np.abs(traffic.slow_velocity) < 2 * self._settings.slow_pace * traffic.reference_speed
        for spot, overlap, covered in zip(self._spots, overlaps, hidden, strict=True):
            own = sightings.ids == spot.trigger.track_id
            holders = (still & (overlap > 0.3)) | (own & crawling)
            claimed |= holders
            holders &= sightings.seen
            if holders.any():
                row = int(((overlap + own) * holders).argmax())
                track_id, box = int(sightings.ids[row]), sightings.boxes[row]
                spot.trigger = replace(spot.trigger, track_id=track_id, box=box, until_s=sightings.time_s)
                spot.clear_s, spot.departed = 0.0, False
            else:
                spot.departed |= bool((own & ~crawling & sightings.seen).any())
                spot.clear_s += 0 if covered else elapsed_s
        limits_s = {True: self._settings.departed_clear_s, False: self._settings.vanished_clear_s}
        self._spots = [spot for spot in self._spots if spot.clear_s < limits_s[spot.departed]]
        return claimed
