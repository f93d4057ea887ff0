"""Following a live HLS playlist at its newest end."""

import io
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx
import m3u8
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from inference.streams.source import READ_LIMIT_S, Part, StreamError, open_bytes

# Takes an address and headers. Gives the address after redirects, and the body.
Fetch = Callable[[httpx.URL, dict[str, str]], tuple[httpx.URL, bytes]]
LARGEST_PLAYLIST_BYTES = 2 * 10**6
MOST_BEHIND = 3  # Segments. A reader that is further behind skips to the newest.


def is_playlist(data: bytes) -> bool:
    return data[:16].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


class Playlist:
    def __init__(self) -> None:
        self._played: int | None = None  # The last segment's sequence number.
        self.patience_s = READ_LIMIT_S

    def parts(self, url: httpx.URL, fetch: Fetch, stopping: threading.Event) -> Iterator[Part]:
        base, playlist = _load(url, fetch)
        if playlist.is_variant and playlist.playlists:
            # The far road needs every pixel.
            url = base.join(max(playlist.playlists, key=_quality).uri)
            base, playlist = _load(url, fetch)
        grown_s, continues, heads = time.monotonic(), False, {}
        while True:
            target_s = min(max(float(playlist.target_duration or 1), 1), 60)
            self.patience_s = 3 * target_s + READ_LIMIT_S
            numbered = list(enumerate(playlist.segments, playlist.media_sequence or 0))
            for number, segment in self._unplayed(numbered):
                decrypt = _decryption(segment.key, number, base, fetch)
                head = b""
                if section := segment.init_section:
                    name = section.uri, section.byterange
                    if name not in heads or segment.discontinuity:
                        heads = {name: fetch(base.join(section.uri), _range(section.byterange))[1]}
                    # The parser does not say whether the key was named before this section, and so covers it.
                    head = heads[name] if heads[name][4:8] == b"ftyp" else decrypt(heads[name])
                _, body = fetch(base.join(segment.uri), _range(segment.byterange))
                continues = continues and number - 1 == self._played and not segment.discontinuity
                self._played = number
                with open_bytes(io.BytesIO(head + decrypt(body)), "mpegts,mov") as container:
                    yield Part(container, recorded=True, continues=continues)
                grown_s, continues = time.monotonic(), True
            if playlist.is_endlist or time.monotonic() - grown_s > self.patience_s:
                raise StreamError("The HLS playlist has no new segments.")
            if stopping.wait(target_s / 4):
                return
            base, playlist = _load(url, fetch)

    def _unplayed(self, numbered: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
        # A cache may serve a slightly older playlist. A restarted server counts from far back.
        if self._played is None or not numbered or abs(numbered[-1][0] - self._played) > MOST_BEHIND:
            return numbered[-1:]
        return [(number, segment) for number, segment in numbered if number > self._played]


def _load(url: httpx.URL, fetch: Fetch) -> tuple[httpx.URL, Any]:
    base, data = fetch(url, {})
    try:
        if is_playlist(data) and len(data) <= LARGEST_PLAYLIST_BYTES:
            return base, m3u8.loads(data.decode("utf-8-sig"))
    except (ValueError, KeyError, TypeError, IndexError):
        pass
    raise StreamError("The HLS playlist is malformed or too long.")


def _decryption(key: Any, number: int, base: httpx.URL, fetch: Fetch) -> Callable[[bytes], bytes]:
    """The key is fetched for each segment, since some servers change it and keep its address."""
    if not key or key.method == "NONE":
        return bytes
    if key.method != "AES-128" or key.keyformat not in (None, "identity") or not key.uri:
        raise StreamError("The HLS stream is encrypted by DRM or SAMPLE-AES. Only AES-128 is supported.")
    _, secret = fetch(base.join(key.uri), {})

    def decrypt(data: bytes) -> bytes:
        try:
            vector = (int(key.iv, 16) if key.iv else number).to_bytes(16)
            cipher, padding = Cipher(algorithms.AES128(secret), modes.CBC(vector)).decryptor(), PKCS7(128).unpadder()
            return padding.update(cipher.update(data) + cipher.finalize()) + padding.finalize()
        except (ValueError, OverflowError):
            raise StreamError("The HLS stream cannot be decrypted with the key that its playlist names.") from None

    return decrypt


def _quality(variant: Any) -> tuple[int, int]:
    width, height = variant.stream_info.resolution or (0, 0)
    return width * height, variant.stream_info.bandwidth or 0


def _range(byterange: str | None) -> dict[str, str]:
    if not byterange:
        return {}
    length, _, start = byterange.partition("@")
    if not (length.isdecimal() and start.isdecimal()):
        raise StreamError("The HLS playlist has a byte range with no offset, which is not supported.")
    return {"Range": f"bytes={start}-{int(start) + int(length) - 1}"}
