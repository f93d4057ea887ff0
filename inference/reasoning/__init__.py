"""A vision-language model's verdict on an event's evidence (the paper's section 4.3.2)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inference.reasoning.explanation import Explanation
from inference.reasoning.settings import VlmSettings, VlmSettingsError

if TYPE_CHECKING:
    from inference.reasoning.reasoner import Reasoner

__all__ = ["Explanation", "Reasoner", "VlmSettings", "VlmSettingsError"]


def __getattr__(name: str) -> Any:
    # The HTTP client is slow to import, and is of no use where no VLM is connected.
    if name == "Reasoner":
        return import_module("inference.reasoning.reasoner").Reasoner
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
