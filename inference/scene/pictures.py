"""Recognises a view by its picture."""

import cv2
import numpy as np

from inference.detections import Floats, Image

PICTURE_SIZE_PX = (96, 72)
_MARGIN_PX = 9


def likeness(known: Image, new: Image) -> tuple[float, complex]:
    """The best correlation of two pictures' edges, and where the new one then lies, as shares of width and height."""
    inner = _edges(new)[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(_edges(known), inner, cv2.TM_CCOEFF_NORMED))
    return best, complex(*((_MARGIN_PX - np.array(place)) / PICTURE_SIZE_PX))


def _edges(picture: Image) -> Floats:
    """Edges outlast a change of light. The root keeps a caption's from drowning the road's."""
    return np.sqrt(np.hypot(cv2.Sobel(picture, cv2.CV_32F, 1, 0), cv2.Sobel(picture, cv2.CV_32F, 0, 1)))
