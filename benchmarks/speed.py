"""Times VIBES beside plain decoding and other tools, on the same clips and weights, after model loading."""

import json
import os
import platform
import shutil
import subprocess
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Self

from benchmarks.processes import Finished, analyze, detector_in, run_python

PEER = "Ultralytics + ByteTrack, OpenVINO"
_DENSE_OPTIONS = "-vf fps=10,scale=1920:1080 -c:v libx264 -preset veryfast -b:v 4M -g 20 -bf 0"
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


def standard_clips(data: Path, scratch: Path) -> dict[str, Path]:
    footage, dense = data / "data" / "footage", scratch / "dense.mp4"
    source = footage / "normal_detrac_mvi_40191.mp4"
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", source, *_DENSE_OPTIONS.split(), dense], check=True)
    return {"sparse": footage / "hwy_sichuan_shoulder_stop_far.mp4", "dense": dense}


def measure(clip: Path, weights: Path, options: Namespace) -> dict[str, list[Timing]]:
    def peer(job: str) -> Finished:
        return run_python("-m", "benchmarks.peers", job, clip, weights)

    def vibes(method: str) -> Finished:
        with TemporaryDirectory() as out:
            return analyze("--method", method, "--out", out, clip, detector=weights)

    tools: dict[str, Callable[[], Finished]] = {
        "Decoding alone": partial(peer, "decoding"),
        PEER: partial(peer, "bytetrack"),
        **({"SAHI + ByteTrack, PyTorch": partial(peer, "sahi")} if options.sahi else {}),
        **({} if options.no_paper else {"VIBES --method paper": partial(vibes, "paper")}),
        "VIBES": partial(vibes, "default"),
    }
    peer("export")
    # Taking turns spreads a busy spell of the machine over all the tools.
    rounds = [{name: Timing.of(run()) for name, run in tools.items()} for _ in range(options.repeat)]
    return {name: [timings[name] for timings in rounds] for name in tools}


def table(timings: dict[str, list[Timing]]) -> str:
    speeds = {name: median(timing.times_real for timing in runs) for name, runs in timings.items()}
    rows = ["| Tool | Times real time | Against the peer | Peak memory | Events |", "|---|---|---|---|---|"]
    for name, runs in timings.items():
        speed, peak_mb = speeds[name], max(timing.peak_mb for timing in runs)
        events = "" if runs[0].events is None else runs[0].events
        rows.append(f"| {name} | {speed:.1f} | {speed / speeds[PEER]:.2f} | {peak_mb:.0f} MB | {events} |")
    return "\n".join(rows)


def _options(argv: list[str] | None) -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("clips", metavar="CLIP", type=Path, nargs="*", help="default: the sparse and dense of --data")
    parser.add_argument("--data", type=Path, help="a folder with data/footage and models/yolo11n.pt")
    parser.add_argument("--weights", type=Path, help="an Ultralytics .pt file, in place of the one in --data")
    parser.add_argument("--sahi", action="store_true", help="add SAHI's stock recipe, which is slow")
    parser.add_argument("--no-paper", action="store_true", help="leave out --method paper, which is slow")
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
        parser.error("making the dense clip needs ffmpeg")
    return options


def main(argv: list[str] | None = None) -> None:
    options = _options(argv)
    print(f"{options.weights.name}; {platform.machine()}, {os.cpu_count()} cores; runs of each: {options.repeat}")
    with TemporaryDirectory() as scratch:
        # A copy, as Ultralytics writes its export beside the weights.
        weights = Path(shutil.copy(options.weights, scratch))
        run_python("-c", _LOAD_DETECTOR, weights)  # So that the one-time export is not in the peak memory.
        clips = {str(clip): clip for clip in options.clips} or standard_clips(options.data, Path(scratch))
        for name, clip in clips.items():
            print(f"\n{name}\n\n{table(measure(clip, weights, options))}", flush=True)


if __name__ == "__main__":
    main()
