"""Whether a place still looks as it did when a vehicle stood there."""

from collections.abc import Sequence

import cv2
import numpy as np

from inference.video import Frame

SIDE_PX, SLACK_PX = 16, 2  # The slack allows for a swaying pole.
ALIKE = 0.75


def take(frame: Frame, box: Sequence[float]) -> bytes:
    return _patch(frame, box, 0).tobytes()


def still_there(frame: Frame, box: Sequence[float], pixels: bytes) -> bool:
    then = np.frombuffer(pixels, np.uint8).reshape(SIDE_PX, SIDE_PX)
    # OpenCV scores a flat pattern as matching anything.
    return bool(
        then.std() > 2 and cv2.matchTemplate(_patch(frame, box, SLACK_PX), then, cv2.TM_CCOEFF_NORMED).max() > ALIKE
    )


def _patch(frame: Frame, box: Sequence[float], slack_px: int) -> cv2.typing.MatLike:
    left, top, width, height = box
    side_px = SIDE_PX + 2 * slack_px
    size_px = max(1, round(width * side_px / SIDE_PX)), max(1, round(height * side_px / SIDE_PX))
    rows, columns = frame.luma.shape
    centre = min(max(left + width / 2, 0), columns - 1), min(max(top + height / 2, 0), rows - 1)
    return cv2.resize(cv2.getRectSubPix(frame.luma, size_px, centre), (side_px, side_px), interpolation=cv2.INTER_AREA)
