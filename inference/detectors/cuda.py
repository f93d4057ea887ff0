"""Running a detector on torch, in 16-bit floats."""

import threading
from pathlib import Path

import torch

from inference.detections import Floats, Image
from inference.detectors.heads import Head
from inference.detectors.networks import Network, load_network
from inference.detectors.weights import first_line
from inference.errors import DetectorUnavailableError


def load_on_torch(weights: Path, device: str) -> tuple[Head, "TorchRunner"]:
    try:
        network = load_network(weights)
        return network.describe(), TorchRunner(network, device)
    except Exception as error:  # The weights are the user's, and each library has its own ways to refuse them.
        raise DetectorUnavailableError(first_line(error)) from error


class TorchRunner:
    def __init__(self, network: Network, device: str) -> None:
        self._device = torch.device(device)
        self._network = network.to(self._device, memory_format=torch.channels_last)
        self._lock = threading.Lock()

    def __call__(self, batch: Image) -> tuple[Floats, Floats]:
        # Autocast leaves softmax and normalisation in 32 bits, where 16 would overflow.
        with self._lock, torch.inference_mode(), torch.autocast(self._device.type, torch.float16):
            boxes, scores = self._network(torch.from_numpy(batch).to(self._device))
            return boxes.float().cpu().numpy(), scores.float().cpu().numpy()
