"""One tracker for detector boxes, foreground blobs and optical flow."""

from inference.tracking.sightings import Sightings
from inference.tracking.tracker import Tracker

__all__ = ["Sightings", "Tracker"]
