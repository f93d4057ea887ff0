"""What a camera has learned about its road, with no calibration."""

from inference.scene.carriageways import Arrow
from inference.scene.flow import Usual
from inference.scene.ground import CarSizes, GroundPlane
from inference.scene.scene import Scene

__all__ = ["Arrow", "CarSizes", "GroundPlane", "Scene", "Usual"]
