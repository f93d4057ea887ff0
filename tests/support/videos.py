"""Small videos in which every picture shows its own number."""

import shlex
import subprocess
from fractions import Fraction

import av
import numpy as np

from tests.support.processes import program

SIZE_PX = (160, 96)
_BITS = 10


def numbered(number, size_px=SIZE_PX):
    """The number as black and white bars above noise, which keeps pictures at about the same size in the file."""
    width, height = size_px
    picture = np.random.default_rng(number).integers(100, 156, (height, width, 3), dtype=np.uint8)
    picture[: height // 2] = 255 * (number >> (np.arange(width) * _BITS // width) & 1)[:, None]
    return picture


def number_of(frame):
    height, width = frame.luma.shape
    bars = frame.luma[height // 4, width // (2 * _BITS) :: width // _BITS]
    return int((bars > 128) @ (1 << np.arange(_BITS)))


def write_video(
    path,
    count=40,
    *,
    fps=10,
    times_s=None,
    codec="libx264",
    pixels="yuv420p",
    size_px=SIZE_PX,
    draw=numbered,
    prepare=lambda stream: None,
    muxer_options=None,
):
    """`times_s` replaces the even clock. `prepare` may change the stream before anything is written."""
    tick = Fraction(1, fps if times_s is None else 1000)
    stamps = range(count) if times_s is None else [round(1000 * time_s) for time_s in times_s]
    with av.open(f"file:{path}", "w", options=muxer_options) as container:
        stream = container.add_stream(codec, fps, {"g": "10", "x265-params": "log-level=none"})
        stream.width, stream.height = size_px
        stream.pix_fmt, stream.codec_context.time_base = pixels, tick
        prepare(stream)
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(draw(number, size_px), "bgr24")
            frame.pts, frame.time_base = stamp, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def remake(source, path, options):
    """With the ffmpeg command, for what PyAV cannot write."""
    command = [program("ffmpeg"), "-nostdin", "-v", "error", "-i", source, *shlex.split(options), path]
    subprocess.run(command, check=True)
    return path
