"""`vibes analyze`: find the incidents in video files or detections, with no server or database."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TextIO

from vibes_site.commandline.options import ENVIRONMENT_HELP, add_analysis_options, analysis_settings
from vibes_site.commandline.shell import make_folder, run_command


def main(argv: list[str]) -> int:
    parser = ArgumentParser(
        prog="vibes analyze",
        description="Find the incidents in video files or MOTChallenge detections.",
        epilog=f"{ENVIRONMENT_HELP} The exit status is 0 when every input was read, otherwise 1.",
    )
    parser.add_argument("inputs", metavar="INPUT", type=Path, nargs="+", help="a video, or a file of detections")
    parser.add_argument("--jsonl", action="store_true", help="print a JSON line for each event and each input")
    parser.add_argument("--out", metavar="DIR", type=Path, help="keep the evidence and an HTML report here")
    add_analysis_options(parser)
    return run_command(parser.prog, partial(_analyze, parser.parse_intermixed_args(argv)))


def _analyze(options: Namespace, output: TextIO) -> int:
    from inference import isolation

    # The decoder of videos, or the tracker of detections, can start while the imports below go on.
    isolation.prepare("inference.video.passes" if options.fps is None else "inference.tracking.replay")
    from inference.evaluation.results import InputResult
    from vibes_site.commandline.display import Display, plain_console
    from vibes_site.commandline.lines import write_lines
    from vibes_site.commandline.runner import Runner, connected_reasoner
    from vibes_site.commandline.table import print_result

    settings, display, results = analysis_settings(options), Display(), []
    with connected_reasoner() as reasoner:
        make_folder(options.out)
        try:
            for result in Runner(options, display).run(options.inputs, settings, reasoner, options.out):
                results.append(result)
                if options.jsonl:
                    write_lines(result, output)
                    for problem in result.named_problems:
                        display.note(problem)
                else:
                    print_result(result, plain_console(output))
        finally:
            # Also after Ctrl-C: what was finished is worth keeping.
            if options.out:
                from vibes_site.commandline.report import write_report

                left = options.inputs[len(results) :]
                missed = [InputResult(str(path), problems=["The run ended before this input."]) for path in left]
                display.note(f"Report: {write_report(results + missed, options.method, options.out)}")
    return 0 if all(result.read for result in results) else 1
