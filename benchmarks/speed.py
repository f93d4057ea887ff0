"""Times VIBES beside plain decoding and other tools, on the same clips and weights, after model loading."""

import json
import os
import platform
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Self

from benchmarks.clips import RECIPES, standard_clip
from benchmarks.processes import Finished, analyze, detector_in, run_python

FLOOR, PEER = "Decoding alone", "Ultralytics + ByteTrack, OpenVINO"
_LOAD_DETECTOR = (
    "import sys, inference.detectors as d, vibes_site.paths as p; d.load_detector(sys.argv[1], p.models_dir())"
)


@dataclass(frozen=True)
class Timing:
    times_real: float
    peak_mb: float
    events: int | None  # None for a tool that has no incident logic.

    @classmethod
    def of(cls, finished: Finished) -> Self:
        *before, last = finished.output.splitlines()
        closing = json.loads(last)
        events = len(before) if closing.get("type") == "input" else None
        return cls(closing["analysed_s"] / closing["elapsed_s"], finished.peak_mb, events)


def measure(clip: Path, weights: Path, options: Namespace) -> dict[str, list[Timing]]:
    def peer(job: str) -> Finished:
        return run_python("-m", "benchmarks.peers", job, clip, weights)

    def vibes(method: str, detector: str | Path = weights) -> Finished:
        with TemporaryDirectory() as out:
            return analyze("--method", method, "--out", out, clip, detector=detector)

    tools: dict[str, Callable[[], Finished]] = {
        FLOOR: partial(peer, "decoding"),
        PEER: partial(peer, "bytetrack"),
        **({"SAHI + ByteTrack, PyTorch": partial(peer, "sahi")} if options.sahi else {}),
        **({"VIBES --method paper": partial(vibes, "paper")} if options.paper else {}),
        **({f"VIBES, {options.also}": partial(vibes, "default", options.also)} if options.also else {}),
        "VIBES": partial(vibes, "default"),
    }
    peer("export")
    # Taking turns spreads a busy spell of the machine over all the tools.
    rounds = [{name: Timing.of(run()) for name, run in tools.items()} for _ in range(options.repeat)]
    return {name: [timings[name] for timings in rounds] for name in tools}


def table(timings: dict[str, list[Timing]]) -> str:
    speeds = {name: median(timing.times_real for timing in runs) for name, runs in timings.items()}
    above = {name: 1 / speed - 1 / speeds[FLOOR] for name, speed in speeds.items()}
    rows = [
        "| Tool | Times real time | Against the peer | Time above decoding | Peak memory | Events |",
        "|---" * 6 + "|",
    ]
    for name, runs in timings.items():
        speed, peak_mb = speeds[name], max(timing.peak_mb for timing in runs)
        ratios = f"{speed / speeds[PEER]:.2f} | {above[name] / above[PEER]:.0%} of the peer's"
        events = "" if runs[0].events is None else runs[0].events
        rows.append(f"| {name} | {speed:.1f} | {ratios} | {peak_mb:.0f} MB | {events} |")
    return "\n".join(rows)


def stages(clip: Path, weights: Path) -> str:
    spent_s = json.loads(run_python("-m", "benchmarks.stages", clip, weights).output)
    return "Processor seconds: " + ", ".join(f"{stage} {seconds:.2f}" for stage, seconds in spent_s.items())


def _options(argv: list[str] | None) -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("clips", metavar="CLIP", type=Path, nargs="*", help="default: the standard clips of --data")
    parser.add_argument("--only", choices=RECIPES, nargs="+", default=RECIPES, help="which standard clips")
    parser.add_argument("--data", type=Path, help="a folder with data/footage and models/yolo11n.pt")
    parser.add_argument("--weights", type=Path, help="an Ultralytics .pt file, in place of the one in --data")
    parser.add_argument("--sahi", action="store_true", help="add SAHI's stock recipe, which is slow")
    parser.add_argument("--paper", action="store_true", help="add --method paper, which is slow")
    parser.add_argument("--also", metavar="DETECTOR", help="add VIBES with this detector, named as in VIBES_DETECTOR")
    parser.add_argument("--repeat", type=int, choices=range(1, 100), default=1, metavar="N", help="median of N runs")
    options = parser.parse_intermixed_args(argv)
    if not (options.data or (options.clips and options.weights)):
        parser.error("give --data, or clips and --weights")
    options.weights = options.weights or detector_in(options.data)
    for needed in (options.weights, *(options.clips or [options.data / "data" / "footage"])):
        if not needed.exists():
            parser.error(f"{needed} is missing")
    if not find_spec("lap"):
        parser.error("Ultralytics' ByteTrack needs the package lap: pip install lap")
    if not (options.clips or shutil.which("ffmpeg")):
        parser.error("making the standard clips needs ffmpeg")
    return options


def main(argv: list[str] | None = None) -> None:
    options = _options(argv)
    print(f"{options.weights.name}; {platform.machine()}, {os.cpu_count()} cores; runs of each: {options.repeat}")
    with TemporaryDirectory() as scratch:
        # A copy, as Ultralytics writes its export beside the weights.
        weights = Path(shutil.copy(options.weights, scratch))
        for detector in filter(None, (weights, options.also)):
            run_python("-c", _LOAD_DETECTOR, detector)  # So that the one-time export is not in the peak memory.
        for name in options.clips or options.only:
            clip = name if options.clips else standard_clip(name, options.data, Path(scratch))
            print(f"\n{name}\n\n{table(measure(clip, weights, options))}\n\n{stages(clip, weights)}", flush=True)


if __name__ == "__main__":
    main()
