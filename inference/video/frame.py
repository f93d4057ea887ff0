"""A decoded picture, kept as YUV planes so that only the pixels asked for are ever converted."""

from dataclasses import dataclass, field
from functools import cache
from typing import Self, cast

import cv2
import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from inference.detections import Floats, Image
from inference.video.pyramid import Pyramid

_PLANAR_8_BIT = frozenset(f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (411, 420, 422, 440, 444))
# The shares of red and blue in luma, by FFmpeg's AVColorSpace. Anything else is BT.601.
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_BT601 = (0.299, 0.114)


@dataclass(frozen=True, slots=True)
class Geometry:
    """The size of the upright picture in square pixels, and the anticlockwise turns that make it upright."""

    width_px: int
    height_px: int
    quarter_turns: int

    @classmethod
    def of(cls, picture: VideoFrame, pixel_aspect: float) -> Self:
        # The short side of a pixel is stretched, so that no detail is lost.
        width, height = round(picture.width * max(pixel_aspect, 1)), round(picture.height / min(pixel_aspect, 1))
        turns = round(picture.rotation / 90) % 4
        return cls(height, width, turns) if turns % 2 else cls(width, height, turns)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """`luma` is (height, width) in the file's own range, and read-only: the decoder may still predict from it.

    `after_jump` says that timestamps reset or skipped just before this frame, so no speed spans it.
    """

    time_s: float
    after_jump: bool
    luma: Image
    chroma: tuple[Image, Image]
    yuv_to_bgr: Floats
    pyramid: Pyramid = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pyramid", Pyramid(self.luma))

    def bgr(self, region: tuple[int, int, int, int] | None = None, size_px: tuple[int, int] | None = None) -> Image:
        """The colours of `region` (left, top, right, bottom, inside the picture), resized to (width, height)."""
        height, width = self.luma.shape
        left, top, right, bottom = region or (0, 0, width, height)
        if not (0 <= left < right <= width and 0 <= top < bottom <= height):
            raise ValueError(f"region {region} is not inside the {width}x{height} picture")
        size = size_px or (right - left, bottom - top)
        # A region may start between two chroma samples, so chroma is sampled by position, not sliced.
        share_x, share_y = self.chroma[0].shape[1] / width, self.chroma[0].shape[0] / height
        step_x, step_y = share_x * (right - left) / size[0], share_y * (bottom - top) / size[1]
        to_chroma = np.array(
            [[step_x, 0, left * share_x + step_x / 2 - 0.5], [0, step_y, top * share_y + step_y / 2 - 0.5]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        u, v = (cv2.warpAffine(p, to_chroma, size, flags=flags, borderMode=cv2.BORDER_REPLICATE) for p in self.chroma)
        whole = (right - left, bottom - top) == (width, height)
        level = max(int(np.log2(min(width / size[0], height / size[1]))), 0)
        y = _resize(self.pyramid[level] if whole else self.luma[top:bottom, left:right], size)
        return cast(Image, cv2.transform(cv2.merge((y, u, v)), self.yuv_to_bgr))


class FrameMaker:
    """Brings whatever the decoder yields to one geometry, with no copy in the usual case."""

    def __init__(self, geometry: Geometry) -> None:
        self._turns = geometry.quarter_turns
        width, height = geometry.width_px, geometry.height_px
        self._stored_size = (height, width) if self._turns % 2 else (width, height)
        self._reformatter = VideoReformatter()

    def make(self, picture: VideoFrame, time_s: float, after_jump: bool) -> Frame:
        if picture.format.name not in _PLANAR_8_BIT or (picture.width, picture.height) != self._stored_size:
            picture = self._reformatter.reformat(
                picture,
                *self._stored_size,
                format="yuv420p",
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
                interpolation="BICUBIC",
                threads=1,
            )
        y, u, v = (self._upright(plane) for plane in picture.planes)
        full_range = picture.color_range == ColorRange.JPEG or picture.format.name.startswith("yuvj")
        return Frame(time_s, after_jump, y, (u, v), _yuv_to_bgr(picture.colorspace, full_range))

    def _upright(self, plane: VideoPlane) -> Image:
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        if self._turns:
            rows = np.ascontiguousarray(np.rot90(rows, self._turns))
        rows.flags.writeable = False
        return rows


def _resize(plane: Image, size_px: tuple[int, int]) -> Image:
    if plane.shape[::-1] == size_px:
        return plane
    # Halving is OpenCV's fast case of area averaging, and leaves a step too small to alias.
    while plane.shape[1] >= 2 * size_px[0] and plane.shape[0] >= 2 * size_px[1]:
        plane = cast(Image, cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2), interpolation=cv2.INTER_AREA))
    enlarging = size_px[0] > plane.shape[1]
    return cast(Image, cv2.resize(plane, size_px, interpolation=cv2.INTER_CUBIC if enlarging else cv2.INTER_LINEAR))


@cache
def _yuv_to_bgr(colorspace: int, full_range: bool) -> Floats:
    """The (3, 4) affine map from stored Y, U, V to B, G, R."""
    red, blue = _LUMA_WEIGHTS.get(colorspace, _BT601)
    green = 1 - red - blue
    from_u, from_v = 2 * (1 - blue), 2 * (1 - red)
    matrix = np.array([[1, from_u, 0], [1, -from_u * blue / green, -from_v * red / green], [1, 0, from_v]])
    if not full_range:
        matrix *= (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack((matrix, -matrix @ (0 if full_range else 16, 128, 128))).astype(np.float32)
