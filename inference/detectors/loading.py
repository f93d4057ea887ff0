"""Choosing a detector and the device that runs it."""

import ctypes
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from inference.detectors.detector import Detector, NeuralDetector
from inference.detectors.weights import Weights, find_weights
from inference.errors import DetectorUnavailableError

logger = logging.getLogger(__name__)

DEFAULT_ON_CPU, DEFAULT_ON_CUDA = "yolo26s.pt", "yolo26l.pt"
FALLBACK = "hf:facebook/detr-resnet-50"
_YOLO11N_FLOPS_PER_PIXEL = 15_600
_CUDA_SPEED_UP = 20  # Nominal: a mid-range card against two cores.
_CUDA_BATCH_PIXELS = 16 * 640 * 640
_HOW_TO_SUPPLY = (
    "Set VIBES_DETECTOR to an Ultralytics YOLO name or .pt file, or to hf: and a Transformers model's id or folder."
)


def load_detector(name: str | None, models_dir: Path, sizes_px: Sequence[tuple[int, int]] = ()) -> Detector:
    """`name` is as in `VIBES_DETECTOR`. `sizes_px` are images to expect. Raises `DetectorUnavailableError`."""
    cuda = _has_cuda()
    try:
        detector = _load(name, models_dir, cuda) if name else _load_default(models_dir, cuda)
    except DetectorUnavailableError as error:
        raise DetectorUnavailableError(f"{error} {_HOW_TO_SUPPLY}") from error
    detector.warm(sizes_px)
    return detector


def _load_default(models_dir: Path, cuda: bool) -> NeuralDetector:
    preferred = DEFAULT_ON_CUDA if cuda else DEFAULT_ON_CPU
    if find_weights(FALLBACK, models_dir).path.exists() and not find_weights(preferred, models_dir).path.exists():
        # Trying again on each start would have an offline control room wait on the network every time.
        why = f"The detector {preferred} has not been downloaded."
    else:
        try:
            return _load(preferred, models_dir, cuda)
        except DetectorUnavailableError as error:
            why = str(error)
    try:
        detector = _load(FALLBACK, models_dir, cuda)
    except DetectorUnavailableError as error:
        raise DetectorUnavailableError(f"{why} {error}") from error
    detector.notice = (
        f"{why} Using {FALLBACK}, which is slower and so looks less often. "
        f"Put {preferred} in the models folder, or set VIBES_DETECTOR={preferred} to download it."
    )
    logger.warning("%s", detector.notice)
    return detector


def _load(name: str, models_dir: Path, cuda: bool) -> NeuralDetector:
    try:
        weights = find_weights(name, models_dir)
        weights.ensure()
        return _on_cuda(weights) if cuda else _on_cpu(weights, models_dir)
    except (DetectorUnavailableError, OSError) as error:
        raise DetectorUnavailableError(f"The detector {name} is unavailable: {str(error).rstrip('.')}.") from error


# Each imports its own runtime, so that a process pays only for the one that it uses.
def _on_cpu(weights: Weights, models_dir: Path) -> NeuralDetector:
    from inference.detectors.cpu import load_on_cpu

    head, run = load_on_cpu(weights, models_dir)
    cost = max(round(head.flops_per_pixel / _YOLO11N_FLOPS_PER_PIXEL, 1), 0.1)
    return NeuralDetector(weights.name, cost, head, run, batch_pixels=0)


def _on_cuda(weights: Weights) -> NeuralDetector:
    from inference.detectors.cuda import load_on_torch

    head, run = load_on_torch(weights.path, "cuda")
    # A GPU is spent on a larger model and on more cameras. More looks would cost the CPU, and change the events.
    cost = max(round(head.flops_per_pixel / _YOLO11N_FLOPS_PER_PIXEL / _CUDA_SPEED_UP, 1), 1)
    return NeuralDetector(weights.name, cost, head, run, _CUDA_BATCH_PIXELS)


def _has_cuda() -> bool:
    # Importing torch takes seconds and hundreds of megabytes, so first see whether there is a driver at all.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
