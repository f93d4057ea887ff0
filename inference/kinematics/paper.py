"""The trigger as the paper defines it: a vehicle against its own history and its neighbours, on every frame."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Floats, Kind
from inference.kinematics.history import History
from inference.kinematics.motion import Moves, frenet, measure_moves, neighbours, road_axes
from inference.kinematics.posterior import summarise
from inference.kinematics.reference import References
from inference.kinematics.surprise import Pattern, coefficients, independent_variance, project, strongest, surprise
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.settings import Settings
from inference.tracking import Sightings

_READINGS = {
    Pattern.LATERAL_VELOCITY: (Category.SWERVE, "moved sideways faster"),
    Pattern.LATERAL_DRIFT: (Category.SWERVE, "drifted further sideways"),
    Pattern.OVERSPEED: (Category.SPEEDING, "drove faster"),
    Pattern.DECELERATION: (Category.HARD_BRAKING, "slowed more sharply"),
    Pattern.STOP: (Category.STOPPED_VEHICLE, "moved more slowly"),
}
_LEAST_VARIANCE = 1e-6


class PaperRule:
    def __init__(self, settings: Settings, size_px: tuple[int, int]) -> None:
        self._settings, self._size_px = settings, size_px
        self._references = References(settings)

    def scores(self, sightings: Sightings, moves: Moves) -> Floats:
        """The (5, n) surprise scores; 0 for a track with too little past."""
        settings = self._settings
        recent_moves = max(2, round(settings.recent_s / settings.step_s))
        age = np.arange(moves.valid.shape[1])[::-1]
        recent, history = moves.valid & (age < recent_moves), moves.valid & (age >= recent_moves)
        later = recent & (age < recent_moves // 2)

        headings = geometry.unit(moves.mean_velocity(slice(None, -recent_moves))[0])
        states = frenet(moves.velocities, road_axes(headings, settings.frenet)[:, None])
        moving = moves.valid[:, -1] & (states[2, :, -1] > settings.moving_scales_s)
        near = neighbours(moves.points[:, -1], moves.scales_px[:, -1], headings, moving, settings.neighbour_scales)
        ready = (history.sum(axis=1) >= recent_moves) & (recent.sum(axis=1) > recent_moves // 2) & moves.valid[:, -1]
        sources = [summarise(states, np.broadcast_to(history, states.shape)), summarise(states[:, None, :, -1], near)]
        reference = self._references.estimate(sightings.ids, ready, sources, _LEAST_VARIANCE)

        weights = coefficients(recent, recent, recent & ~later, later, moves.intervals_s)
        statistics = project(weights, states, reference)
        return surprise(statistics, independent_variance(weights, reference), settings.alpha) * ready

    def triggers(self, sightings: Sightings, history: History, in_incidents: set[int]) -> list[Trigger]:
        if not len(sightings.ids):
            return []
        moves = measure_moves(history.close_step(self._settings.window_steps), None, self._size_px)
        scores, patterns = strongest(self.scores(sightings, moves))
        triggers = []
        for row in np.flatnonzero((scores > 1) & (sightings.kinds != Kind.PERSON)):
            category, reading = _READINGS[Pattern(patterns[row])]
            sentence = f"A {Kind(sightings.kinds[row]).noun} {reading} than its past and its neighbours predict."
            start_s, now_s = sightings.time_s - self._settings.recent_s, sightings.time_s
            track_id, box = int(sightings.ids[row]), sightings.boxes[row]
            triggers.append(Trigger(category, track_id, box, float(scores[row]), start_s, now_s, sentence))
        return triggers
