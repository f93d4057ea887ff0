"""From frames to sightings: foreground and optical flow on every frame, a neural detector on a budget."""

from inference.perception.perceiver import Perceiver

__all__ = ["Perceiver"]
