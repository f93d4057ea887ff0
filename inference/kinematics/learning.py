"""Chooses which of the traffic the scene learns from."""

import numpy as np

from inference.detections import Kind
from inference.kinematics.traffic import Traffic
from inference.scene import Scene
from inference.settings import Settings

_SPACING_SCALES = 0.5
_JAM_SAMPLING = 20


class Teacher:
    """Samples by distance driven, so a slow vehicle weighs no more than a fast one and a standing one nothing."""

    def __init__(self, scene: Scene, settings: Settings) -> None:
        self._scene, self._settings = scene, settings
        self._sampled_at: dict[int, complex] = {}

    def teach(self, traffic: Traffic, in_incidents: set[int]) -> None:
        sightings, moves, usual = traffic.sightings, traffic.moves, traffic.usual
        ids, points, scales_px = sightings.ids.tolist(), moves.points[:, -1], moves.scales_px[:, -1]
        paths = traffic.steps.paths[:, -1]
        sampled_at = np.array([self._sampled_at.get(track_id, np.inf) for track_id in ids])
        due = (
            moves.whole[:, -1]
            & traffic.vehicles
            & (np.abs(paths - sampled_at) > _SPACING_SCALES * np.maximum(scales_px, 0.8 * traffic.car_scales_px))
        )
        self._sampled_at = dict(zip(ids, np.where(due, paths, sampled_at).tolist(), strict=True))
        if not due.any():
            return
        cars = due & (sightings.kinds == Kind.CAR) & (sightings.confidences > self._settings.least_confidence)
        flowing = due & traffic.moving & moves.whole[:, -2]
        # Until the detector has shown enough cars, anything that drives stands in for one.
        sized = cars | (flowing & (sightings.kinds == Kind.UNKNOWN) & self._scene.needs_sizes)
        if sized.any():
            self._scene.learn_sizes(points[sized], scales_px[sized], cars[sized], sightings.ids[sized])

        # A jam is learned slowly: roadworks become usual in the end, but an hour's queue does not.
        slowed = np.abs(traffic.velocity) < self._settings.queue_pace * np.abs(usual.velocity)
        flowing &= ~(slowed & (usual.vehicles >= self._settings.well_known_examples)) | (
            sightings.ids % _JAM_SAMPLING == 0
        )
        if in_incidents:
            flowing &= [track_id not in in_incidents for track_id in ids]
        if flowing.any():
            velocities = traffic.plane.project(points[flowing], traffic.velocity[flowing])
            self._scene.learn_flow(
                points[flowing], velocities, scales_px[flowing], cars[flowing], sightings.ids[flowing]
            )
