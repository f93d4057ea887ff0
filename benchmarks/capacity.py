"""How many cameras this machine's engine can watch, on its GPU if it has one.

Each process decodes and analyses several copies of the clip as fast as it can, with one shared detector, as a watch
process does. The seconds of video done in a second are the cameras sustained, before storage and the console.
"""

import json
import multiprocessing
import os
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf
from pathlib import Path
from threading import Barrier

from benchmarks.processes import run_python
from inference.analysis import Analysis
from inference.detectors import Detector, load_detector
from inference.scene import Scene
from inference.settings import Settings
from inference.streams.batching import SharedDetector
from inference.video import passes
from vibes_site.paths import models_dir

_SAME_ALERT_S = 1.0
Alerts = dict[tuple[str, str], float]  # When each clip first had each category.


def _watch(clip: Path, detector: Detector, until_s: float) -> float:
    """The seconds of video analysed until then. The clip starts again whenever it ends."""
    (source,), settings, done_s = passes.probe(clip, clip.name), Settings(), 0.0
    while True:
        analysis = Analysis(detector, (source.geometry.width_px, source.geometry.height_px), settings, Scene())
        for item in passes.sampled(source, settings.rate_hz, 0, inf):
            if isinstance(item, passes.Planes):
                analysis.feed(item.frame())
                position_s = item.time_s
                if time.monotonic() > until_s:
                    return done_s + position_s
        done_s += position_s


def _process(clip: Path, weights: str, cameras: int, seconds: float, loaded: Barrier) -> float:
    detector = SharedDetector(load_detector(weights, models_dir()))
    _watch(clip, detector, 0)
    loaded.wait()
    with ThreadPoolExecutor(cameras) as threads:
        return sum(threads.map(partial(_watch, clip, detector), [time.monotonic() + seconds] * cameras))


def sustained(clip: Path, weights: str, processes: int, cameras: int, seconds: float) -> float:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(processes) as pool:
        work = clip, weights, cameras, seconds, manager.Barrier(processes)
        return sum(pool.starmap(_process, [work] * processes, chunksize=1)) / seconds


def alerts(clips: Sequence[Path], **variables: str) -> Alerts:
    lines = map(
        json.loads, run_python("-m", "vibes_site", "analyze", "--jsonl", *clips, **variables).output.splitlines()
    )
    return {(line["source"], line["category"]): line["alert_s"] for line in reversed([*lines]) if "category" in line}


def differences(first: Alerts, second: Alerts) -> list[tuple[str, str]]:
    return sorted(key for key in first | second if abs(first.get(key, inf) - second.get(key, -inf)) > _SAME_ALERT_S)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.capacity", description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--weights", required=True, help="as VIBES_DETECTOR")
    parser.add_argument(
        "--processes", type=int, default=len(os.sched_getaffinity(0)), help="default: one for each core"
    )
    parser.add_argument("--cameras", type=int, default=4, help="in each process (%(default)s)")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--compare", type=Path, nargs="+", metavar="CLIP", help="hold their events against the CPU's")
    options = parser.parse_args()
    cameras = sustained(options.clip, options.weights, options.processes, options.cameras, options.seconds)
    print(f"{options.processes} processes sustain {cameras:.1f} cameras like {options.clip.name}")
    if options.compare:
        here = alerts(options.compare, VIBES_DETECTOR=options.weights)
        on_cpu = alerts(options.compare, VIBES_DETECTOR=options.weights, CUDA_VISIBLE_DEVICES="")
        print(f"{len(differing := differences(here, on_cpu))} of {len(here | on_cpu)} alerts differ from the CPU's")
        for key in differing:
            print(*key, f"at {here.get(key)} s, and on the CPU at {on_cpu.get(key)} s")


if __name__ == "__main__":
    main()
