"""From sightings to events, in one causal pass."""

import numpy as np

from inference.kinematics.history import History
from inference.kinematics.paper import PaperRule
from inference.kinematics.rules import SceneRules
from inference.proposals import Proposals
from inference.records import Category, Event, Phase, Trail
from inference.scene import Scene
from inference.settings import Method, Sensitivity, Settings
from inference.tracking import Sightings


class Judge:
    """Judges one input or stream. With `learn`, the scene also learns from it."""

    def __init__(self, scene: Scene, settings: Settings, size_px: tuple[int, int], *, learn: bool = True) -> None:
        self._scene, self._settings, self._learn = scene, settings, learn
        self._history = History()
        self._rules = (
            PaperRule(settings, size_px)
            if settings.method is Method.PAPER
            else SceneRules(scene, settings, size_px, learn=learn)
        )
        self.proposals = Proposals(settings, self._history.trail)
        self._wanted = {category for category in Category if settings.sensitivity.get(category) is not Sensitivity.OFF}
        self._due_s = 0.0

    def step(self, sightings: Sightings) -> list[Event | Trail]:
        if sightings.view_changed and self._learn:
            self._scene.doubt()
        if self._history.loses_tracks(sightings):
            self.proposals.keep_trails()
        trails = self._history.add(sightings)
        if sightings.time_s < self._due_s:
            return [*trails]
        self._due_s = sightings.time_s + self._settings.step_s - 0.5 / self._settings.rate_hz
        triggers = self._rules.triggers(sightings, self._history, self.proposals.track_ids())
        events = self.proposals.step(sightings.time_s, [t for t in triggers if t.category in self._wanted])
        culprits = [trail.track_id for event in events if event.phase is Phase.OPENED for trail in event.trails]
        if culprits and self._learn and self._settings.method is Method.SCENE:
            self._scene.forget(np.array(culprits))
        return [*events, *trails]

    def finish(self) -> list[Event | Trail]:
        return [*self.proposals.finish(), *self._history.drain()]
