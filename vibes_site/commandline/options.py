"""The options that `analyze` and `evaluate` share. The engine is imported late, so that `--help` is instant."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from vibes_site.commandline.shell import CommandError

if TYPE_CHECKING:
    from inference.records import Category
    from inference.settings import Sensitivity, Settings

ENVIRONMENT_HELP = "VIBES_DETECTOR chooses the detector. With VIBES_VLM_URL set, a VLM explains each event in a video."


def add_analysis_options(parser: ArgumentParser) -> None:
    parser.add_argument("--same-camera", action="store_true", help="carry the learned scene from input to input")
    parser.add_argument(
        "--sensitivity",
        metavar="CATEGORY=LEVEL",
        type=_sensitivity,
        action="append",
        default=[],
        help="off, low, normal or high for one category, such as swerve=low; may be repeated",
    )
    detections = parser.add_argument_group("MOTChallenge detections (.txt, .csv, .tsv, .txt.gz, .csv.gz)")
    detections.add_argument("--fps", type=positive, help="their frames a second")
    detections.add_argument("--frame-size", metavar="WxH", type=_frame_size, help="their frame's size in pixels")
    method = parser.add_argument_group("method")
    method.add_argument(
        "--method", choices=("default", "paper"), default="default", help="'paper' runs the paper as written"
    )
    method.add_argument("--alpha", type=_probability, help="the paper's significance level (0.05)")
    method.add_argument("--history", metavar="SECONDS", type=_window, help="the paper's history window (3)")
    method.add_argument("--recent", metavar="SECONDS", type=_window, help="the paper's test window (1)")


def analysis_settings(options: Namespace) -> "Settings":
    from inference.settings import Settings

    asked = {"alpha": options.alpha, "history_s": options.history, "recent_s": options.recent}
    given = {name: value for name, value in asked.items() if value is not None}
    if given and options.method != "paper":
        raise CommandError("--alpha, --history and --recent need --method paper. Otherwise use --sensitivity.")
    settings = Settings.paper(**given) if options.method == "paper" else Settings()
    return replace(settings, sensitivity={**settings.sensitivity, **dict(options.sensitivity)})


def positive(text: str) -> float:
    try:
        if 0 < (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number above 0")


def _probability(text: str) -> float:
    if (value := positive(text)) >= 1:
        raise ArgumentTypeError(f"{text!r} is not below 1")
    return value


def _window(text: str) -> float:
    # A variance needs two frames, and every track keeps both windows in memory.
    if not 0.2 <= (value := positive(text)) <= 30:
        raise ArgumentTypeError(f"{text!r} is not from 0.2 to 30 seconds")
    return value


def _frame_size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", text.lower())):
        raise ArgumentTypeError(f"{text!r} is not a size such as 1920x1080")
    return int(sides[1]), int(sides[2])


def _sensitivity(text: str) -> "tuple[Category, Sensitivity]":
    from inference.evaluation.categories import MEASURED_CATEGORIES
    from inference.records import Category
    from inference.settings import Sensitivity

    category, _, level = text.lower().replace("-", "_").partition("=")
    if category not in MEASURED_CATEGORIES:
        raise ArgumentTypeError(f"{text!r} does not begin with one of {', '.join(MEASURED_CATEGORIES)}")
    if level not in list(Sensitivity):
        raise ArgumentTypeError(f"{text!r} does not end with one of {', '.join(f'={each}' for each in Sensitivity)}")
    return Category(category), Sensitivity(level)
