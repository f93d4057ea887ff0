"""Swerves, hard braking and speeding: the paper's patterns, judged against the scene."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools, Floats
from inference.kinematics.motion import frenet, neighbours, road_axes
from inference.kinematics.posterior import Source, summarise
from inference.kinematics.reference import References
from inference.kinematics.surprise import Pattern, coefficients, correlated_variance, project, surprise
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.scene import Scene
from inference.settings import Settings

# Along the road, speeds are paces: shares of the usual speed at the place. Across it they are metres a second.
_LEAST_VARIANCE = np.array([[0.05], [0.2], [0.05]]) ** 2
_SCENE_MEAN = np.array([[1.0], [0.0], [1.0]])
# A vehicle's own past tells how it steers. As a measure of speed it would excuse one that sped all along.
_HISTORY_COUNTS_FOR = np.array([False, True, False])[:, None, None]


class Manoeuvres:
    """A pattern fires when it is both improbable (the paper's score) and physically large."""

    def __init__(self, scene: Scene, settings: Settings) -> None:
        self._scene, self._settings = scene, settings
        self._references = References(settings)
        age_s = (np.arange(settings.window_steps - 1)[::-1] + 0.5) * settings.step_s
        self._recent, self._later = age_s < settings.recent_s, age_s < settings.braking_s / 3
        self._earlier = (age_s > settings.braking_s) & (age_s < settings.braking_s * 4 / 3)
        self._between = ~self._later & (age_s <= settings.braking_s)
        self._least = np.array([[settings.least(category)] for category in _CATEGORIES])

    def triggers(self, traffic: Traffic, jammed: Bools) -> list[Trigger]:
        """On a `jammed` carriageway everyone brakes, and no speed is usual, so only swerves count."""
        settings, moves = self._settings, traffic.moves
        usual_speeds = np.abs(traffic.usual_before)
        ready = traffic.vehicles & moves.whole[:, -1] & (usual_speeds[:, -1] > settings.open_road_speed_m_s)
        # Flow that slips off a vehicle looks just like a manoeuvre, until the detector puts the box back.
        ready &= (traffic.steps.detections.sum(axis=1) >= 3) & (traffic.steps.detections[:, -1] > 0)
        ready &= traffic.sightings.confidences > settings.starting_score
        ready &= moves.scales_px[:, -1] > np.maximum(settings.manoeuvre_px, 0.5 * traffic.car_scales_px)
        if not traffic.trusted or not ready.any():
            return []
        # Having crossed the median, a vehicle still runs along the road, if against its flow.
        tangents = geometry.unit(traffic.usual_before)
        tangents *= np.where((tangents * traffic.velocity[:, None].conj()).real < 0, -1, 1)
        tangents = road_axes(tangents, settings.frenet)
        pace_unit = 1 / np.maximum(usual_speeds, settings.walking_speed_m_s)
        along_jitter = traffic.jitter_px * moves.pixel_along(tangents) * pace_unit
        known = moves.whole & (usual_speeds > 0) & (moves.intervals_s < 2.5 * settings.step_s)
        paced = known & (along_jitter < settings.pace_resolution * settings.step_s)
        states = frenet(moves.velocities, tangents)
        states[::2] *= pace_unit

        weights = coefficients(
            known & self._recent, paced, paced & self._earlier, paced & self._later, moves.intervals_s
        )
        drift_m = (weights[Pattern.LATERAL_DRIFT] * states[1]).sum(axis=1)
        pace, drop = (weights[Pattern.OVERSPEED : Pattern.STOP] * states[0]).sum(axis=2)
        braking = drop * usual_speeds[:, -1] / settings.braking_s
        excess = (pace - 1) * (paced.sum(axis=1) * settings.step_s >= settings.speeding_s)
        # A fast car in the trucks' lane is not speeding, so it is mostly held against the last cars in every lane.
        for row in np.flatnonzero(ready & (excess > self._least[2])):
            scales_px = traffic.plane.scale_px(moves.points[row, paced[row]])
            # Weighted as the scene's samples are, by the distance covered in the picture.
            covered = np.abs(moves.velocities_px_s[row, paced[row]]) / scales_px
            speed = np.average(np.abs(moves.velocities[row, paced[row]]), weights=covered)
            stretch = float(0.85 * scales_px.min()), float(1.15 * scales_px.max())
            brisk = self._scene.brisk_speed(complex(tangents[row, -1]), stretch, traffic.sightings.ids[row])
            excess[row] = min(excess[row], (speed / brisk) ** 0.75 * pace[row] ** 0.25 - 1)
        effects = np.array([np.abs(drift_m), braking, excess]) / self._least * ready
        effects[1:] *= ~jammed
        if settings.posterior_updates and effects.max() < 1:
            return []

        history = known & ~self._recent
        moving = paced[:, -1] & (states[2, :, -1] > settings.slow_pace)
        near = neighbours(
            moves.points[:, -1], moves.scales_px[:, -1], tangents[:, -1], moving, settings.neighbour_scales
        )
        usual = traffic.usual
        spreads = np.array([usual.pace_spread, usual.heading_spread * np.abs(traffic.velocity), usual.pace_spread])
        sources = [
            summarise(states, history & _HISTORY_COUNTS_FOR),
            summarise(np.array([pace, states[1, :, -1], pace])[:, None], near),
            Source(
                np.broadcast_to(usual.vehicles, spreads.shape), np.broadcast_to(_SCENE_MEAN, spreads.shape), spreads**2
            ),
        ]
        reference = self._references.estimate(traffic.sightings.ids, ready, sources, _LEAST_VARIANCE)
        jitter = np.array([along_jitter, traffic.jitter_px * moves.pixel_along(1j * tangents), along_jitter])
        statistics = project(weights, states, reference)
        scores = surprise(
            statistics, correlated_variance(weights, reference, moves.intervals_s, jitter), settings.alpha
        )
        scores = np.array([scores[:2].max(axis=0), scores[Pattern.DECELERATION], scores[Pattern.OVERSPEED]])
        plausible = np.array(
            [
                self._steered(traffic, states, paced, drift_m),
                self._braked(traffic, states[0], paced, drop),
                self._sustained(traffic, states[0], paced),
            ]
        )
        scores = np.minimum(scores, effects) * plausible

        triggers = []
        for index, row in zip(*np.nonzero(scores > 1), strict=True):
            span_s, reading = [
                (settings.recent_s, f"swerved about {abs(drift_m[row]):.0f} m sideways in {settings.recent_s:.1f} s"),
                (
                    settings.braking_s,
                    f"braked hard, losing {min(drop[row], 1):.0%} of the usual speed in {settings.braking_s:.0f} s",
                ),
                (
                    float(moves.intervals_s[row, paced[row]].sum()),
                    f"is driving {pace[row]:.1f} times as fast as is usual here",
                ),
            ][index]
            triggers.append(traffic.trigger(_CATEGORIES[index], row, scores[index, row], span_s, reading))
        return triggers

    def _steered(self, traffic: Traffic, states: Floats, known: Bools, drift_m: Floats) -> Bools:
        """A swerve leaves a straight course at speed and takes several steps. A change of box or identity takes one."""
        sideways = states[1] * np.sign(drift_m)[:, None] * known
        recent, before = sideways[:, self._recent], known & ~self._recent
        wander = summarise(sideways, before)
        return (
            (known[:, self._recent].all(axis=1) | (known[:, self._recent].sum(axis=1) >= 3))
            & (recent.max(axis=1) * self._settings.step_s < 0.7 * np.abs(drift_m))
            & (wander.count >= 2)
            & (traffic.usual.vehicles >= self._settings.one_way_examples)
            & (np.sqrt(wander.mean**2 + wander.variance) * self._settings.recent_s < 0.35 * np.abs(drift_m))
            & (np.abs(traffic.velocity) > self._settings.open_road_speed_m_s)
            & (np.abs(drift_m) < self._settings.widest_swerve_m)
            & traffic.keeps_shape(6)
        )

    def _braked(self, traffic: Traffic, paces: Floats, paced: Bools, drop: Floats) -> Bools:
        """From an ordinary speed to a much lower one, by way of those between."""
        earlier, between, later = (
            summarise(paces, paced & span) for span in (self._earlier, self._between, self._later)
        )
        return (
            (np.minimum(earlier.count, later.count) >= 2)
            & (between.count >= 3)
            & paced[:, -1]
            & (traffic.steps.frames[:, -4:].sum(axis=1) >= 0.8 * traffic.steps.frames[:, -4:].max(axis=0).sum())
            & (traffic.steps.frames[:, -3:] > 0).all(axis=1)
            & (later.mean < self._settings.braked_share * np.minimum(earlier.mean, 1.1))
            & (later.mean > -0.1)
            & ((paces * self._later).max(axis=1) < 0.6 * earlier.mean)
            & (np.abs(between.mean - (earlier.mean + later.mean) / 2) < 0.35 * drop)
            & (np.maximum(earlier.variance, later.variance) < (0.4 * drop) ** 2)
            & (drop > 0.4)
            & traffic.keeps_shape(11, np.minimum(0.1 + 2.2 / traffic.moves.scales_px[:, -1], 0.25))
        )

    def _sustained(self, traffic: Traffic, paces: Floats, paced: Bools) -> Bools:
        held = summarise(paces, paced)
        return (held.count * self._settings.step_s >= self._settings.speeding_s) & (
            held.variance < (0.2 * held.mean) ** 2
        )


_CATEGORIES = (Category.SWERVE, Category.HARD_BRAKING, Category.SPEEDING)
