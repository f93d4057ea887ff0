"""Running a detector on OpenVINO, from an export that is made once."""

import json
import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np

import inference
from inference.detections import Floats, Image
from inference.detectors.detector import CROP_PX
from inference.detectors.heads import Head
from inference.detectors.privacy import switch_off_telemetry
from inference.detectors.weights import Weights, make_once
from inference.errors import DetectorUnavailableError

switch_off_telemetry()
import openvino as ov  # noqa: E402

logger = logging.getLogger(__name__)

GRAPH_FILE, HEAD_FILE = "graph.xml", "head.json"
_EXPORT_VERSION = 3  # Raise it when `networks` changes what the graph computes.
_EXPORT_TIMEOUT_S = 900


def load_on_cpu(weights: Weights, models_dir: Path) -> tuple[Head, "OpenVinoRunner"]:
    release = ov.get_version().partition("-")[0]
    folder = models_dir / "openvino" / f"{weights.path.stem}-{weights.digest()}-{release}-{_EXPORT_VERSION}"
    make_once(folder, lambda draft: _export(weights, draft))
    try:
        stored = json.loads((folder / HEAD_FILE).read_text())
        stored.update(kinds=tuple(stored["kinds"]), strides_px=tuple(stored["strides_px"]))
        head = Head(**stored)
        return head, OpenVinoRunner(folder, crops=bool(head.strides_px) and CROP_PX % max(head.strides_px) == 0)
    except (OSError, ValueError, RuntimeError) as error:
        raise DetectorUnavailableError(f"its export is damaged; delete {folder} to have it made again") from error


class OpenVinoRunner:
    """One graph for any shape, and one for the small crops that most calls bring, where reshaping would cost as much
    as the work and a second thread gains nothing."""

    def __init__(self, folder: Path, *, crops: bool) -> None:
        # Pinned threads would put every worker process on the same cores.
        options = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        core = ov.Core()
        self._request = core.compile_model(folder / GRAPH_FILE, "CPU", options).create_infer_request()
        self._crop_request = None
        if crops:
            graph = core.read_model(folder / GRAPH_FILE)
            graph.reshape([1, CROP_PX, CROP_PX, 3])
            self._crop_request = core.compile_model(
                graph, "CPU", options | {"INFERENCE_NUM_THREADS": 1}
            ).create_infer_request()
        self._lock = threading.Lock()
        if crops:
            # A first call builds its kernels, which would otherwise hold up the first frames.
            for side in (CROP_PX, 2 * CROP_PX):
                self(np.zeros((1, side, side, 3), np.uint8))

    def __call__(self, batch: Image) -> tuple[Floats, Floats]:
        with self._lock:
            if self._crop_request is None or batch.shape[1:3] != (CROP_PX, CROP_PX):
                return self._request.infer([batch], share_inputs=True).to_tuple()
            boxes, scores = zip(*(self._crop_request.infer([crop[None]]).to_tuple() for crop in batch), strict=True)
            return np.concatenate(boxes), np.concatenate(scores)


def _export(weights: Weights, folder: Path) -> None:
    logger.info("Preparing the detector %s for this processor. This is done once.", weights.name)
    # The project may be running from a checkout that is not installed.
    search_path = [str(Path(inference.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-P", "-m", "inference.detectors.export", str(weights.path), str(folder)]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, errors="replace", timeout=_EXPORT_TIMEOUT_S
        )
    except subprocess.TimeoutExpired as error:
        raise DetectorUnavailableError(f"converting it took over {_EXPORT_TIMEOUT_S} s") from error
    if done.returncode < 0:
        raise DetectorUnavailableError(f"converting it ended on signal {-done.returncode}; memory may have run out")
    if done.returncode:
        raise DetectorUnavailableError(done.stderr.strip().rpartition("\n")[2])
