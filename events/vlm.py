"""The VLM that this process is set to use."""

import os

from inference.reasoning import VlmSettings


def vlm_settings() -> VlmSettings | None:
    return VlmSettings.from_environment(os.environ)
