"""From sightings to events, in one causal pass."""

import numpy as np

from inference import boxes as geometry
from inference.detections import Floats
from inference.kinematics.history import History
from inference.kinematics.journal import Journal
from inference.kinematics.paper import PaperRule
from inference.kinematics.rules import SceneRules
from inference.proposals import Proposals
from inference.records import Category, Condition, Event, Phase, Site, Tally, Trail
from inference.scene import Scene
from inference.settings import Method, Sensitivity, Settings
from inference.tracking import Sightings


class Judge:
    """Judges one input or stream. With `learn`, the scene also learns from it."""

    def __init__(self, scene: Scene, settings: Settings, size_px: tuple[int, int], *, learn: bool = True) -> None:
        self._scene, self._settings, self._learn = scene, settings, learn
        self._history = History()
        self._journal = Journal(settings, size_px)
        self._rules = (
            PaperRule(settings, size_px)
            if settings.method is Method.PAPER
            else SceneRules(scene, settings, size_px, self._journal, learn=learn)
        )
        self.proposals = Proposals(settings, self._history.trail, self._journal.readings, self._site)
        self._wanted = {category for category in Category if settings.sensitivity.get(category) is not Sensitivity.OFF}
        self._due_s = 0.0

    def step(self, sightings: Sightings) -> list[Event | Trail]:
        if sightings.picture is not None and self._learn:
            self._scene.look(sightings.picture, sightings.view_changed)
        if sightings.view_changed:
            self._journal.forget_reach()
        if self._history.loses_tracks(sightings):
            self.proposals.keep_trails()
        trails = self._history.add(sightings)
        if sightings.time_s < self._due_s:
            # An evidence window is handed on at the very frame that completes it.
            return [*self.proposals.step(sightings.time_s, ()), *trails]
        self._due_s = sightings.time_s + self._settings.step_s - 0.5 / self._settings.rate_hz
        triggers = self._rules.triggers(sightings, self._history, self.proposals.track_ids())
        events = self.proposals.step(sightings.time_s, [t for t in triggers if t.category in self._wanted])
        culprits = [trail.track_id for event in events if event.phase is Phase.OPENED for trail in event.trails]
        if culprits and self._learn and self._settings.method is Method.SCENE:
            self._scene.forget(np.array(culprits))
        return [*events, *trails]

    @property
    def condition(self) -> Condition:
        if self._settings.method is Method.PAPER:
            return Condition.WATCHING
        if self._journal.far_field_hidden(self._scene.reach_px):
            return Condition.REDUCED_COVERAGE
        return Condition.WATCHING if self._scene.learned else Condition.LEARNING

    def tally(self) -> Tally:
        return self._journal.tally()

    def _site(self, box: Floats) -> Site:
        return self._scene.site(complex(*geometry.ground_points(box)), self._settings)

    def finish(self) -> list[Event | Trail]:
        return [*self.proposals.finish(), *self._history.drain()]
