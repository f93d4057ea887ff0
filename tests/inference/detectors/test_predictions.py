"""Our exports and decoding against the predictions of each model's own library."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from inference.boxes import ious
from inference.detections import Kind
from inference.detectors import load_detector
from inference.detectors.cuda import load_on_torch
from inference.detectors.detector import NeuralDetector
from inference.detectors.loading import FALLBACK
from inference.detectors.networks import load_network
from inference.detectors.weights import find_weights
from inference.synthetic import Road, Stop
from inference.video import frames_at

COCO_ROAD_USERS = [kind for kind in Kind if kind != Kind.UNKNOWN]


@pytest.fixture(scope="module")
def traffic(shared):
    return frames_at(shared / "data/footage/normal_detrac_mvi_40191.mp4", [1])[0].bgr(size_px=(640, 384))


@pytest.fixture(scope="module")
def yolo(yolo_weights, models_dir):
    return load_detector(str(yolo_weights), models_dir)


def assert_agree(found, boxes, scores, sure):
    """Each confident box of either has a twin in the other. The slack is for processors that compute in 16 bits."""
    overlap = ious(found.boxes, boxes)
    assert (scores > sure).sum() >= 5
    assert overlap.max(axis=0)[scores > sure].min() > 0.8
    assert overlap.max(axis=1)[found.scores > sure].min() > 0.8
    assert found.scores[overlap.argmax(axis=0)][scores > sure] == pytest.approx(scores[scores > sure], abs=0.08)


def ultralytics_boxes(ultralytics, weights, image, **options):
    result = ultralytics.YOLO(weights).predict(image, imgsz=image.shape[:2], device="cpu", verbose=False, **options)
    return result[0].boxes.xyxy.numpy(), result[0].boxes.conf.numpy()


@pytest.mark.parametrize("region", [np.s_[:, :], np.s_[:256, 160:480]])
def test_yolo_finds_what_ultralytics_finds(yolo, yolo_weights, ultralytics, traffic, region):
    image = np.ascontiguousarray(traffic[region])
    options = {"conf": 0.1, "iou": 0.6, "agnostic_nms": True, "classes": COCO_ROAD_USERS}
    assert_agree(yolo.detect([image])[0], *ultralytics_boxes(ultralytics, yolo_weights, image, **options), sure=0.4)
    assert (yolo.name, yolo.cost, yolo.notice) == ("yolo11n.pt", 1, None)


def test_images_of_mixed_shapes_come_back_in_order(yolo, traffic):
    images = [traffic[:192, 192:384], traffic, np.zeros((192, 192, 3), np.uint8), traffic[64:256, 256:448]]
    together, apart = yolo.detect(images), [yolo.detect([image])[0] for image in images]
    assert [len(found) > 0 for found in together] == [True, True, False, True]
    for first, second in zip(together, apart, strict=True):
        assert first.boxes[first.scores > 0.3] == pytest.approx(second.boxes[second.scores > 0.3], abs=0.5)
    assert yolo.detect([]) == []


def test_the_cuda_code_run_on_a_cpu_finds_the_same(yolo, yolo_weights, traffic):
    on_torch = NeuralDetector("torch", 1, *load_on_torch(yolo_weights, "cpu"), batch_pixels=1)
    expected = yolo.detect([traffic])[0]
    assert_agree(on_torch.detect([traffic])[0], expected.boxes, expected.scores, sure=0.4)


def test_a_padded_cuda_batch_keeps_nothing_of_the_batch_before(yolo_weights, traffic):
    on_torch = NeuralDetector("torch", 1, *load_on_torch(yolo_weights, "cpu"), batch_pixels=10**6)
    cars, blank = traffic[:160, 224:384], np.zeros((96, 128, 3), np.uint8)
    assert [len(found) > 0 for found in on_torch.detect([cars] * 4)] == [True] * 4
    assert [len(found) > 0 for found in on_torch.detect([blank, cars, blank])] == [False, True, False]


@pytest.mark.parametrize("architecture", ["yolov8n", "yolov10n", "yolo26n", "yolo26n-p6"])
def test_each_yolo_generation_decodes_as_in_ultralytics(untrained_yolo, ultralytics, picture, architecture):
    weights = untrained_yolo(architecture)
    network = load_network(weights)
    detector = NeuralDetector("", 1, network.describe(), lambda batch: run(network, batch), batch_pixels=1)
    found = detector.detect([picture])[0]
    boxes, scores = ultralytics_boxes(ultralytics, weights, picture, conf=0.1, iou=1.0, max_det=10_000)
    best = found[np.argsort(-found.scores)[:20]]
    gaps_px = np.abs(best.boxes[:, None] - boxes).max(axis=2)
    assert gaps_px.min(axis=1) == pytest.approx(np.zeros(20), abs=0.25)
    assert set(found.kinds) <= {Kind.CAR, Kind.PERSON}
    assert (best.scores <= scores[gaps_px.argmin(axis=1)] + 1e-3).all()


def run(network, batch):
    return [output.numpy() for output in network(torch.from_numpy(batch))]


def test_detr_finds_what_transformers_finds(models_dir, picture):
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    detector, folder = load_detector(FALLBACK, models_dir), find_weights(FALLBACK, models_dir).path
    processor, model = AutoImageProcessor.from_pretrained(folder), AutoModelForObjectDetection.from_pretrained(folder)
    with torch.no_grad():
        output = model(**processor(picture[..., ::-1].copy(), do_resize=False, return_tensors="pt"))
    expected = processor.post_process_object_detection(output, 0.1, [picture.shape[:2]])[0]
    names = np.array([model.config.id2label[label] for label in expected["labels"].tolist()])
    vehicles = np.isin(names, ["car", "truck", "bus"])
    boxes = np.clip(expected["boxes"].numpy()[vehicles], 0, (640, 384) * 2)
    found = detector.detect([picture])[0]
    uncalibrated = replace(found, scores=found.scores ** (1 / 12))
    assert_agree(uncalibrated, boxes, expected["scores"].numpy()[vehicles], sure=0.9)
    assert detector.name == FALLBACK


def test_detr_finds_one_truck_in_a_small_crop_of_one_truck(models_dir):
    road = Road(duration_s=1, flow_per_lane_hour=0, incidents=[Stop(at_s=0, kind=Kind.TRUCK)])
    box = road.truth[0].trails[0].boxes[0]
    left, top = box[:2].astype(int) - 50
    found = load_detector(FALLBACK, models_dir).detect([next(road.pictures())[top : top + 160, left : left + 160]])[0]
    assert len(found) == 1
    assert ious(found.boxes, box[None] - (left, top) * 2) > 0.7


def test_a_cached_detector_on_a_cpu_needs_neither_torch_nor_the_network(models_dir):
    load_detector(FALLBACK, models_dir)
    script = f"""
import os, sys, numpy, pathlib
sys.addaudithook(lambda event, _: event in ("socket.getaddrinfo", "socket.connect") and os._exit(3))
from inference.detectors import loading
loading._has_cuda = lambda: False
loading.load_detector({FALLBACK!r}, pathlib.Path({str(models_dir)!r})).detect([numpy.zeros((64, 64, 3), "uint8")])
print([name for name in ("torch", "transformers", "ultralytics", "openvino_telemetry") if sys.modules.get(name)])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
