"""Opening a file that anyone may have uploaded, and saying why one cannot be opened."""

from pathlib import Path

import av
import cv2
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from inference.errors import InputError

MAX_PIXELS = 8192 * 4352
OVER_THE_LIMIT = "over the limit of 8192x4352 pixels in area"
MIN_SIDE_PX = 32
# Self-contained formats only: a playlist or a concat script would read other files and URLs.
_VIDEO_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dhav,ivf,gif,yuv4mpegpipe,h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe"
)
# Let in so that they can be refused for the right reason.
_SOUND_FORMATS = "wav,mp3,aac,flac"
_STILL_CODECS = ("mjpeg", "png", "bmp")


def open_container(path: Path, name: str) -> tuple[InputContainer, VideoStream]:
    """The file and its main video stream. The caller closes the container."""
    head = _head(path, name)
    try:
        container = av.open(
            f"file:{path}",
            container_options={"protocol_whitelist": "file", "format_whitelist": f"{_VIDEO_FORMATS},{_SOUND_FORMATS}"},
            options={"max_pixels": str(MAX_PIXELS)},
            metadata_errors="replace",  # Recorders write titles in their own code page.
        )
    except av.FFmpegError as error:
        raise InputError(f"{name}: {_why_unreadable(path, head)}") from error
    try:
        return container, video_stream(container, name)
    except InputError:
        container.close()
        raise


def check_size(width_px: int, height_px: int, name: str) -> None:
    if width_px * height_px > MAX_PIXELS:
        raise InputError(f"{name}: the picture is {width_px}x{height_px}, {OVER_THE_LIMIT}.")
    if min(width_px, height_px) < MIN_SIDE_PX:
        raise InputError(f"{name}: the picture is {width_px}x{height_px}, under {MIN_SIDE_PX} pixels a side.")


def _head(path: Path, name: str) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{name}: this is a folder or a device, not a file.")
        with path.open("rb") as file:
            head = file.read(12)
    except OSError as error:
        raise InputError(f"{name}: cannot be opened: {error.strerror}.") from error
    if not head:
        raise InputError(f"{name}: the file is empty.")
    return head


def _why_unreadable(path: Path, head: bytes) -> str:
    if head[4:8] == b"ftyp":
        return "the file is cut short or damaged: its MP4 index cannot be read. Copy or export it again."
    if head[:4] == b"\x1a\x45\xdf\xa3" or head[8:12] == b"AVI ":
        return "the file is cut short or damaged: its header cannot be read. Copy or export it again."
    if cv2.haveImageReader(str(path)):
        return "this is a still image, not a video."
    return "this is not a video in a supported format (such as MP4, MOV, MKV, WebM, AVI or MPEG-TS)."


def video_stream(container: InputContainer, name: str) -> VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        cause = "it holds sound only" if container.streams.audio else "it holds no pictures, and may be cut short"
        raise InputError(f"{name}: this is not a video: {cause}.")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise InputError(f"{name}: the video's codec is unknown, or its header is cut short. Export it as H.264.")
    stream = max(decodable, key=_rank)
    if stream.width and stream.height:
        check_size(stream.width, stream.height, name)
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    return stream


def _rank(stream: VideoStream) -> tuple[bool, bool, int]:
    """A cover picture is not always marked as one, and may be larger than the video."""
    return stream.frames != 1, stream.codec_context.name not in _STILL_CODECS, stream.width * stream.height
