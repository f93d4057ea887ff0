"""The detector that this process is set to use, loaded once."""

from functools import cache

from django.conf import settings

from inference.detectors import Detector, load_detector

_load = cache(load_detector)


def configured_detector() -> Detector:
    """Raises `DetectorUnavailableError`."""
    return _load(settings.DETECTOR, settings.MODELS_DIR)
