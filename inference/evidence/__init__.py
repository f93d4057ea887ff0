"""Focused visual evidence for an event (the paper's section 4.3.1)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inference.evidence.window import event_window

if TYPE_CHECKING:
    from inference.evidence.cut import Evidence, cut_evidence

__all__ = ["Evidence", "cut_evidence", "event_window"]


def __getattr__(name: str) -> Any:
    # Cutting needs OpenCV and PyAV, which those who only ask for a window should not have to load.
    if name in __all__:
        return getattr(import_module("inference.evidence.cut"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
