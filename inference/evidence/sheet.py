"""Crops laid out as one picture, each enlarged under its caption."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from inference.detections import Image, Ints
from inference.evidence.crops import Framing, Region, crop_around
from inference.evidence.marks import marked
from inference.evidence.tones import tone_curve
from inference.records import Event
from inference.video import Frame

CAPTION_PX = 32
GUTTER_PX = 2
BACKGROUND = (28, 24, 22)
JPEG_QUALITY = 88
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True, slots=True)
class Sheet:
    """Panels of one size, two to a row."""

    panel_px: tuple[int, int]
    framing: Framing

    def jpeg(self, event: Event, frames: Mapping[str, Frame]) -> bytes:
        """A panel for each frame, under its title."""
        space_px = np.subtract(self.panel_px, (2 * GUTTER_PX, CAPTION_PX))
        regions = [
            crop_around(event, frame.time_s, self.framing, space_px[0] / space_px[1], frame.luma.shape[::-1])
            for frame in frames.values()
        ]
        crops = [frame.bgr(each, _fitted(each, space_px)) for frame, each in zip(frames.values(), regions, strict=True)]
        curve = tone_curve(crops)
        panels = [
            self._panel(
                marked(curve[crop], region, event, frame.time_s),
                f"{title}   {frame.time_s:.1f} s",
                _from_alert(frame.time_s - event.alert_s),
            )
            for (title, frame), region, crop in zip(frames.items(), regions, crops, strict=True)
        ]
        return to_jpeg(np.vstack([np.hstack(panels[first : first + 2]) for first in range(0, len(panels), 2)]))

    def _panel(self, picture: Image, title: str, remark: str) -> Image:
        width_px, height_px = self.panel_px
        panel = np.tile(np.array(BACKGROUND, np.uint8), (height_px, width_px, 1))
        rows, columns = picture.shape[:2]
        top, left = CAPTION_PX + (height_px - CAPTION_PX - rows) // 2, (width_px - columns) // 2
        panel[top : top + rows, left : left + columns] = picture
        cv2.putText(panel, title, (10, 24), _FONT, 0.75, (255, 255, 255), 2, cv2.LINE_AA)
        (remark_px, _), _ = cv2.getTextSize(remark, _FONT, 0.6, 1)
        cv2.putText(panel, remark, (width_px - remark_px - 10, 23), _FONT, 0.6, (205, 205, 205), 1, cv2.LINE_AA)
        return panel


def to_jpeg(picture: Image) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _fitted(region: Region, space_px: Ints) -> tuple[int, int]:
    """The largest size that fits without distortion."""
    size_px = np.subtract(region[2:], region[:2])
    width_px, height_px = np.maximum(np.round(size_px * (space_px / size_px).min()), 1)
    return int(width_px), int(height_px)


def _from_alert(offset_s: float) -> str:
    if abs(offset_s) < 0.05:
        return "at the alert"
    return f"{abs(offset_s):.1f} s {'before' if offset_s < 0 else 'after'} the alert"
