"""The traffic at one step, set against the scene. Every rule for an incident reads this."""

from dataclasses import dataclass

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats, Kind, Vectors
from inference.kinematics.history import Steps
from inference.kinematics.motion import Moves
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.scene import GroundPlane, Scene, Usual
from inference.settings import Settings
from inference.tracking import Sightings


@dataclass(frozen=True, slots=True)
class Traffic:
    """For n tracks over b moves. Velocities are metres a second on the ground.

    `velocity` is the mean of the last second. `slow_velocity` is the mean over `slow_span_s`, about twice that, with
    the standard error `slow_error`. `usual` is the flow at each vehicle's place now, and `usual_px_s` the same in
    pixels, or 0 if it rests on too little. `usual_before` (n, b) is that flow at each place passed.
    `reference_speed` is the usual speed or, where that is unknown, the fastest that the vehicle itself has gone.
    `arrived` vehicles were seen to drive to where they are. `jitter_px` (n, b) is the error of a position.
    `on_ground` boxes have a size that suits their place, as one on a flyover or a scrap of foliage has not.
    `outlines` are the boxes, with a blob that may be only a roof or a shadow grown to the size of a car.
    """

    sightings: Sightings
    steps: Steps
    moves: Moves
    size_px: tuple[int, int]
    view: int
    plane: GroundPlane
    trusted: bool
    mature: bool
    outlines: Floats
    points: Vectors
    car_scales_px: Floats
    sizes_cars: Floats
    vehicles: Bools
    on_ground: Bools
    measured: Bools
    arrived: Bools
    velocity: Vectors
    moving: Bools
    slow_velocity: Vectors
    slow_span_s: Floats
    slow_error: Floats
    jitter_px: Floats
    usual: Usual
    usual_px_s: Vectors
    usual_before: Vectors
    reference_speed: Floats

    @property
    def vouched(self) -> Bools:
        """Detected lately, at two different times: once may be a car that passed over a box which slipped off."""
        return np.count_nonzero(self.steps.detections[:, -8:], axis=1) >= 2

    def keeps_shape(self, moves: int, tolerance: float | Floats = 0.3) -> Bools:
        """Whether each box kept its size on the ground, and its proportions, over its last moves."""
        valid, scales_px = self.moves.valid[:, -moves:], self.moves.scales_px[:, -moves:]
        sides = np.maximum(self.steps.boxes[:, -moves:, 2:] - self.steps.boxes[:, -moves:, :2], 1)
        shapes = np.log([scales_px * np.abs(self.moves.right[:, -moves:]), np.sqrt(sides[..., 0] / sides[..., 1])])
        ranges = np.where(valid, shapes, -np.inf).max(axis=2) - np.where(valid, shapes, np.inf).min(axis=2)
        return ranges[0] + np.maximum(ranges[1] - 0.08, 0) < tolerance

    def trigger(self, category: Category, row: int, score: float, span_s: float, reading: str) -> Trigger:
        """For one track, over the last `span_s`. `reading` completes a sentence about the vehicle."""
        sightings, now_s = self.sightings, self.sightings.time_s
        sentence = f"A {Kind(sightings.kinds[row]).noun} {reading}."
        start_s = max(now_s - float(span_s), 0.0)
        return Trigger(category, int(sightings.ids[row]), self.outlines[row], float(score), start_s, now_s, sentence)


class Surveyor:
    """Remembers, for each live track, what the window of moves is too short for: its start, and its top speed."""

    def __init__(self, scene: Scene, settings: Settings, size_px: tuple[int, int]) -> None:
        self._scene, self._settings, self._size_px = scene, settings, size_px
        self._pasts: dict[int, tuple[int, float]] = {}

    def survey(self, sightings: Sightings, steps: Steps, moves: Moves) -> Traffic:
        settings, plane = self._settings, self._scene.plane
        points = geometry.as_vectors(geometry.ground_points(sightings.boxes))
        jitter_px = settings.box_noise_share * moves.scales_px + settings.box_noise_px
        error_m = np.sqrt(2) * jitter_px[:, -1] * np.abs(moves.down[:, -1])
        velocity, span_s = moves.mean_velocity(slice(-3, None))
        slow_velocity, slow_span_s = moves.mean_velocity(slice(-6, None))
        speeds = np.abs(velocity)
        moving = (speeds * span_s > error_m) & (speeds > settings.walking_speed_m_s)
        usual = self._scene.usual(points, geometry.unit(velocity) * moving, sightings.ids)

        # A box that jumps once has not driven: count the steps in which successive moves agree.
        last, before = moves.velocities[:, -1], moves.velocities[:, -2]
        driving = moving & (np.abs(last - before) < 0.7 * np.abs(last + before))
        ids = sightings.ids.tolist()
        pasts = np.array([self._pasts.get(track_id, (0, 0.0)) for track_id in ids]).reshape(-1, 2)
        driven_steps, top_speeds = pasts[:, 0] + driving, np.maximum(pasts[:, 1], speeds * driving)
        self._pasts = dict(zip(ids, zip(driven_steps.tolist(), top_speeds.tolist(), strict=True), strict=True))
        left_start = np.abs(steps.paths[:, -1]) > settings.arrival_scales * moves.scales_px[:, -1]
        arrived = left_start & (driven_steps >= 4)

        # One that drove here is itself an example of the place's traffic.
        known = (usual.vehicles + arrived >= settings.least_examples) & (usual.distance < settings.road_reach_scales)

        # Kept in pixels, which stay true when the plane is fitted again.
        usual_px_s = plane.project(points, usual.velocity) * known
        before_px_s = steps.usual_px_s[:, 1:]
        before_px_s[:, -1] = usual_px_s

        car_scales_px, outlines = plane.scale_px(points), sightings.boxes
        if (unknown := sightings.kinds == Kind.UNKNOWN).any():
            centred = geometry.to_centred(outlines)
            centred[unknown, 2:] = np.maximum(centred[unknown, 2:], car_scales_px[unknown, None])
            outlines = geometry.to_corners(centred)

        sizes = geometry.scales(sightings.boxes) / car_scales_px
        largest = np.where(sightings.kinds == Kind.CAR, 0.55, 1) * settings.most_size_cars

        return Traffic(
            sightings=sightings,
            steps=steps,
            moves=moves,
            size_px=self._size_px,
            view=self._scene.view_number,
            plane=plane,
            mature=self._scene.mature,
            trusted=self._scene.trusted,
            outlines=outlines,
            points=points,
            car_scales_px=car_scales_px,
            sizes_cars=sizes,
            vehicles=(sightings.kinds != Kind.PERSON) & (sightings.kinds != Kind.BICYCLE),
            on_ground=(sizes > settings.least_size_cars) & (sizes < largest),
            measured=span_s > 1.5 * settings.step_s,
            arrived=arrived,
            velocity=velocity,
            moving=moving & driving,
            slow_velocity=slow_velocity,
            slow_span_s=slow_span_s,
            slow_error=error_m / np.maximum(slow_span_s, 0.1),
            jitter_px=jitter_px,
            usual=usual,
            usual_px_s=usual_px_s,
            usual_before=moves.right * before_px_s.real + moves.down * before_px_s.imag,
            reference_speed=np.where(known, np.abs(usual.velocity), top_speeds),
        )
