"""A camera's scene, saved as it learns."""

import logging
import time
from dataclasses import asdict
from functools import partial
from zipfile import BadZipFile

from cameras.models import Camera, SavedScene
from events.work.watching.scribe import Scribe
from inference.records import Condition, Flow
from inference.scene import Scene

logger = logging.getLogger(__name__)

YOUNG_INTERVAL_S, MATURE_INTERVAL_S = 10.0, 120.0


class SceneKeeper:
    def __init__(self, camera: Camera, scribe: Scribe) -> None:
        self._camera, self._scribe = camera, scribe
        self.contraflow = camera.in_contraflow
        self.scene = self._load()
        self._saved_s = time.monotonic()
        self._saved_as: tuple[int, Condition] | None = None

    def consider(self, condition: Condition) -> None:
        waited_s = time.monotonic() - self._saved_s
        settled = condition is Condition.WATCHING and self._saved_as != (self.scene.view_number, condition)
        if settled or waited_s > (MATURE_INTERVAL_S if self.scene.mature else YOUNG_INTERVAL_S):
            self._saved_as = self.scene.view_number, condition
            self.save()

    def save(self) -> None:
        self._saved_s = time.monotonic()
        arrows = [asdict(arrow) for arrow in self.scene.arrows()]
        fields = {"data": self.scene.to_bytes(), "view": self.scene.view_number, "arrows": arrows}
        self._scribe.write(partial(self._store, fields), "scene")

    def _store(self, fields: dict[str, object]) -> None:
        # After a change, such as an order to forget it, what this watcher has learned may be unwanted.
        if Camera.objects.filter(pk=self._camera.pk, revision=self._camera.revision).exists():
            SavedScene.objects.update_or_create(camera=self._camera, contraflow=self.contraflow, defaults=fields)

    def _load(self) -> Scene:
        saved = dict(self._camera.scenes.values_list("contraflow", "data"))
        data = saved.get(self.contraflow) or saved.get(False)
        try:
            scene = Scene.from_bytes(bytes(data)) if data else Scene()
        except (ValueError, KeyError, BadZipFile) as error:
            logger.warning("Camera %s learns its scene again: %s", self._camera.pk, error)
            return Scene()
        if self.contraflow and True not in saved and scene.views:
            if self._camera.contraflow == Camera.RELEARN:
                scene.relearn()
            else:
                scene.reverse(Flow(self._camera.contraflow))
        return scene
