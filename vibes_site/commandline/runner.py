"""Takes inputs through the engine one after another. One that fails does not stop the rest."""

import logging
import os
import re
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from inference import reasoning
from inference.analysis import analyse_detections, analyse_video
from inference.errors import DetectorUnavailableError, InputError
from inference.evaluation.results import InputResult
from inference.perception.attention import whole_look
from inference.records import Category, Event, Phase, Progress, Report, Summary
from inference.scene import Scene
from inference.settings import Settings
from inference.video import Video
from inference.video.problems import ended_early
from vibes_site.commandline.display import Display
from vibes_site.commandline.explainer import Explainer
from vibes_site.commandline.shell import CommandError
from vibes_site.paths import models_dir

if TYPE_CHECKING:
    from inference.detectors import Detector
    from inference.reasoning import Reasoner

logger = logging.getLogger(__name__)


def is_video(path: Path) -> bool:
    return not path.name.lower().endswith((".txt", ".csv", ".tsv", ".txt.gz", ".csv.gz"))


@contextmanager
def connected_reasoner() -> Iterator["Reasoner | None"]:
    """The VLM that the environment names, if any. Leaving drops its requests, so Ctrl-C does not wait for them."""
    try:
        settings = reasoning.VlmSettings.from_environment(os.environ)
    except reasoning.VlmSettingsError as error:
        raise CommandError(error) from None
    reasoner = reasoning.Reasoner(settings) if settings else None
    try:
        yield reasoner
    finally:
        if reasoner:
            reasoner.cancel()


class Runner:
    """`options` holds those of `add_analysis_options`. The detector is loaded once, for the first readable video."""

    def __init__(self, options: Namespace, display: Display) -> None:
        self._options, self._display = options, display
        self._detector: Detector | DetectorUnavailableError | None = None

    def run(
        self,
        paths: Sequence[Path],
        settings: Settings,
        reasoner: "Reasoner | None" = None,
        out: Path | None = None,
        cameras: Mapping[Path, str] | None = None,
    ) -> Iterator[InputResult]:
        """Inputs that `cameras` gives the same name share a scene, as all do with `--same-camera`."""
        scenes: dict[str, Scene] = defaultdict(Scene)
        for number, path in enumerate(paths, 1):
            camera = "all" if self._options.same_camera else cameras and cameras[path]
            # The number keeps inputs of the same name apart.
            folder = out and out / f"{number:03d}-{re.sub(r'[^A-Za-z0-9_-]+', '_', path.stem)[:80]}"
            result = InputResult(str(path))
            with self._display.progress(path.name, number, len(paths)):
                try:
                    reports = self._reports(path, settings, scenes[camera] if camera else Scene())
                except (InputError, DetectorUnavailableError) as error:
                    result.problems.append(str(error))
                else:
                    self._collect(result, reports, path if is_video(path) else None, folder, reasoner)
            yield result

    def _reports(self, path: Path, settings: Settings, scene: Scene) -> Iterator[Report]:
        if is_video(path):
            return analyse_video(path, self._detector_for(path), settings, scene)
        if self._options.fps is None or self._options.frame_size is None:
            raise InputError(f"{path.name} is read as detections, which need --fps and --frame-size.")
        return analyse_detections(path, self._options.fps, self._options.frame_size, settings, scene)

    def _detector_for(self, path: Path) -> "Detector":
        if self._detector is None:
            from inference.detectors import load_detector

            # A mistyped name should not have to wait for a model to load.
            with Video(path, path.name or str(path)) as video:
                whole_px = whole_look((video.width_px, video.height_px)).size_px
            self._display.activity("loading the detector")
            try:
                self._detector = load_detector(os.environ.get("VIBES_DETECTOR") or None, models_dir(), [whole_px])
            except DetectorUnavailableError as error:
                self._detector = error
        if isinstance(self._detector, DetectorUnavailableError):
            raise DetectorUnavailableError(f"{path.name} was not analysed. {self._detector}")
        return self._detector

    def _collect(
        self,
        result: InputResult,
        reports: Iterator[Report],
        video: Path | None,
        folder: Path | None,
        reasoner: "Reasoner | None",
    ) -> None:
        began = time.perf_counter()
        events: dict[tuple[int, Category], Event] = {}
        with closing(Explainer(video, folder, reasoner, began)) as explainer:
            try:
                for report in reports:
                    if isinstance(report, Event):
                        events[report.incident, report.category] = report
                        if report.phase is Phase.FRAMED:
                            explainer.begin(report)
                    elif isinstance(report, Progress):
                        result.analysed_s = report.position_s
                        result.pace.append((report.position_s, time.perf_counter() - began))
                        self._display.advance(report)
                    elif isinstance(report, Summary):
                        result.analysed_s, result.detector = report.analysed_s, report.detector
                        result.unseen_s = report.unseen_s
                        result.read = not ended_early(report.problems)
                        result.problems += report.problems
            except InputError as error:
                result.problems.append(str(error))
            except Exception as error:
                logger.exception("A fault in VIBES, please report it")
                result.problems.append(f"The analysis of {result.source} broke off: {error!r}")
            self._display.activity("explaining")
            result.findings = explainer.findings(events.values())
            result.problems += explainer.problems
        result.elapsed_s = time.perf_counter() - began
        for finding in result.findings:
            self._display.note(finding.explanation.problem)
