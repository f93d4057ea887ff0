"""Neural detectors of road users: Ultralytics YOLO or Transformers models, on OpenVINO or CUDA."""

from inference.detectors.detector import Detector
from inference.detectors.loading import load_detector

__all__ = ["Detector", "load_detector"]
