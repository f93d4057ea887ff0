"""A second look at the start of a file, once the scene has been learned."""

from dataclasses import replace

import numpy as np

from inference import boxes as geometry
from inference.judge import Judge
from inference.records import Category, Event, Phase
from inference.scene import Scene
from inference.settings import Settings
from inference.tracking import Sightings

_MOST_FRAMES = 3_000


class Hindsight:
    """Keeps the sightings from before the scene was learned, and the events that the first pass found among them."""

    def __init__(self, scene: Scene, settings: Settings, size_px: tuple[int, int]) -> None:
        self._scene, self._settings, self._size_px = scene, settings, size_px
        self._sightings: list[Sightings] = []
        self._found: list[Event] = []
        self._until_s = np.inf
        self._moves_then, self._jammed = 0, False

    def record(self, sightings: Sightings, events: list[Event]) -> None:
        self._jammed |= any(event.category is Category.CONGESTION for event in events)
        if sightings.time_s <= self._until_s:
            self._sightings.append(sightings)
            if self._until_s == np.inf:
                self._moves_then = self._scene.moves
                if self._scene.learned or len(self._sightings) >= _MOST_FRAMES:
                    self._until_s = sightings.time_s + self._settings.window_steps * self._settings.step_s
        if sightings.time_s < self._until_s + self._settings.waiting_s:
            self._found += events

    def review(self, incidents: int) -> list[Event]:
        """The events that the first pass missed, in every phase. New incidents are numbered on from `incidents`."""
        if self._scene.moves != self._moves_then:
            return []
        judge = Judge(self._scene, self._settings, self._size_px, learn=False)
        reports = [report for sightings in self._sightings for report in judge.step(sightings)] + judge.finish()
        events = [report for report in reports if isinstance(report, Event)]
        if self._jammed:
            # The scene's latest cars were held up, so the free traffic at the start would seem to speed.
            events = [event for event in events if event.category is not Category.SPEEDING]
        opened = [event for event in events if event.phase is Phase.OPENED]
        numbers = {new.incident: old.incident for new in opened for old in self._found if _same_happening(new, old)}
        known = {(event.incident, event.category) for event in self._found}
        missed = set()
        for event in opened:
            if event.incident not in numbers:
                numbers[event.incident] = incidents = incidents + 1
            if (key := (numbers[event.incident], event.category)) not in known:
                known.add(key)
                missed.add((event.incident, event.category))
        return [
            replace(event, incident=numbers[event.incident], hindsight=True)
            for event in events
            if (event.incident, event.category) in missed
        ]


def _same_happening(first: Event, second: Event) -> bool:
    if {trail.track_id for trail in first.trails} & {trail.track_id for trail in second.trails}:
        return True
    boxes = np.array([first.box, second.box])
    boxes[:, 2:] += boxes[:, :2]
    return first.category is second.category and bool(geometry.ious(boxes[:1], boxes[1:])[0, 0] > 0.2)
