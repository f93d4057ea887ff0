"""Running a detector on torch, in 16-bit floats."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import torch
from torch import Tensor

from inference.detections import Floats, Image
from inference.detectors.heads import Head
from inference.detectors.networks import Network, load_network
from inference.detectors.weights import first_line
from inference.errors import DetectorUnavailableError

_KEPT_SHAPES = 32
_Outputs = tuple[Tensor, Tensor]


def load_on_torch(weights: Path, device: str) -> tuple[Head, "TorchRunner"]:
    try:
        network = load_network(weights)
        return network.describe(), TorchRunner(network, device)
    except Exception as error:  # The weights are the user's, and each library has its own ways to refuse them.
        raise DetectorUnavailableError(first_line(error)) from error


class TorchRunner:
    """Python takes several times longer to launch a YOLO's kernels than a GPU takes to run them, so on CUDA each shape
    is recorded once as a graph and replayed. Transformers models may read results on the host, which cannot be
    recorded."""

    def __init__(self, network: Network, device: str) -> None:
        self._device = torch.device(device)
        self._network = network.to(self._device, memory_format=torch.channels_last)
        self._replays = self._device.type == "cuda" and bool(network.strides_px)
        self._plan_for = lru_cache(_KEPT_SHAPES)(self._plan)
        self._lock = threading.Lock()

    def __call__(self, batch: Image) -> tuple[Floats, Floats]:
        count = len(batch)
        with self._lock, torch.inference_mode():
            # Batches are rounded up to a power of two, so that there are few shapes.
            images, run = self._plan_for((1 << (count - 1).bit_length(), *batch.shape[1:]))
            images[:count].copy_(torch.from_numpy(batch))
            boxes, scores = (output[:count].cpu().float().numpy() for output in run())
            return boxes, scores

    def _plan(self, shape: tuple[int, ...]) -> tuple[Tensor, Callable[[], _Outputs]]:
        images = torch.zeros(shape, dtype=torch.uint8, device=self._device)
        run = partial(self._predict, images)
        return images, _recorded(run) if self._replays else run

    def _predict(self, images: Tensor) -> _Outputs:
        # Autocast leaves softmax and normalisation in 32 bits, where 16 would overflow. Graphs forbid its cache.
        with torch.autocast(self._device.type, torch.float16, cache_enabled=False):
            return self._network(images)


def _recorded(run: Callable[[], _Outputs]) -> Callable[[], _Outputs]:
    """The recipe in PyTorch's notes on CUDA graphs: warm up on a side stream, then capture."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            run()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        outputs = run()

    def replay() -> _Outputs:
        graph.replay()
        return outputs

    return replay
