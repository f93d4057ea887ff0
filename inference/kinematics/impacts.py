"""Collisions: a change of velocity that no driver makes, together with something to have hit.

A jump in velocity alone is far more often a slip of the tracker. So it counts only just after contact with a vehicle
on a crossing course, or when it is violent and leaves the vehicle all but standing.
"""

from dataclasses import dataclass, replace

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Kind
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.scene.ground import CAR_SCALE_M
from inference.settings import Settings

_BEFORE, _AFTER = slice(-7, -4), slice(-2, None)
_CONTACT_S = 1.7
_CROSSING_SINE = 0.55


@dataclass(frozen=True, slots=True)
class _Contact:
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
        before, before_s = traffic.moves.mean_velocity(_BEFORE)
        after, after_s = traffic.moves.mean_velocity(_AFTER)
        changes = np.abs(after - before)
        least = settings.least(Category.COLLISION)
        jolted = (changes > least) & (np.minimum(before_s, after_s) > 0.8 * settings.step_s)
        triggers = []
        if jolted.any():
            errors = 2 * traffic.jitter_px[:, -1] * np.abs(traffic.moves.down[:, -1]) / np.maximum(after_s, 0.1)
            fastest = np.maximum(np.abs(before), np.abs(after))
            scores = changes / np.maximum(
                np.maximum(least, settings.boundary_z * errors), settings.impact_share * fastest
            )
            for row in np.flatnonzero(jolted & (scores > 1) & self._followed(traffic)):
                if trigger := self._explain(traffic, row, scores[row], before[row], after[row]):
                    triggers.append(trigger)
        self._wrecks = [wreck for wreck in self._wrecks if now_s - wreck.until_s < settings.wreck_s] + triggers
        involved = [track_id for wreck in self._wrecks for track_id in (wreck.track_id, *wreck.partners)]
        return np.isin(sightings.ids, involved) if involved else np.zeros(len(changes), bool), triggers

    def _followed(self, traffic: Traffic) -> Bools:
        """Whether the detector has seen the whole vehicle since the jolt, so that the box is still on one."""
        sightings, steps = traffic.sightings, traffic.steps
        sizes = geometry.scales(sightings.boxes) / traffic.car_scales_px
        return (
            traffic.vehicles
            & (steps.detections[:, -3:].sum(axis=1) >= 2)
            & (sightings.confidences > self._settings.starting_score)
            & (sizes > 0.5)
            & (traffic.car_scales_px > self._settings.faint_px)
            & traffic.moves.whole[:, -1]
            & traffic.moves.whole[:, _BEFORE].any(axis=1)
        )

    def _explain(self, traffic: Traffic, row: int, score: float, before: complex, after: complex) -> Trigger | None:
        contact = self._contacts.get(int(traffic.sightings.ids[row]))
        if contact is not None and contact.crossing:
            reading = f"and a {contact.noun} met on crossing courses, and its motion changed abruptly"
        elif abs(before - after) > 2 * self._settings.least(Category.COLLISION) and abs(after) < 0.25 * abs(before):
            reading = "came to a sudden halt from speed" + (
                f" against a {contact.noun}" if contact else ", as against a barrier"
            )
        else:
            return None
        trigger = traffic.trigger(Category.COLLISION, row, score, 1.2, reading)
        return replace(trigger, partners=(contact.partner,)) if contact else trigger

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
        sizes_m: Floats = CAR_SCALE_M * geometry.scales(sightings.boxes) / traffic.car_scales_px
        met = apart_m < 1.3 * (sizes_m[first] + sizes_m[second])
        met &= np.abs(velocity[first] - velocity[second]) > self._settings.contact_speed_m_s
        crossing = np.abs(geometry.unit(velocity[first] * velocity[second].conj()).imag) > _CROSSING_SINE
        crossing &= (
            np.minimum(np.abs(velocity[first]), np.abs(velocity[second])) > 0.5 * self._settings.walking_speed_m_s
        )
        for row, other, across in zip(first[met], second[met], crossing[met].tolist(), strict=True):
            earlier = self._contacts.get(int(sightings.ids[row]))
            if across or earlier is None or not earlier.crossing:
                noun = Kind(sightings.kinds[other]).noun
                self._contacts[int(sightings.ids[row])] = _Contact(now_s, int(sightings.ids[other]), noun, across)
