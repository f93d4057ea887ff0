"""Runs the engine on synthetic roads."""

from inference.analysis import analyse_detections, analyse_video
from inference.records import Event, Phase, Summary
from inference.scene import Scene
from inference.settings import Settings


class Outcome:
    def __init__(self, reports):
        self.reports = list(reports)
        events = [report for report in self.reports if isinstance(report, Event)]
        self.opened = [event for event in events if event.phase is Phase.OPENED]
        self.ended = [event for event in events if event.phase is Phase.ENDED]
        self.categories = sorted(event.category for event in self.opened)
        self.incidents = {event.incident for event in self.opened}
        assert isinstance(self.reports[-1], Summary)
        self.problems = self.reports[-1].problems


def replay(road, folder, settings=None, scene=None):
    road.write_detections(path := folder / "road.txt")
    return Outcome(analyse_detections(path, road.fps, road.size_px, settings or Settings(), scene or Scene()))


def watch(road, folder, detector, settings=None, scene=None):
    road.write_video(path := folder / "road.mp4")
    return Outcome(analyse_video(path, detector, settings or Settings(), scene or Scene()))
