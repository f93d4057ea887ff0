"""Keeps the libraries that run detectors from reporting home. Call before importing any of them."""

import os
import sys


def switch_off_telemetry() -> None:
    os.environ.update(
        HF_HUB_DISABLE_TELEMETRY="1",
        YOLO_OFFLINE="1",  # No DNS probe on import, and no analytics.
        YOLO_AUTOINSTALL="0",
    )
    # Importing OpenVINO sends an event, unless this module fails to import: then it uses its own silent stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
