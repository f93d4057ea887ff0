"""Focused visual evidence for an event (the paper's section 4.3.1)."""

from inference.evidence.window import event_window

__all__ = ["event_window"]
