"""What is kept of the traffic for people to read: why an event fired, and how much drove by."""

from collections import deque

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Ints, Vectors
from inference.kinematics.traffic import Traffic
from inference.records import Reading, Tally
from inference.settings import Settings

_KEPT_S = 18.0
_LATEST_VEHICLES = 12
_LOST_SOONER = 2.0
_LOST_LARGE_SHARE, _LOST_LARGE_PX = 0.08, 36


class Journal:
    def __init__(self, settings: Settings, size_px: tuple[int, int]) -> None:
        self._settings = settings
        self._lost_large_px = max(_LOST_LARGE_SHARE * size_px[1], _LOST_LARGE_PX)
        self._steps: deque[tuple[float, Ints, Bools, Vectors, Vectors, Floats, Floats]]
        self._steps = deque(maxlen=round(_KEPT_S / settings.step_s))
        self._driving: dict[int, tuple[float, bool]] = {}  # The smallest car scale reached, and whether at the border.
        self._reaches_px: deque[float] = deque(maxlen=_LATEST_VEHICLES)
        self._vehicles, self._paces, self._pace_sum = 0, 0, 0.0

    def record(self, traffic: Traffic) -> None:
        sightings, usual = traffic.sightings, traffic.usual
        known = traffic.measured & (traffic.usual_px_s != 0)
        self._steps.append(
            (
                sightings.time_s,
                sightings.ids,
                known,
                traffic.velocity,
                usual.velocity,
                usual.pace_spread,
                usual.heading_spread,
            )
        )
        driving = {}
        columns = (
            sightings.ids,
            traffic.arrived & traffic.vehicles,
            traffic.car_scales_px,
            traffic.moves.whole[:, -1],
            sightings.seen,
        )
        for row, (track_id, arrived, scale_px, whole, seen) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        ):
            if track_id in self._driving:
                driving[track_id] = min(self._driving[track_id], (scale_px, not whole) if seen else (np.inf, False))
            elif arrived:
                # An approaching vehicle was furthest away when it was first seen.
                first = traffic.moves.valid[row].argmax()
                first_px = traffic.plane.scale_px(traffic.moves.points[row, first : first + 1])[0]
                driving[track_id] = (float(first_px), not traffic.moves.whole[row, first])
                self._vehicles += 1
                if known[row]:
                    self._paces += 1
                    self._pace_sum += abs(traffic.velocity[row]) / (abs(usual.velocity[row]) + 1e-9)
        self._reaches_px.extend(px for i, (px, cut) in self._driving.items() if i not in driving and not cut)
        self._driving = driving

    def far_field_hidden(self, usual_reach_px: float) -> bool:
        """Whether vehicles now vanish much nearer than they used to, or while still large, as in fog or glare."""
        if len(self._reaches_px) < _LATEST_VEHICLES:
            return False
        return sorted(self._reaches_px)[1] > min(_LOST_SOONER * usual_reach_px, self._lost_large_px)

    def forget_reach(self) -> None:
        self._reaches_px.clear()
        self._driving = {}

    def tally(self) -> Tally:
        """Since the last call."""
        tally = Tally(self._vehicles, float(self._pace_sum / self._paces) if self._paces else None)
        self._vehicles, self._paces, self._pace_sum = 0, 0, 0.0
        return tally

    def readings(self, track_id: int, scores: dict[float, float]) -> tuple[Reading, ...]:
        readings, z = [], self._settings.boundary_z
        for time_s, ids, known, velocities, usual, pace_spreads, heading_spreads in self._steps:
            for row in np.flatnonzero((ids == track_id) & known):
                local, speed = velocities[row] * geometry.unit(usual[row]).conjugate(), abs(usual[row]) + 1e-9
                values = local.real / speed, z * pace_spreads[row], local.imag, z * heading_spreads[row] * speed
                pace, pace_band, sideways, sideways_band = map(float, values)
                readings.append(Reading(time_s, pace, pace_band, sideways, sideways_band, scores.get(time_s)))
        return tuple(readings)
