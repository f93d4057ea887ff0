"""Analyses a stream frame by frame, or a file from end to end."""

from collections.abc import Iterable, Iterator
from math import prod
from pathlib import Path

import cv2

from inference.coverage import Coverage
from inference.detectors import Detector
from inference.hindsight import Hindsight
from inference.judge import Judge
from inference.mot import read_detections
from inference.perception import Perceiver
from inference.perception.attention import every_slice
from inference.perception.looks import answers, distinct
from inference.records import Condition, Event, Progress, Report, Summary, Tally, Trail
from inference.scene import Scene
from inference.settings import Method, Settings
from inference.tracking import Sightings
from inference.tracking.replay import DetectionTracker, tracked
from inference.video import Frame, Video
from inference.video.ahead import with_coming

_FORESEEN_FRAMES, _FORESEEN_PIXELS = 10, 17_000_000  # Tracking these takes about as long as one whole look.

# The pictures here are too small to repay OpenCV's threads, which would only spin beside decoding and the detector.
cv2.setNumThreads(1)


class Analysis:
    """One causal pass over a camera's frames, in bounded memory. `scene` learns in place."""

    def __init__(self, detector: Detector, size_px: tuple[int, int], settings: Settings, scene: Scene) -> None:
        scene.begin(size_px)
        self._perceiver = Perceiver(detector, size_px, settings)
        self._judge = Judge(scene, settings, size_px)

    def feed(self, frame: Frame) -> list[Event | Trail]:
        sightings = self._perceiver.see(frame)
        return self._judge.step(sightings) if sightings else []

    def finish(self) -> list[Event | Trail]:
        return self._judge.finish()

    @property
    def condition(self) -> Condition:
        return self._perceiver.fault or self._judge.condition

    def tally(self) -> Tally:
        return self._judge.tally()


def analyse_video(
    path: Path, detector: Detector, settings: Settings, scene: Scene, *, name: str | None = None
) -> Iterator[Report]:
    """Analyse a video file, which messages call `name`. `scene` learns in place. Raises `InputError`."""
    with Video(path, name) as video:
        size_px, frames = (video.width_px, video.height_px), video.frames(settings.rate_hz)
        views: Iterator[_Moment]
        if settings.method is Method.PAPER:
            looks, tracker = every_slice(size_px, settings), DetectionTracker(settings)
            views = ((f.time_s, tracker.see(f.time_s, distinct(answers(detector, f, looks))), None) for f in frames)
        else:
            perceiver = Perceiver(detector, size_px, settings)
            foreseen = with_coming(frames, min(_FORESEEN_FRAMES, _FORESEEN_PIXELS // prod(size_px)))
            views = ((f.time_s, perceiver.see(f, coming), perceiver.fault) for f, coming in foreseen)
        coverage = Coverage()
        yield from judge_file(views, size_px, video.duration_s, settings, scene, coverage)
        problems = *video.problems, *coverage.problems(scene.vehicles if settings.method is Method.SCENE else None)
        yield Summary(coverage.analysed_s, *size_px, detector.name, problems, coverage.unseen_s)


def analyse_detections(
    path: Path, fps: float, size_px: tuple[int, int], settings: Settings, scene: Scene
) -> Iterator[Report]:
    """Analyse a file of ready-made detections. `scene` learns in place. Raises `InputError`."""
    frames, coverage = read_detections(path, fps, size_px), Coverage()
    views = ((time_s, sightings, None) for time_s, sightings in tracked(frames, settings))
    yield from judge_file(views, size_px, frames.duration_s, settings, scene, coverage)
    problems = coverage.problems(scene.vehicles if settings.method is Method.SCENE else None)
    yield Summary(frames.duration_s, *size_px, "ready-made detections", tuple(problems), coverage.unseen_s)


# A frame's time, what was seen in it, and why not if nothing was.
_Moment = tuple[float, Sightings | None, Condition | None]


def judge_file(
    moments: Iterable[_Moment],
    size_px: tuple[int, int],
    duration_s: float | None,
    settings: Settings,
    scene: Scene,
    coverage: Coverage,
) -> Iterator[Report]:
    """The same pass as a stream's, and then a second look at the start."""
    scene.begin(size_px)
    judge, hindsight = Judge(scene, settings, size_px), Hindsight(scene, settings, size_px)
    progress_s = 0.0
    for time_s, sightings, fault in moments:
        if sightings is not None:
            reports = judge.step(sightings)
            yield from reports
            if settings.method is Method.SCENE:
                hindsight.record(sightings, [report for report in reports if isinstance(report, Event)])
        coverage.record(time_s, fault or judge.condition)
        if time_s >= progress_s:
            progress_s = time_s + 1
            yield Progress(time_s, duration_s)
    yield from judge.finish()
    yield from hindsight.review(judge.proposals.count)
