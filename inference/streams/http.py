"""Sources over HTTP: MJPEG, HLS, and a short clip that is replaced at a fixed address.

We fetch every byte ourselves, so that the caller's client sees each redirect and each address in a playlist.
"""

import io
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import IO, cast

import httpx

from inference.streams import hls
from inference.streams.source import OPEN_LIMIT_S, READ_LIMIT_S, Part, StreamError, open_bytes

LARGEST_BYTES = 100 * 10**6
DOWNLOAD_LIMIT_S = 60.0
CLIP_FORMATS = "mov,matroska,avi,mpegts,flv,asf"
CLIP_POLL_S = 2.0
LEAST_CLIP_PATIENCE_S, MOST_CLIP_PATIENCE_S = 60.0, 600.0
_ADVICE = {
    401: "Check the user name and password.",
    403: "Check the user name and password.",
    404: "Check the address.",
}


class HttpSource:
    """Tells the kind of stream from the answer. It remembers across connections what it has played."""

    def __init__(self, url: str, username: str, password: str, make_client: Callable[[], httpx.Client]) -> None:
        self._url, self._login, self._make_client = httpx.URL(url), (username, password), make_client
        self._auth: httpx.Auth | None = None
        self._playlist = hls.Playlist()
        self._clip_digest, self._clip_at_s = b"", 0.0
        self._clip_patience_s = MOST_CLIP_PATIENCE_S
        self.patience_s = READ_LIMIT_S

    def parts(self, stopping: threading.Event) -> Generator[Part, None, None]:
        with self._make_client() as client:
            with self._get(client, self._url) as response:
                if response.headers.get("content-type", "").lower().startswith("multipart/"):
                    self.patience_s = READ_LIMIT_S
                    body = cast(IO[bytes], _Body(response.iter_bytes()))
                    with open_bytes(body, "mpjpeg", "mpjpeg") as container:
                        yield Part(container, stamped=False)
                    return
                data = _whole(response)
            if hls.is_playlist(data):
                for part in self._playlist.parts(self._url, lambda *ask: self._fetch(client, *ask), stopping):
                    self.patience_s = self._playlist.patience_s
                    yield part
            else:
                yield from self._clips(client, response, data, stopping)

    def _clips(
        self, client: httpx.Client, response: httpx.Response, data: bytes, stopping: threading.Event
    ) -> Iterator[Part]:
        if data.startswith((b"\xff\xd8", b"\x89PNG")):
            raise StreamError("The address gives a still picture, not video. Use the camera's RTSP or MJPEG address.")
        if data.lstrip().startswith(b"<"):
            raise StreamError("The address gives a web page, not video. Use the address of the stream itself.")
        while True:
            if data and (digest := sha256(data).digest()) != self._clip_digest:
                if self._clip_digest:
                    interval_s = time.monotonic() - self._clip_at_s
                    self._clip_patience_s = min(max(3 * interval_s, LEAST_CLIP_PATIENCE_S), MOST_CLIP_PATIENCE_S)
                with open_bytes(io.BytesIO(data), CLIP_FORMATS) as container:
                    self._clip_digest, self._clip_at_s = digest, time.monotonic()
                    self.patience_s = self._clip_patience_s
                    yield Part(container, recorded=True, whole=True)
            elif time.monotonic() - self._clip_at_s > self._clip_patience_s:
                raise StreamError("The clip at the address is no longer being replaced.")
            if stopping.wait(CLIP_POLL_S):
                return
            # Not If-Modified-Since, whose whole seconds would hide a quick replacement.
            unless = {"If-None-Match": response.headers["etag"]} if "etag" in response.headers else {}
            with self._get(client, self._url, unless) as response:
                data = _whole(response)

    def _fetch(self, client: httpx.Client, url: httpx.URL, headers: dict[str, str]) -> tuple[httpx.URL, bytes]:
        with self._get(client, url, headers) as response:
            return response.url, _whole(response)

    @contextmanager
    def _get(
        self, client: httpx.Client, url: httpx.URL, headers: dict[str, str] | None = None
    ) -> Iterator[httpx.Response]:
        # A playlist may name any host, and only the camera's own gets the password.
        ours = any(self._login) and (url.scheme, url.netloc) == (self._url.scheme, self._url.netloc)
        request = client.build_request(
            "GET",
            url,
            headers={"Accept-Encoding": "identity", **(headers or {})},
            timeout=httpx.Timeout(READ_LIMIT_S, connect=OPEN_LIMIT_S),
        )
        response = client.send(request, stream=True, follow_redirects=True, auth=self._auth if ours else None)
        if ours and response.status_code == httpx.codes.UNAUTHORIZED and self._auth is None:
            # Asked first, since Basic would show the password to a camera that offers Digest.
            response.close()
            digest = "digest" in response.headers.get("www-authenticate", "").lower()
            self._auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(*self._login)
            response = client.send(request, stream=True, follow_redirects=True, auth=self._auth)
        try:
            if response.is_error:
                advice = _ADVICE.get(response.status_code, "")
                raise StreamError(f"The camera answered with HTTP status {response.status_code}. {advice}".strip())
            yield response
        finally:
            response.close()


def _whole(response: httpx.Response) -> bytes:
    data, deadline_s = bytearray(), time.monotonic() + DOWNLOAD_LIMIT_S
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > LARGEST_BYTES or time.monotonic() > deadline_s:
            raise StreamError(
                f"The download is over the limit of {LARGEST_BYTES // 10**6} MB or {DOWNLOAD_LIMIT_S:g} s. "
                "An endless stream over HTTP must be MJPEG or HLS."
            )
    return bytes(data)


class _Body:
    """A response as a file that gives what has arrived, and never waits to fill a buffer."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left = chunks, b""

    def read(self, size: int) -> bytes:
        data = self._left or next(self._chunks, b"")
        self._left = data[size:]
        return data[:size]
