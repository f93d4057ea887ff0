"""What a camera has learned about its road, with no calibration."""

from inference.scene.flow import Usual
from inference.scene.ground import GroundPlane
from inference.scene.scene import Scene

__all__ = ["GroundPlane", "Scene", "Usual"]
