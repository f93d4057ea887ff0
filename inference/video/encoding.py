"""Frames as files that any browser shows."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.video.reformatter import Colorspace

from inference.errors import InputError
from inference.video.frame import Frame

_TICK = Fraction(1, 1000)
_SMPTE170M = 6


def jpeg(frame: Frame, widest_px: int) -> bytes:
    picture = frame.bgr(size_px=_fitted_px(frame, widest_px))
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()


def write_mp4(path: Path, frames: Iterable[Frame], rate_hz: int, widest_px: int) -> float:
    """H.264 with its index first and a keyframe each second, so that it seeks. Returns the first frame's time."""
    start_s, last_pts = None, -1
    with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate_hz, {"preset": "superfast", "crf": "23", "g": str(rate_hz)})
        stream.pix_fmt, stream.codec_context.time_base, stream.codec_context.thread_count = "yuv420p", _TICK, 1
        stream.codec_context.colorspace = _SMPTE170M
        for frame in frames:
            if start_s is None:
                start_s = frame.time_s
                stream.width, stream.height = _fitted_px(frame, widest_px)
            picture = av.VideoFrame.from_ndarray(frame.bgr(size_px=(stream.width, stream.height)), "bgr24")
            picture = picture.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU601, threads=1)
            last_pts = max(round((frame.time_s - start_s) / _TICK), last_pts + 1)
            picture.pts, picture.time_base = last_pts, _TICK
            container.mux(stream.encode(picture))
        if start_s is None:
            raise InputError("The video has no pictures at that time.")
        container.mux(stream.encode())
    return start_s


def _fitted_px(frame: Frame, widest_px: int) -> tuple[int, int]:
    """Even sides, as 4:2:0 needs."""
    height, width = frame.luma.shape
    share = min(1, widest_px / max(width, height))
    return max(2, 2 * int(width * share / 2)), max(2, 2 * int(height * share / 2))
