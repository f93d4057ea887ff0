"""Both families as torch modules with one interface: a batch of BGR bytes in, raw boxes and scores out.

Importing this imports torch, so on a CPU only the exporting process does.
"""

import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import PIL.Image
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from inference.detections import Kind
from inference.detectors.heads import Head
from inference.detectors.privacy import switch_off_telemetry
from inference.errors import DetectorUnavailableError

# COCO's names, and those of the traffic data sets that detectors are most often fine-tuned on.
_KINDS = {kind.name.lower(): kind for kind in Kind if kind != Kind.UNKNOWN} | {
    "pedestrian": Kind.PERSON,
    "people": Kind.PERSON,
    "cyclist": Kind.BICYCLE,
    "van": Kind.CAR,
    "vehicle": Kind.CAR,
    "motor": Kind.MOTORCYCLE,
    "motorbike": Kind.MOTORCYCLE,
    "lorry": Kind.TRUCK,
}
# A softmax is sure of itself: DETR's 0.9 is right about as often as YOLO's 0.3, and under 0.8 it is mostly wrong.
_SOFTMAX_SCORE_POWER = 12
EXAMPLE_SHAPE = (2, 192, 256, 3)  # A batch of two, or a trace may take the batch for a constant.


class Network(nn.Module):
    """A subclass's `predict` takes normalised RGB, channels first."""

    strides_px: tuple[int, ...] = ()
    score_power = 1

    def __init__(self, labels: Mapping[int, str], mean: list[float], std: list[float]) -> None:
        super().__init__()
        known = {index: _KINDS[label.lower()] for index, label in labels.items() if label.lower() in _KINDS}
        if not known:
            raise DetectorUnavailableError("none of its classes is a road user, such as car, truck or person")
        self.kinds = tuple(map(int, known.values()))
        self.register_buffer("classes", torch.tensor(list(known)))
        self.register_buffer("mean", 255 * torch.tensor(mean).view(1, 3, 1, 1))
        self.register_buffer("scale", 1 / (255 * torch.tensor(std).view(1, 3, 1, 1)))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        rgb = images.to(self.mean.dtype).permute(0, 3, 1, 2).flip(1)
        return self.predict((rgb - self.mean) * self.scale)

    def describe(self) -> Head:
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            self(torch.zeros(EXAMPLE_SHAPE, dtype=torch.uint8))
        flops_per_pixel = counter.get_total_flops() / math.prod(EXAMPLE_SHAPE[:3])
        return Head(self.kinds, self.strides_px, flops_per_pixel, self.score_power)


def load_network(path: Path) -> Network:
    """From a Transformers folder or an Ultralytics file, in 32-bit floats on the CPU."""
    switch_off_telemetry()
    network = _Transformer(path) if path.is_dir() else _Yolo(path)
    return network.eval().requires_grad_(False)


class _Yolo(Network):
    def __init__(self, path: Path) -> None:
        with ultralytics_contained():
            from ultralytics.nn.modules.head import Detect, v10Detect
            from ultralytics.nn.tasks import load_checkpoint

            model, _ = load_checkpoint(str(path))
        if type(model.model[-1]) not in (Detect, v10Detect):
            raise DetectorUnavailableError("it is not a plain YOLO detection model (for RT-DETR, use an hf: model)")
        super().__init__(model.names, [0.0] * 3, [1.0] * 3)
        model = model.fuse(verbose=False)
        self.strides_px = tuple(int(stride) for stride in model.stride)
        model.model[-1] = _RawHead(model.model[-1], self.classes)
        self.model = model

    def predict(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        return self.model(rgb)


class _RawHead(nn.Module):
    """YOLO's last layer without its box decoding, scoring only the classes that we use."""

    def __init__(self, head: Any, classes: Tensor) -> None:
        super().__init__()
        self.f, self.i = head.f, head.i  # Ultralytics' names for a layer's inputs and its index.
        branch = head.one2one if head.end2end else head.one2many
        self.box_head, self.class_head = branch["box_head"], branch["cls_head"]
        for level in self.class_head:
            last = level[-1]
            last.weight, last.bias = nn.Parameter(last.weight[classes]), nn.Parameter(last.bias[classes])

    def forward(self, levels: list[Tensor]) -> tuple[Tensor, Tensor]:
        boxes, logits = (
            torch.cat([layer(level).flatten(2) for layer, level in zip(head, levels, strict=True)], dim=2)
            for head in (self.box_head, self.class_head)
        )
        return boxes, logits.sigmoid()


class _Transformer(Network):
    def __init__(self, folder: Path) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        model = AutoModelForObjectDetection.from_pretrained(folder, use_safetensors=True, dtype=torch.float32)
        processor = AutoImageProcessor.from_pretrained(folder)
        mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0.0] * 3, [1.0] * 3)
        super().__init__(model.config.id2label, list(mean), list(std))
        self.model = model
        with torch.no_grad():
            logits = model(pixel_values=torch.zeros(EXAMPLE_SHAPE).permute(0, 3, 1, 2)).logits
        # DETR and YOLOS have a further class for "no object"; their successors score each class by itself.
        self.exclusive = logits.shape[-1] > model.config.num_labels
        self.score_power = _SOFTMAX_SCORE_POWER if self.exclusive else 1

    def predict(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(pixel_values=rgb)
        scores = output.logits.softmax(-1) if self.exclusive else output.logits.sigmoid()
        return output.pred_boxes.transpose(1, 2), scores.index_select(2, self.classes).transpose(1, 2)


@contextmanager
def ultralytics_contained() -> Iterator[None]:
    """Loads checkpoints without running their code, and undoes what importing Ultralytics does to other libraries."""
    threads, open_image, environment = cv2.getNumThreads(), PIL.Image.open, dict(os.environ)
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(YOLO_CONFIG_DIR=settings, YOLO_VERBOSE="0", ULTRALYTICS_SAFE_LOAD="1")
        try:
            yield
        finally:
            cv2.setNumThreads(threads)
            PIL.Image.open = open_image
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment)
