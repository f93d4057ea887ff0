import cv2
import numpy as np
import pytest
from av import VideoFrame

from inference.perception.flames import Flames
from inference.video.frame import FrameMaker, Geometry

ORANGE, BLUISH = (20, 130, 255), (255, 190, 150)


def night(time_s, glow, flickers, from_s):
    """A synthetic dark road on which something white-hot appears at `from_s`."""
    picture = np.full((240, 320, 3), 40, np.uint8)
    if time_s >= from_s:
        height = 35 + flickers * (round(time_s * 10) * 7 % 15)
        cv2.ellipse(picture, (160, 120), (32, height + 15), 0, 0, 360, glow, -1)
        cv2.ellipse(picture, (160, 120), (18, height), 0, 0, 360, (255, 255, 255), -1)
    return FrameMaker(Geometry(320, 240, 0)).make(VideoFrame.from_ndarray(picture, "bgr24"), time_s, False)


def last_box(*look):
    flames = Flames(night(0, *look))
    return [flames.find(night(index / 10, *look)) for index in range(1, 60)][-1]


def test_a_new_flickering_orange_blaze_is_found():
    assert last_box(ORANGE, True, 1) == pytest.approx([142, 80, 178, 160], abs=6)


@pytest.mark.parametrize(
    "look", [(ORANGE, False, 1), (BLUISH, True, 1), (ORANGE, True, 0)], ids=["a lamp", "a beacon", "there before"]
)
def test_other_bright_things_are_not(look):
    assert last_box(*look) is None
