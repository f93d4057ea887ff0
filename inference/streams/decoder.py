"""A source's parts as evenly chosen frames, with every packet kept in the ring."""

import time
from collections.abc import Iterator
from fractions import Fraction
from math import inf
from typing import NamedTuple

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from inference.streams.clock import StreamClock
from inference.streams.ring import Packed, Ring
from inference.streams.source import Part, StreamError
from inference.video.clock import Cadence, Sampler
from inference.video.container import MAX_PIXELS, check_size, video_stream
from inference.video.frame import Frame, FrameMaker, Geometry

NAME = "The stream"
SHED_BEYOND_S, RESUME_WITHIN_S = 3.0, 1.0
UNDECODABLE_S = 30.0
_TICK = Fraction(1, 1_000_000)


class LiveFrame(NamedTuple):
    frame: Frame
    due_s: float  # On the monotonic clock. The later it is analysed after that, the further behind we are.


class Decoder:
    """Lives as long as the watcher, so that time carries on across reconnections."""

    def __init__(self, rate_hz: float) -> None:
        self.ring = Ring()
        self.codec = ""
        self.shed_at_s = -inf  # When packets last went undecoded to catch up.
        self._clock, self._cadence, self._sampler = StreamClock(), Cadence(1 / rate_hz), Sampler(rate_hz)
        self._context: VideoCodecContext | None = None
        self._geometry: Geometry | None = None
        self._maker: FrameMaker | None = None
        self._pixel_aspect, self._least_step_s = 1.0, 0.75 / rate_hz
        self._last_s = self._jump_s = -inf
        self._needs_keyframe = True

    def frames(self, part: Part) -> Iterator[LiveFrame]:
        stream = video_stream(part.container, NAME)
        if not stream.width:
            raise StreamError("The stream sent no keyframe in time. Set the camera to send one every 2 s.")
        if self.ring.begin(stream) or not part.continues:
            self._restart(stream)
        self._clock.replay(time.monotonic())
        asked_s = decoded_s = time.monotonic()
        for packet in part.container.demux(stream):
            if not packet.size:
                continue
            now_s = time.monotonic()
            stamp = packet.dts if packet.pts is None else packet.pts
            stamp_s = float(stamp * packet.time_base) if part.stamped and stamp is not None else None
            time_s, jumped = self._clock.place(stamp_s, now_s, None if part.recorded else now_s - asked_s)
            if jumped:
                self._jump_s = time_s
            packed = Packed(time_s, packet.is_keyframe or self.codec == "mjpeg", bytes(packet))
            self.ring.add(packed)
            if self._keeps_up(packed, now_s):
                for frame in self._decode(packed):
                    yield frame
                    decoded_s = time.monotonic()
            asked_s = time.monotonic()
            if asked_s - max(decoded_s, self.shed_at_s) > UNDECODABLE_S:
                raise StreamError("The stream's data cannot be decoded.")
        if part.whole:
            yield from self._decode(None)

    def _restart(self, stream: VideoStream) -> None:
        self.codec = stream.codec_context.name
        context = av.CodecContext.create(self.codec, "r")
        assert isinstance(context, VideoCodecContext)
        context.extradata, context.options = stream.codec_context.extradata, {"max_pixels": str(MAX_PIXELS)}
        # Frame threads would hold pictures back, and the other cameras keep the cores busy anyway.
        context.thread_count = 1
        self._context, self._needs_keyframe = context, True
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._clock.cut()

    def _keeps_up(self, packed: Packed, now_s: float) -> bool:
        """Where even decoding is too slow, nothing is decoded until a keyframe that is current."""
        if self.codec == "mjpeg" and packed.time_s - self._last_s < self._least_step_s:
            # Each picture stands alone. A backlog arrives all at once, so this passes over it too.
            return False
        behind_s = now_s - self._clock.due_s(packed.time_s)
        if behind_s > SHED_BEYOND_S:
            self._needs_keyframe, self.shed_at_s = True, now_s
        elif packed.keyframe and behind_s < RESUME_WITHIN_S:
            self._needs_keyframe = False
        return not self._needs_keyframe

    def _decode(self, packed: Packed | None) -> Iterator[LiveFrame]:
        """With None, the pictures that the decoder still holds back."""
        assert self._context is not None
        packet = None
        if packed:
            packet = av.Packet(packed.data)
            packet.pts, packet.time_base = round(packed.time_s / _TICK), _TICK
        try:
            pictures = self._context.decode(packet)
        except av.FFmpegError:
            return
        for picture in pictures:
            time_s = self._clock.latest_s if picture.pts is None else float(picture.pts * _TICK)
            if time_s <= self._last_s:
                self._jump_s = self._last_s + 2 * float(_TICK)
                continue
            spliced = self._last_s < self._jump_s - float(_TICK) <= time_s
            jumped = self._cadence.is_gap(time_s - self._last_s) if self._last_s > -inf else False
            self._last_s = time_s
            if self._sampler.takes(time_s, self._cadence.step_s, jumped or spliced):
                frame = self._maker_for(picture).make(picture, time_s, jumped or spliced)
                yield LiveFrame(frame, self._clock.due_s(time_s))

    def _maker_for(self, picture: av.VideoFrame) -> FrameMaker:
        geometry = Geometry.of(picture, self._pixel_aspect)
        if self._maker is None or geometry != self._geometry:
            check_size(geometry.width_px, geometry.height_px, NAME)
            self._geometry, self._maker = geometry, FrameMaker(geometry)
        return self._maker
