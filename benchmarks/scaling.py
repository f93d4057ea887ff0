"""What start-up, an upload, a long clip and a crowded road cost, each against its plain counterpart."""

import json
import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np
import psutil

from benchmarks.clips import ffmpeg, standard_clip
from benchmarks.live import platform
from benchmarks.processes import analyze, detector_in, run_python
from inference.detections import Floats

_RUNS, _IDLE_PERCENT = 5, 25
_CROWD_PX, _CROWD_FRAMES, _LANES = (1920, 1080), 300, 15


def _median_s(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(_RUNS):
        # An upload leaves work behind it, such as a copy for the browser's player.
        while psutil.cpu_percent(0.5) > _IDLE_PERCENT:
            pass
        began = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - began)
    return median(times_s)


def _cost(data: Path, *arguments: str | Path) -> tuple[float, float]:
    """Milliseconds for each second of the input, and peak megabytes."""
    finished = analyze(*arguments, detector=detector_in(data))
    closing = json.loads(finished.output.splitlines()[-1])
    return 1000 * closing["elapsed_s"] / closing["analysed_s"], finished.peak_mb


def start(data: Path, scratch: Path) -> None:
    clip = scratch / "short.mp4"
    ffmpeg("-i", standard_clip("30fps", data, scratch), "-t", "10", "-c", "copy", clip)
    print(f"vibes --help: {_median_s(lambda: run_python('-m', 'vibes_site', '--help')):.2f} s")
    took_s = _median_s(lambda: analyze("--out", scratch / "out", clip, detector=detector_in(data)))
    print(f"vibes analyze of 10 s at 720p, from start to exit: {took_s:.2f} s")


def upload(data: Path, scratch: Path) -> None:
    """Until the clip is done and each finding has its storyboard, against the command with `--out`."""
    os.environ["VIBES_DETECTOR"] = str(detector_in(data).resolve())
    with platform(1) as site, httpx.Client(base_url=f"http://{site.url}/api/v1", headers=site.key) as api:

        def finished(number: int) -> bool:
            if (state := api.get(f"clips/{number}/").json()["state"]) == "failed":
                sys.exit("The upload's analysis failed.")
            if state != "analysed":
                return False
            events = api.get("events/", params={"clip": number}).raise_for_status().json()["results"]
            return all(finding["storyboard"] for event in events for finding in event["findings"])

        def send(clip: Path) -> None:
            with clip.open("rb") as file:
                number = api.post("clips/", files={"file": file}).raise_for_status().json()["id"]
            while not finished(number):
                time.sleep(0.2)

        for name in ("sparse", "dense"):
            clip = standard_clip(name, data, scratch)
            command = partial(analyze, "--out", scratch / "out", clip, detector=detector_in(data))
            rest_s = _median_s(partial(send, clip))
            command_s = _median_s(command)
            print(f"{name}: REST {rest_s:.2f} s, the command {command_s:.2f} s, ratio {rest_s / command_s:.2f}")


def length(data: Path, scratch: Path) -> None:
    """The sparse clip, looped."""
    for minutes in (6, 60):
        clip = scratch / f"{minutes}.mp4"
        ffmpeg(
            "-stream_loop",
            "-1",
            "-i",
            standard_clip("sparse", data, scratch),
            "-t",
            f"{60 * minutes}",
            "-c",
            "copy",
            clip,
        )
        cost_ms, peak_mb = _cost(data, "--out", scratch / "out", clip)
        print(f"{minutes} minutes: {cost_ms:.1f} ms for each second, in {peak_mb:.0f} MB")


def crowd(data: Path, scratch: Path) -> None:
    """A synthetic road seen from above, as detections and as video, where only motion shows its vehicles."""
    size = "{}x{}".format(*_CROWD_PX)
    costs_ms: dict[str, list[float]] = {"detections": [], "video": []}
    for vehicles in (30, 300):
        frames = [_crowd_boxes(vehicles, frame / 10) for frame in range(_CROWD_FRAMES)]
        rows = [(frame, -1, *box, 0.9, 2) for frame, boxes in enumerate(frames, 1) for box in boxes]
        np.savetxt(scratch / "crowd.txt", rows, "%g", ",")
        costs_ms["detections"].append(_cost(data, "--fps", "10", "--frame-size", size, scratch / "crowd.txt")[0])
        costs_ms["video"].append(_cost(data, _crowd_video(frames, scratch))[0])
    for kind, (few_ms, many_ms) in costs_ms.items():
        print(f"{kind}: 30 vehicles take {few_ms:.0f} ms for each second, and 300 {many_ms / few_ms:.1f} times that")


def _crowd_boxes(vehicles: int, time_s: float) -> Floats:
    """Left, top, width and height."""
    places, lanes = np.divmod(np.arange(vehicles), _LANES)
    length_px = _CROWD_PX[0] - 40
    lefts = (length_px * places * _LANES / vehicles + 37 * lanes + (140 + 3 * lanes) * time_s) % length_px
    return np.column_stack([lefts, 40 + 68 * lanes, np.full(vehicles, 40), np.full(vehicles, 24)])


def _crowd_video(frames: list[Floats], scratch: Path) -> Path:
    random = np.random.default_rng(0)
    road = cv2.resize(random.integers(70, 110, (135, 240), np.uint8), _CROWD_PX)
    road[84::68, np.arange(_CROWD_PX[0]) % 60 < 30] = 230
    road = cv2.dilate(road, np.ones((7, 1), np.uint8))
    cars = [cv2.resize(random.integers(130, 255, (3, 5), np.uint8), (40, 24)) for _ in frames[0]]
    with (scratch / "crowd.raw").open("wb") as raw:
        for boxes in frames:
            picture = road.copy()
            for car, (left, top, width, height) in zip(cars, boxes.astype(int), strict=True):
                picture[top : top + height, left : left + width] = car
            raw.write(picture.tobytes())
    reading = "-f rawvideo -pix_fmt gray -r 10 -s {}x{}".format(*_CROWD_PX).split()
    ffmpeg(*reading, "-i", raw.name, "-pix_fmt", "yuv420p", "-preset", "veryfast", scratch / "crowd.mp4")
    return scratch / "crowd.mp4"


PARTS = {part.__name__: part for part in (start, length, crowd, upload)}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with data/footage and models/yolo11n.pt")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    run_python("-m", "vibes_site", "prepare", VIBES_DETECTOR=str(detector_in(options.data)))
    with TemporaryDirectory() as scratch:
        for name, part in PARTS.items():
            if options.only in (None, name):
                part(options.data, Path(scratch))


if __name__ == "__main__":
    main()
