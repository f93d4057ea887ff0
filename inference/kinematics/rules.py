"""Runs every rule of the default method on one step."""

from inference.kinematics.fires import Fires
from inference.kinematics.history import History
from inference.kinematics.impacts import Impacts
from inference.kinematics.journal import Journal
from inference.kinematics.learning import Teacher
from inference.kinematics.manoeuvres import Manoeuvres
from inference.kinematics.motion import measure_moves
from inference.kinematics.pedestrians import pedestrians
from inference.kinematics.queues import Queues
from inference.kinematics.standstill import Standstill
from inference.kinematics.traffic import Surveyor
from inference.kinematics.triggers import Trigger
from inference.kinematics.wrong_way import wrong_way
from inference.scene import Scene
from inference.settings import Settings
from inference.tracking import Sightings


class SceneRules:
    def __init__(
        self, scene: Scene, settings: Settings, size_px: tuple[int, int], journal: Journal, *, learn: bool
    ) -> None:
        self._scene, self._settings, self._size_px = scene, settings, size_px
        self._journal = journal
        self._surveyor = Surveyor(scene, settings, size_px)
        self._teacher = Teacher(scene, settings) if learn else None
        self._manoeuvres = Manoeuvres(scene, settings)
        self._impacts = Impacts(settings)
        self._fires = Fires(settings)
        self._queues = Queues(settings)
        self._standstill = Standstill(settings)

    def triggers(self, sightings: Sightings, history: History, in_incidents: set[int]) -> list[Trigger]:
        steps = history.close_step(self._settings.window_steps)
        moves = measure_moves(steps, self._scene.plane, self._size_px)
        traffic = self._surveyor.survey(sightings, steps, moves)
        history.note_usual(traffic.usual_px_s)
        self._journal.record(traffic)
        queueing, triggers = self._queues.assess(traffic)
        crashed, collisions = self._impacts.assess(traffic)
        triggers += collisions + self._fires.triggers(traffic)
        triggers += wrong_way(traffic, queueing, self._settings)
        triggers += self._manoeuvres.triggers(traffic, queueing.jammed)
        triggers += self._standstill.triggers(traffic, history, queueing.queued, queueing.waiting, crashed)
        triggers += pedestrians(traffic, self._settings)
        if self._teacher is not None:
            self._teacher.teach(traffic, in_incidents)
        return triggers
