"""Collisions: a change of velocity that no driver makes, together with something to have hit.

A jump in velocity alone is far more often a slip of the tracker. So it counts only just after contact with a vehicle
on a crossing course, or when it is violent and leaves the vehicle all but standing.
"""

from dataclasses import dataclass, replace

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Kind
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.scene.ground import CAR_SCALE_M
from inference.settings import Settings

_BEFORE, _AFTER = slice(-7, -5), slice(-2, None)
_AT_SPEED, _AT_REST = slice(-10, -8), slice(-4, None)
_CONTACT_S = 2.5
_CROSSING_SINE = 0.55


@dataclass(frozen=True, slots=True)
class _Contact:
    since_s: float
    time_s: float
    partner: int
    noun: str
    crossing: bool


class Impacts:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._contacts: dict[int, _Contact] = {}
        self._wrecks: list[Trigger] = []

    def assess(self, traffic: Traffic) -> tuple[Bools, list[Trigger]]:
        """Which vehicles were in a collision lately, and a trigger for each that is in one now."""
        settings, sightings, now_s = self._settings, traffic.sightings, traffic.sightings.time_s
        self._note_contacts(traffic)
        triggers = self._deflected(traffic) + self._halted(traffic)
        self._wrecks = [wreck for wreck in self._wrecks if now_s - wreck.until_s < settings.wreck_s] + triggers
        involved = [track_id for wreck in self._wrecks for track_id in (wreck.track_id, *wreck.partners)]
        return np.isin(sightings.ids, involved) if involved else np.zeros(len(sightings.ids), bool), triggers

    def _followed(self, traffic: Traffic, steps: int) -> Bools:
        """Whether the detector has seen the whole vehicle since the jolt, so that the box is still on one."""
        sightings = traffic.sightings
        return (
            traffic.vehicles
            & (traffic.steps.detections[:, -steps:].sum(axis=1) >= 2)
            & (sightings.confidences > self._settings.starting_score)
            & (traffic.sizes_cars > 0.5)
            & (traffic.car_scales_px > self._settings.faint_px)
        )

    def _deflected(self, traffic: Traffic) -> list[Trigger]:
        """Vehicles that were stopped or thrown aside just after another crossed their path."""
        triggers, least = [], self._settings.least(Category.COLLISION)
        for track_id, contact in self._contacts.items():
            rows = np.flatnonzero(traffic.sightings.ids == track_id).tolist() if contact.crossing else []
            for row in rows:
                before, after, change = self._jolt(traffic, row, self._before(traffic, row, contact), _AFTER)
                cornering = 0.7 * abs(before) < abs(after) < 1.4 * abs(before) and change < 2 * least
                score = change / max(least, self._settings.impact_share * max(abs(before), abs(after)))
                if score > 1 and not cornering and self._followed(traffic, 3)[row]:
                    reading = f"was stopped or thrown aside as a {contact.noun} crossed its path"
                    triggers.append(
                        replace(
                            traffic.trigger(Category.COLLISION, row, score, 1.5, reading), partners=(contact.partner,)
                        )
                    )
        return triggers

    def _before(self, traffic: Traffic, row: int, contact: _Contact) -> slice:
        """The moves that show how a vehicle drove before. Of one that came into view late, those up to the contact."""
        valid = traffic.moves.valid[row]
        first = int(valid.argmax()) - len(valid)
        touched = -round((traffic.sightings.time_s - contact.since_s) / self._settings.step_s)
        late = _BEFORE.start < first < touched < _AFTER.start and traffic.car_scales_px[row] > self._settings.legible_px
        return slice(first, min(first + 2, touched)) if late else _BEFORE

    def _halted(self, traffic: Traffic) -> list[Trigger]:
        """Vehicles that lost all their speed faster than brakes allow, and have stood since."""
        settings, speeds = self._settings, np.abs(traffic.moves.velocities)
        least = settings.halt_factor * settings.least(Category.COLLISION)
        halted = speeds[:, _AT_SPEED].min(axis=1) - speeds[:, _AT_REST].max(axis=1) > least
        if not halted.any():
            return []
        # An emergency stop takes as little time in all, but is spread evenly over it.
        velocities = traffic.moves.velocities[:, _AT_SPEED.start :]
        halted &= np.abs(velocities[:, 2:] - velocities[:, :-2]).max(axis=1) > least
        # A box that slides off its vehicle stalls with one edge only, while its middle travels on.
        centres = geometry.as_vectors(geometry.to_centred(traffic.steps.boxes[:, _AT_REST]))
        paths = traffic.steps.paths[:, _AT_REST]
        slips_px = np.abs((centres[:, -1] - centres[:, 0]) - (paths[:, -1] - paths[:, 0]))
        halted &= slips_px < 0.25 * traffic.moves.scales_px[:, -1]
        halted &= self._followed(traffic, 7) & (traffic.car_scales_px > settings.legible_px)
        halted &= traffic.vouched
        # Two vehicles that collide slide on together.
        pushing = np.isin(traffic.sightings.ids, list(self._contacts)) * 0.3 * speeds[:, _AT_SPEED].min(axis=1)
        halted &= speeds[:, _AT_REST].max(axis=1) < np.maximum(2.5 * settings.walking_speed_m_s, pushing)
        triggers = []
        for row in np.flatnonzero(halted).tolist():
            if (score := self._jolt(traffic, row, _AT_SPEED, _AT_REST)[2] / least) > 1:
                contact = self._contacts.get(int(traffic.sightings.ids[row]))
                reading = "was stopped short from speed" + (
                    f" against a {contact.noun}" if contact else ", as against a barrier"
                )
                trigger = traffic.trigger(Category.COLLISION, row, score, 2.4, reading)
                triggers.append(replace(trigger, partners=(contact.partner,)) if contact else trigger)
        return triggers

    def _one_way(self, traffic: Traffic) -> Bools:
        usual, settings = traffic.usual, self._settings
        return (
            (traffic.usual_px_s != 0)
            & (usual.vehicles >= settings.well_known_examples)
            & (usual.share > settings.one_way_share)
        )

    def _jolt(self, traffic: Traffic, row: int, before: slice, after: slice) -> tuple[complex, complex, float]:
        """The mean velocities, and the least change between them. A box that jumps spoils one move, not all."""
        velocities, whole = traffic.moves.velocities[row], traffic.moves.whole[row]
        change = np.abs(velocities[before, None] - velocities[after]).min()
        error = traffic.jitter_px[row, -1] * abs(traffic.moves.down[row, -1]) / self._settings.step_s
        measured = traffic.moves.valid[row, before].all() and whole[before].any() and whole[after].all()
        measured &= change > self._settings.boundary_z * error
        return velocities[before].mean(), velocities[after].mean(), float(change) if measured else 0.0

    def _note_contacts(self, traffic: Traffic) -> None:
        """Boxes overlap whenever one vehicle hides another. In contact, they also stand on the same ground."""
        sightings, now_s = traffic.sightings, traffic.sightings.time_s
        self._contacts = {i: contact for i, contact in self._contacts.items() if now_s - contact.time_s < _CONTACT_S}
        rows = np.flatnonzero(
            traffic.vehicles & (sightings.confidences > 0) & (traffic.moves.intervals_s[:, -3:].any(axis=1))
        )
        if len(rows) < 2:
            return
        boxes = geometry.grown(sightings.boxes[rows], 0.1)
        touching = geometry.intersections(boxes, boxes) > 0
        np.fill_diagonal(touching, False)
        if not touching.any():
            return
        first, second = (rows[side] for side in np.nonzero(touching))
        points, velocity = traffic.points, traffic.velocity
        apart_m = np.abs(traffic.plane.rectify((points[first] + points[second]) / 2, points[first] - points[second]))
        sizes_m = CAR_SCALE_M * traffic.sizes_cars
        met = apart_m < 1.3 * (sizes_m[first] + sizes_m[second])
        met &= np.abs(velocity[first] - velocity[second]) > self._settings.contact_speed_m_s
        if not met.any():
            return
        crossing = np.abs(geometry.unit(velocity[first] * velocity[second].conj()).imag) > _CROSSING_SINE
        crossing &= (
            np.minimum(np.abs(velocity[first]), np.abs(velocity[second])) > 0.5 * self._settings.walking_speed_m_s
        )
        # Boxes that slide off a truck move every way. Two courses that cross do so for more than one step.
        headings = geometry.unit(traffic.moves.velocities[:, -4:])
        steady = np.abs(headings.sum(axis=1)) > np.maximum(0.75 * traffic.moves.valid[:, -4:].sum(axis=1), 0.5)
        # Where all traffic is known to go one way, a crash shows as a halt.
        one_way = self._one_way(traffic)
        crossing &= ~(one_way[first] & one_way[second])
        crossing &= steady[first] & steady[second]
        for row, other, across in zip(first[met], second[met], crossing[met].tolist(), strict=True):
            earlier = self._contacts.get(int(sightings.ids[row]))
            if across or earlier is None or not earlier.crossing:
                noun = Kind(sightings.kinds[other]).noun
                since_s = earlier.since_s if earlier and earlier.crossing else now_s
                self._contacts[int(sightings.ids[row])] = _Contact(
                    since_s, now_s, int(sightings.ids[other]), noun, across
                )
