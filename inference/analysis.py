"""Analyses one input from end to end."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from inference.detectors import Detector
from inference.hindsight import Hindsight
from inference.judge import Judge
from inference.mot import read_detections
from inference.perception import Perceiver
from inference.perception.attention import every_slice
from inference.perception.looks import detect
from inference.records import Event, Progress, Report, Summary
from inference.scene import Scene
from inference.settings import Method, Settings
from inference.tracking import Sightings
from inference.tracking.replay import track_detections
from inference.video import Video


def analyse_video(
    path: Path, detector: Detector, settings: Settings, scene: Scene, *, name: str | None = None
) -> Iterator[Report]:
    """Analyse a video file, which messages call `name`. `scene` learns in place. Raises `InputError`."""
    with Video(path, name) as video:
        size_px = video.width_px, video.height_px
        times_s = []
        frames = (times_s.append(frame.time_s) or frame for frame in video.frames(settings.rate_hz))
        if settings.method is Method.PAPER:
            looks = every_slice(size_px, settings)
            sightings = track_detections(((f.time_s, detect(detector, f, looks)) for f in frames), settings)
        else:
            sightings = filter(None, map(Perceiver(detector, size_px, settings).see, frames))
        scene.begin(size_px)
        yield from judge_all(sightings, size_px, video.duration_s, settings, scene)
        yield Summary(times_s[-1] + 0.1, *size_px, detector.name, tuple(video.problems))


def analyse_detections(
    path: Path, fps: float, size_px: tuple[int, int], settings: Settings, scene: Scene
) -> Iterator[Report]:
    """Analyse a file of ready-made detections. `scene` learns in place. Raises `InputError`."""
    frames = read_detections(path, fps, size_px)
    scene.begin(size_px)
    yield from judge_all(track_detections(frames, settings), size_px, frames.duration_s, settings, scene)
    yield Summary(frames.duration_s, *size_px, "ready-made detections", ())


def judge_all(
    frames: Iterable[Sightings], size_px: tuple[int, int], duration_s: float | None, settings: Settings, scene: Scene
) -> Iterator[Report]:
    judge, hindsight = Judge(scene, settings, size_px), Hindsight(scene, settings, size_px)
    progress_s = 0.0
    for sightings in frames:
        reports = judge.step(sightings)
        yield from reports
        if settings.method is Method.SCENE:
            hindsight.record(sightings, [report for report in reports if isinstance(report, Event)])
        if sightings.time_s >= progress_s:
            progress_s = sightings.time_s + 1
            yield Progress(sightings.time_s, duration_s)
    yield from judge.finish()
    yield from hindsight.review(judge.proposals.count)
