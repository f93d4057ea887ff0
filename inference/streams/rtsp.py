"""RTSP and RTSPS, over TCP."""

import errno
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

import av

from inference.streams.source import OPEN_LIMIT_S, READ_LIMIT_S, Part, StreamError
from inference.video.container import MAX_PIXELS


@dataclass
class RtspSource:
    """`check_host` is called before each connection, and raises to forbid it."""

    url: str = field(repr=False)
    username: str = field(repr=False)
    password: str = field(repr=False)
    verify_tls: bool
    check_host: Callable[[str], object]
    patience_s: float = READ_LIMIT_S

    def parts(self, stopping: threading.Event) -> Generator[Part, None, None]:
        address = urlsplit(self.url)
        self.check_host(address.hostname or "")
        if self.username or self.password:
            user = f"{quote(self.username, safe='')}:{quote(self.password, safe='')}"
            address = address._replace(netloc=f"{user}@{address.netloc}")
        options = {
            "rtsp_transport": "tcp",
            "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls",
            "allowed_media_types": "video",
            "fpsprobesize": "0",
            "tls_verify": str(int(self.verify_tls)),
        }
        try:
            container = av.open(
                address.geturl(),
                format="rtsp",
                container_options=options,
                options={"max_pixels": str(MAX_PIXELS)},
                timeout=(OPEN_LIMIT_S, READ_LIMIT_S),
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            # FFmpeg reports a failed handshake as a plain I/O error.
            if address.scheme == "rtsps" and self.verify_tls and error.errno == errno.EIO:
                raise StreamError("TLS failed. The camera's certificate may not be trusted.") from None
            raise
        with container:
            yield Part(container)
