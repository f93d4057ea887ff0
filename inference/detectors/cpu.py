"""Running a detector on OpenVINO, from an export that is made once."""

import json
import logging
import os
import subprocess
import sys
import threading
from functools import lru_cache
from math import ceil, prod
from pathlib import Path

import inference
from inference.detections import Floats, Image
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
_KEPT_SHAPES = 24
_FLOPS_A_THREAD = 7e9  # A second thread costs a third more in all, which only a long wait is worth.


def load_on_cpu(weights: Weights, models_dir: Path) -> tuple[Head, "OpenVinoRunner"]:
    release = ov.get_version().partition("-")[0]
    folder = models_dir / "openvino" / f"{weights.path.stem}-{weights.digest()}-{release}-{_EXPORT_VERSION}"
    make_once(folder, lambda draft: _export(weights, draft))
    try:
        stored = json.loads((folder / HEAD_FILE).read_text())
        stored.update(kinds=tuple(stored["kinds"]), strides_px=tuple(stored["strides_px"]))
        head = Head(**stored)
        return head, OpenVinoRunner(folder, head.flops_per_pixel)
    except (OSError, ValueError, RuntimeError) as error:
        raise DetectorUnavailableError(f"its export is damaged; delete {folder} to have it made again") from error


class OpenVinoRunner:
    """Compiles the graph for each shape that it meets. A camera brings three, and each then runs up to twice as fast as
    on a graph for any shape."""

    def __init__(self, folder: Path, flops_per_pixel: float) -> None:
        self._core, self._flops_per_pixel = ov.Core(), flops_per_pixel
        self._graph = self._core.read_model(folder / GRAPH_FILE)
        self._request_for = lru_cache(_KEPT_SHAPES)(self._compile)

    def __call__(self, batch: Image) -> tuple[Floats, Floats]:
        request, in_use = self._request_for(batch.shape)
        with in_use:
            return request.infer([batch], share_inputs=True).to_tuple()

    def _compile(self, shape: tuple[int, ...]) -> "tuple[ov.InferRequest, threading.Lock]":
        graph = self._graph.clone()
        graph.reshape(list(shape))
        options = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": ceil(prod(shape[:3]) * self._flops_per_pixel / _FLOPS_A_THREAD),
            "ENABLE_CPU_PINNING": False,  # Pinned threads would put every worker process on the same cores.
        }
        return self._core.compile_model(graph, "CPU", options).create_infer_request(), threading.Lock()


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
