"""What every kind of stream looks like to its reader."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from typing import IO, Protocol

import av
from av.container import InputContainer

from inference.errors import InputError
from inference.video.container import MAX_PIXELS

OPEN_LIMIT_S, READ_LIMIT_S = 8.0, 5.0


class StreamError(InputError):
    """The message is written by us and holds no address: FFmpeg's and HTTP clients' own would repeat the password."""


@dataclass(frozen=True)
class Part:
    """A connection, an HLS segment or a clip. A `recorded` one is there whole, and is not read in real time."""

    container: InputContainer
    recorded: bool = False
    continues: bool = False  # Its timestamps and pictures carry on from the part before.
    whole: bool = False  # Nothing will carry on from it.
    stamped: bool = True  # Otherwise a picture's time is that of its arrival.


class Source(Protocol):
    patience_s: float  # The longest that it may go without a picture and still be well.

    def parts(self, stopping: threading.Event) -> Generator[Part, None, None]:
        """Connects afresh. Each part is closed when the next is asked for."""
        ...


def open_bytes(file: IO[bytes], formats: str, demuxer: str | None = None) -> InputContainer:
    """With no protocol allowed, nothing in the data can make FFmpeg open a file or an address."""
    limits = {"protocol_whitelist": "none", "format_whitelist": formats}
    if demuxer:
        limits |= {"probesize": "32", "fpsprobesize": "0"}
    return av.open(
        file, "r", demuxer, {"max_pixels": str(MAX_PIXELS)}, container_options=limits, metadata_errors="replace"
    )
