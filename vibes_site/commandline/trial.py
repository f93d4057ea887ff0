"""The runs that one evaluation takes: the chosen settings, other sensitivities, and the ablations."""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from inference.errors import InputError
from inference.evaluation.acceptance import Acceptance, Figures, acceptance
from inference.evaluation.categories import MEASURED_CATEGORIES
from inference.evaluation.labels import Clip
from inference.evaluation.matching import Matched, match
from inference.evaluation.results import InputResult
from inference.evaluation.whole_frames import review_windows
from inference.evaluation.windows import Predicted, WindowFigures, predicted_by, window_figures
from inference.records import Category
from inference.settings import Method, Sensitivity, Settings
from vibes_site.commandline.display import Display
from vibes_site.commandline.runner import Runner, is_video

if TYPE_CHECKING:
    from inference.reasoning import Reasoner

FULL = "VIBES"
SWEPT_ALPHAS = (0.001, 0.01, 0.05)
ROUNDING_S = 1.0  # A label may start this far past its clip's end before it is taken for a mistake.


@dataclass(frozen=True, slots=True)
class Mistake:
    file: str
    time_s: float
    categories: list[Category]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Not `complete` when a clip could not be read or does not fit its labels; `problems` says which."""

    complete: bool
    problems: list[str]
    method: str
    sensitivity: dict[Category, Sensitivity]
    within_s: float | None
    detectors: list[str]
    by_vlm: bool
    acceptance: Acceptance
    tradeoff: dict[str, Figures]
    windows: dict[str, WindowFigures]
    missed: list[Mistake]
    false_alerts: list[Mistake]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)


class Trial:
    """After `evaluate`, `results` holds the run with the chosen settings and `variants` what each variant said."""

    def __init__(
        self, clips: Sequence[Clip], options: Namespace, reasoner: "Reasoner | None", display: Display
    ) -> None:
        self.results: list[InputResult] = []
        self.variants: dict[str, list[Predicted]] = {}
        self._clips, self._options, self._display = clips, options, display
        self._runner = Runner(options, display)
        self._problems: list[str] = []
        self._complete = True
        self._reasoner = reasoner
        if reasoner and not all(is_video(clip.path) for clip in clips):
            # Some predictions would have passed the VLM and some not.
            self._problems.append("The VLM was not asked, because detections have no pictures.")
            self._reasoner = None

    def evaluate(self, settings: Settings) -> Evaluation:
        self.results = self._run_variant(FULL, settings, self._options.out)
        matched = self._match(self.results)
        accepted = acceptance(matched)
        tradeoff = self._sweep(settings, accepted.overall)
        if self._options.ablations:
            self._run_without_bayes()
            self._run_variant("w/o Frenet", replace(settings, frenet=False))
            self._run_variant("w/o Update", replace(settings, posterior_updates=False))
        return Evaluation(
            complete=self._complete,
            problems=list(dict.fromkeys(self._problems)),
            method=self._options.method,
            sensitivity=dict(settings.sensitivity),
            within_s=self._options.within if self._options.within < float("inf") else None,
            detectors=sorted({result.detector for result in self.results if result.detector}),
            by_vlm=self._reasoner is not None,
            acceptance=accepted,
            tradeoff=tradeoff,
            windows={name: window_figures(clips) for name, clips in self.variants.items()},
            missed=[
                Mistake(each.clip.name, outcome.label.start_s, [outcome.label.category])
                for each in matched
                for outcome in each.outcomes
                if outcome.label.category and not outcome.detection
            ],
            false_alerts=[
                Mistake(each.clip.name, findings[0].event.alert_s, [finding.event.category for finding in findings])
                for each in matched
                for findings in each.false
            ],
        )

    def _run(
        self, name: str, settings: Settings, reasoner: "Reasoner | None" = None, out: Path | None = None
    ) -> list[InputResult]:
        self._display.stage = name
        cameras = {clip.path: clip.camera for clip in self._clips}
        results = list(self._runner.run(list(cameras), settings, reasoner, out, cameras))
        for clip, result in zip(self._clips, results, strict=True):
            self._problems += result.named_problems
            self._complete &= result.read
            late = [label for label in clip.labels if label.start_s > result.analysed_s + ROUNDING_S]
            if result.read and late:
                self._fail(
                    f"{clip.name} ends at {result.analysed_s:.1f} s, but a label starts at {late[0].start_s:g} s."
                )
        return results

    def _run_variant(self, name: str, settings: Settings, out: Path | None = None) -> list[InputResult]:
        results = self._run(name, settings, self._reasoner, out)
        self.variants[name] = [
            predicted_by(result, clip, by_vlm=self._reasoner is not None)
            for clip, result in zip(self._clips, results, strict=True)
        ]
        return results

    def _run_without_bayes(self) -> None:
        if not self._reasoner:
            self._problems.append('"w/o Bayes" was not run: it needs videos and a VLM (VIBES_VLM_URL).')
            return
        self._display.stage = "w/o Bayes"
        self.variants["w/o Bayes"] = clips = [Predicted(clip) for clip in self._clips]
        for number, predicted in enumerate(clips, 1):
            with self._display.progress(predicted.clip.path.name, number, len(clips)):
                try:
                    for progress, explanation in review_windows(predicted, self._reasoner):
                        self._display.advance(progress)
                        self._display.note(explanation.problem)
                except InputError as error:
                    self._fail(str(error))

    def _sweep(self, chosen: Settings, figures: Figures) -> dict[str, Figures]:
        """The other settings run without the VLM, which holds no alert back."""
        steps = _steps(chosen) if self._options.out and not self._options.no_sweep else {}
        points = {} if any(_alike(step, chosen) for step in steps.values()) else {"as chosen": figures}
        for name, step in steps.items():
            reuse = _alike(step, chosen) and not self._reasoner
            points[name] = figures if reuse else acceptance(self._match(self._run(name, step))).overall
        return points

    def _match(self, results: Sequence[InputResult]) -> list[Matched]:
        return [match(clip, result, self._options.within) for clip, result in zip(self._clips, results, strict=True)]

    def _fail(self, problem: str) -> None:
        self._problems.append(problem)
        self._complete = False


def _steps(chosen: Settings) -> dict[str, Settings]:
    """From quietest to most sensitive. A category that is off stays off."""
    if chosen.method is Method.PAPER:
        return {f"alpha {alpha:g}": replace(chosen, alpha=alpha) for alpha in SWEPT_ALPHAS}
    off = {category: level for category, level in chosen.sensitivity.items() if level is Sensitivity.OFF}
    return {
        level.value: replace(chosen, sensitivity=dict.fromkeys(MEASURED_CATEGORIES, level) | off)
        for level in (Sensitivity.LOW, Sensitivity.NORMAL, Sensitivity.HIGH)
    }


def _alike(step: Settings, chosen: Settings) -> bool:
    normal = dict.fromkeys(MEASURED_CATEGORIES, Sensitivity.NORMAL)
    return step.alpha == chosen.alpha and {**normal, **step.sensitivity} == {**normal, **chosen.sensitivity}
