"""Video files as upright frames of one size on one increasing clock."""

from inference.video.frame import Frame
from inference.video.reader import Video, frames_at

__all__ = ["Frame", "Video", "frames_at"]
