"""`vibes evaluate`: an acceptance test on labelled clips, and the paper's section 5."""

import json
import math
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TextIO

from vibes_site.commandline.options import ENVIRONMENT_HELP, add_analysis_options, analysis_settings, positive
from vibes_site.commandline.shell import make_folder, run_command


def main(argv: list[str]) -> int:
    parser = ArgumentParser(
        prog="vibes evaluate",
        description="Measure detection rate, delay and false alerts against labelled clips.",
        epilog=f"{ENVIRONMENT_HELP} The exit status is 0 when the figures cover every clip, otherwise 1.",
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "labels",
        metavar="LABELS",
        type=Path,
        nargs="?",
        help="CSV or .xlsx with the columns file,category,start_s,end_s",
    )
    source.add_argument("--judged", metavar="SHEET", type=Path, help="print Detail Accuracy from a filled-in sheet")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="keep a report, a plot over sensitivities and a judging sheet here"
    )
    parser.add_argument("--no-sweep", action="store_true", help="with --out, try no other sensitivity")
    parser.add_argument(
        "--within", metavar="SECONDS", type=positive, default=math.inf, help="count a later alert as a miss"
    )
    parser.add_argument("--ablations", action="store_true", help="also run the paper's three ablations")
    add_analysis_options(parser)
    options = parser.parse_args(argv)
    return run_command(parser.prog, partial(_judged if options.judged else _evaluate, options))


def _evaluate(options: Namespace, output: TextIO) -> int:
    from inference.evaluation.labels import read_labels

    clips, settings = read_labels(options.labels), analysis_settings(options)

    from vibes_site.commandline.display import Display, plain_console
    from vibes_site.commandline.figures import evaluation_sections, print_sections
    from vibes_site.commandline.report import write_evaluation
    from vibes_site.commandline.runner import connected_reasoner
    from vibes_site.commandline.trial import Trial

    display = Display()
    with connected_reasoner() as reasoner:
        make_folder(options.out)
        trial = Trial(clips, options, reasoner, display)
        evaluation = trial.evaluate(settings)
    sections = evaluation_sections(evaluation)
    try:
        if options.json:
            print(evaluation.to_json(), file=output)
        else:
            print_sections(sections, plain_console(output))
    finally:
        # Also when the reader of a pipe has gone: the analysis may have taken hours.
        if options.out:
            display.note(f"Report: {write_evaluation(evaluation, sections, trial, options.out)}")
    return 0 if evaluation.complete else 1


def _judged(options: Namespace, output: TextIO) -> int:
    from inference.evaluation.intervals import proportion
    from inference.evaluation.judging import read_sheet
    from vibes_site.commandline.display import plain_console
    from vibes_site.commandline.figures import detail_section, print_sections

    accuracy = {name: proportion(sum(each), len(each)) for name, each in read_sheet(options.judged).items()}
    if options.json:
        print(json.dumps({"detail_accuracy": accuracy}, default=asdict, indent=2), file=output)
    else:
        print_sections([detail_section(accuracy)], plain_console(output))
    return 0
