"""The last half minute of a stream, as the camera compressed it."""

import io
import threading
from collections import deque
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import av
from av.video.stream import VideoStream

KEPT_S = 35.0
KEPT_BYTES = 96 * 10**6
_TICK = Fraction(1, 1000)


class Packed(NamedTuple):
    time_s: float
    keyframe: bool
    data: bytes


class Encoding:
    """A stream's codec parameters, copied so that they outlive its connection."""

    def __init__(self, stream: VideoStream) -> None:
        self.signature = self.signature_of(stream)
        self._holder = av.open(io.BytesIO(), "w", "matroska")
        self.template = self._holder.add_stream_from_template(stream, opaque=True)

    @staticmethod
    def signature_of(stream: VideoStream) -> tuple[str, int, int, bytes | None]:
        return stream.codec_context.name, stream.width, stream.height, stream.codec_context.extradata


@dataclass(frozen=True)
class Footage:
    """Packets from a keyframe on."""

    encoding: Encoding
    packets: list[Packed]

    @property
    def start_s(self) -> float:
        return self.packets[0].time_s

    def matroska(self) -> bytes:
        """A whole file, whose second 0 is `start_s`. Nothing is encoded again."""
        # Pictures shown before the first keyframe depend on ones that are gone.
        packets = [packed for packed in self.packets if packed.time_s >= self.start_s]
        shown = [round((packed.time_s - self.start_s) / _TICK) for packed in packets]
        # The muxer wants rising decoding times that never pass the picture's own, though it does not store them.
        delay = max(ordered - own for ordered, own in zip(sorted(shown), shown, strict=True))
        file = io.BytesIO()
        with av.open(file, "w", "matroska") as container:
            stream = container.add_stream_from_template(self.encoding.template, opaque=True)
            for packed, pts, ordered in zip(packets, shown, sorted(shown), strict=True):
                packet = av.Packet(packed.data)
                packet.stream, packet.time_base = stream, _TICK
                packet.pts, packet.dts, packet.is_keyframe = pts, ordered - delay, packed.keyframe
                container.mux(packet)
        return file.getvalue()


class Ring:
    """One thread adds and another cuts. It drops whole groups of pictures, so it always starts at a keyframe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: deque[list[Packed]] = deque()
        self._encoding: Encoding | None = None
        self.size_bytes = 0

    def begin(self, stream: VideoStream) -> bool:
        """Returns whether the encoding has changed. Packets of two encodings cannot share a file."""
        if self._encoding and self._encoding.signature == Encoding.signature_of(stream):
            return False
        with self._lock:
            self._encoding, self.size_bytes = Encoding(stream), 0
            self._groups.clear()
        return True

    def add(self, packed: Packed) -> None:
        with self._lock:
            groups = self._groups
            if packed.keyframe:
                groups.append([])
            if groups:
                groups[-1].append(packed)
                self.size_bytes += len(packed.data)
            while self.size_bytes > KEPT_BYTES or (len(groups) > 1 and groups[1][0].time_s < packed.time_s - KEPT_S):
                self.size_bytes -= sum(len(old.data) for old in groups.popleft())

    def since(self, first_s: float) -> Footage | None:
        """From the last keyframe before `first_s`, or the oldest, until now."""
        with self._lock:
            if not self._groups or not self._encoding:
                return None
            groups = list(self._groups)
            first = max((index for index, group in enumerate(groups) if group[0].time_s <= first_s), default=0)
            return Footage(self._encoding, list(chain.from_iterable(groups[first:])))
