"""`python -m benchmarks.peers JOB CLIP WEIGHTS`: one job that VIBES is compared with, on the CPU.

Each job loads its model and warms it up before the clock starts. The last line printed is JSON.
"""

import json
import math
import os
import sys
import time
import warnings
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import av
import numpy as np

from inference.detections import Kind
from inference.detectors.privacy import switch_off_telemetry

RATE_HZ = 10
_SIDE_PX = 640
_ROAD_USERS = [int(kind) for kind in Kind if kind != Kind.UNKNOWN]
Work = Callable[[], int]  # Returns how many frames it dealt with.


class Clip:
    def __init__(self, path: Path) -> None:
        with av.open(f"file:{path}") as container:
            stream = container.streams.video[0]
            self.path, self.width_px, self.height_px = path, stream.width, stream.height
            self.fps = float(stream.average_rate or stream.guessed_rate or 25)
            self.duration_s = sum(packet.size > 0 for packet in container.demux(stream)) / self.fps
        self.stride = max(1, int(self.fps / RATE_HZ + 0.5))

    @property
    def fitted_px(self) -> list[int]:
        """The height and width of the smallest input that holds the whole frame at YOLO's usual scale."""
        scale = _SIDE_PX / max(self.width_px, self.height_px)
        return [32 * math.ceil(round(side * scale) / 32) for side in (self.height_px, self.width_px)]

    def blank(self) -> np.ndarray:
        return np.zeros((self.height_px, self.width_px, 3), np.uint8)


def decoding(clip: Clip, weights: Path) -> Work:
    def work() -> int:
        with av.open(f"file:{clip.path}") as container:
            container.streams.video[0].thread_type = "AUTO"
            return sum(1 for _ in container.decode(video=0))

    return work


def export(clip: Clip, weights: Path) -> Work:
    """Ultralytics' own export, beside the weights. A fixed shape with no spare padding is its fastest."""
    from ultralytics import YOLO

    YOLO(weights).export(format="openvino", imgsz=clip.fitted_px, device="cpu")
    return lambda: 0


def bytetrack(clip: Clip, weights: Path) -> Work:
    from ultralytics import YOLO

    model = YOLO(weights.with_name(f"{weights.stem}_openvino_model"), task="detect")
    options = {"tracker": "bytetrack.yaml", "imgsz": clip.fitted_px, "classes": _ROAD_USERS, "device": "intel:cpu"}
    model.track(clip.blank(), **options)
    return lambda: sum(1 for _ in model.track(str(clip.path), stream=True, vid_stride=clip.stride, **options))


def sahi(clip: Clip, weights: Path) -> Work:
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers import BYTETracker
    from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace

    model = AutoDetectionModel.from_pretrained("ultralytics", model_path=str(weights), device="cpu")
    tracker = BYTETracker(IterableSimpleNamespace(**YAML.load(ROOT / "cfg/trackers/bytetrack.yaml")))

    def track(rgb: np.ndarray) -> None:
        sliced = get_sliced_prediction(rgb, model, slice_height=_SIDE_PX, slice_width=_SIDE_PX, verbose=0)
        found = [each for each in sliced.object_prediction_list if each.category.id in _ROAD_USERS]
        rows = [(*each.bbox.to_xyxy(), each.score.value, each.category.id) for each in found]
        tracker.update(Boxes(np.array(rows, np.float32).reshape(-1, 6), rgb.shape[:2]))

    def work() -> int:
        count = 0
        with av.open(f"file:{clip.path}") as container:
            container.streams.video[0].thread_type = "AUTO"
            for frame in islice(container.decode(video=0), 0, None, clip.stride):
                track(frame.to_ndarray(format="rgb24"))
                count += 1
        return count

    track(clip.blank())
    return work


JOBS = {job.__name__: job for job in (decoding, export, bytetrack, sahi)}


def main(job: str, path: str, weights: str) -> None:
    switch_off_telemetry()
    os.environ.update(YOLO_CONFIG_DIR=str(Path(weights).parent), YOLO_VERBOSE="0")
    warnings.simplefilter("ignore", FutureWarning)
    # Ultralytics would otherwise hold the peers to one thread.
    os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count()))
    clip = Clip(Path(path))
    work = JOBS[job](clip, Path(weights))
    began = time.perf_counter()
    frames = work()
    print(json.dumps({"analysed_s": clip.duration_s, "elapsed_s": time.perf_counter() - began, "frames": frames}))


if __name__ == "__main__":
    main(*sys.argv[1:])
