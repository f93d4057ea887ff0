"""One pass over a file: packets to timed pictures, noting whatever could not be read."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
from av import Packet, VideoFrame
from av.format import Flags
from av.video.stream import VideoStream

from inference.errors import InputError
from inference.isolation import pulse
from inference.video.clock import Cadence, Timeline
from inference.video.container import open_container
from inference.video.problems import Problems

MAX_DURATION_H = 72
# Their index cannot go back in time, so the clock after a seek needs no history.
_INDEXED = ("mov", "avi")
# These state their length in a header. For the others FFmpeg estimates it, and a cut cannot be told from the end.
_STATING_LENGTH = (*_INDEXED, "matroska", "flv", "asf")
# These store no presentation times; FFmpeg's guesses are out of order where there are B-frames.
_DECODING_ORDER = ("avi", "asf", "h264", "hevc")
_RESYNC_BYTES = 65_536  # How far FFmpeg looks for the next packet of a transport stream before it gives up.
_USUAL_LEAD_IN_S = 2.0  # A recording may begin between two keyframes.
_SEEK_MARGIN_S = 1.0  # An index goes by decoding time, which runs ahead of the picture's.
_MAX_HELD_PACKETS = 1000
_MAX_REORDERED_FRAMES = 16  # The most that H.264 and H.265 allow.
_THREADED_FROM_PIXELS = 1_000_000


class Picture(NamedTuple):
    image: VideoFrame
    time_s: float
    after_jump: bool


class Decoding:
    """Times count from `origin_s` on the file's own clock: by default, from the first picture."""

    def __init__(self, path: Path, name: str, origin_s: float | None = None) -> None:
        self._container, self._stream = open_container(path, name)
        self._format = self._container.format.name.partition(",")[0]
        rate = self._stream.guessed_rate
        if self._format == "mov" or not rate or rate > 240:
            rate = self._stream.average_rate
        step_s = 1 / float(rate or 25)
        self._timeline = Timeline(
            self._stream, step_s, bool(self._container.format.flags & cast(int, Flags.ts_discont.value))
        )
        self._last_s: float | None = None
        self._broke_off = False
        self._first_packet_s: float | None = None
        self._read_to_s = 0.0
        self.origin_s = origin_s
        self.cadence = Cadence(step_s)
        raw = bool(self._container.format.flags & cast(int, Flags.no_timestamps.value)) or self._format == "jpeg_pipe"
        self.problems = Problems(counts_pictures=raw or self._format == "avi")
        if raw and not self._stream.codec_context.framerate:
            self.problems.assumed_fps = 1 / step_s
        self.pixel_aspect = float(self._stream.sample_aspect_ratio or 1)
        self._start_s, self.duration_s = self._stated_span_s()
        if self._format in _STATING_LENGTH and (hours := (self.duration_s or 0) / 3600) > MAX_DURATION_H:
            self.close()
            raise InputError(f"{name}: it lasts {hours:,.1f} hours, over the limit of {MAX_DURATION_H}. Split it.")

    def close(self) -> None:
        self._container.close()

    def use_threads(self) -> None:
        """Frame threads pay only on large pictures; on small ones they just take time from the analysis."""
        large = self._stream.width * self._stream.height >= _THREADED_FROM_PIXELS
        self._stream.thread_type = "AUTO"
        self._stream.codec_context.thread_count = min(4, os.cpu_count() or 1) if large else 1

    def pictures(self, from_s: float = 0.0) -> Iterator[Picture]:
        """Every picture from the last keyframe before `from_s`, at strictly increasing times."""
        packets = self._packets_from(from_s) if from_s > 0 else self._packets()
        for packet in chain(packets, [None]):
            try:
                images = self._stream.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            for image in images:
                if picture := self._timed(image):
                    if picture.time_s > MAX_DURATION_H * 3600:
                        self.problems.end_early(f"too long: nothing after {MAX_DURATION_H} hours was read. Split it.")
                        return
                    yield picture
        self._check_end()

    def _packets(self) -> Iterator["Packet[VideoStream]"]:
        for packet in self._demuxed():
            pulse()
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None:
                self._read_to_s = max(self._read_to_s, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.size and packet.stream_index == self._stream.index:
                if packet.is_corrupt:
                    self._note_damage()
                picture = cast("Packet[VideoStream]", packet)
                self._timeline.restamp(picture)
                if self._first_packet_s is None and not picture.is_discard:
                    self._first_packet_s = max(picture.dts or 0, picture.pts or 0) * self._timeline.tick_s
                yield picture

    def _demuxed(self) -> Iterator["Packet[Any]"]:
        """Goes on after an error, for as many tries as it could take to get past a hole as large as the file."""
        # A duration that is the whole file's may be the sound's, so then every stream counts towards it.
        streams = [self._stream] if self._stream.duration else list(self._container.streams)
        failing = False
        for _ in range(16 + (self._container.size or 0) // _RESYNC_BYTES):
            try:
                for packet in self._container.demux(streams):
                    if failing and packet.size:
                        failing = False
                        self._note_damage()
                    yield packet
                break
            except av.FFmpegError:
                failing = True
                pulse()
        self._broke_off = failing

    def _packets_from(self, from_s: float) -> Iterator["Packet[VideoStream]"]:
        target = int((from_s + (self.origin_s or 0)) / self._timeline.tick_s)
        if self._format in _INDEXED and from_s > _SEEK_MARGIN_S:
            try:
                self._container.seek(target - int(_SEEK_MARGIN_S / self._timeline.tick_s), stream=self._stream)
            except av.FFmpegError:
                return iter(())
        packets = self._packets()
        held: list[Packet[VideoStream]] = []
        for packet in packets:
            shown = max(packet.dts or 0, packet.pts or 0)
            if packet.is_keyframe and shown + self._reordering_ticks() <= target:
                held.clear()
            held.append(packet)
            if shown > target or len(held) > _MAX_HELD_PACKETS:
                break
        return chain(held, packets)

    def _reordering_ticks(self) -> float:
        """How much later than its packet a picture may be timed."""
        return (
            _MAX_REORDERED_FRAMES * self.cadence.step_s / self._timeline.tick_s
            if self._format in _DECODING_ORDER
            else 0
        )

    def _timed(self, image: VideoFrame) -> Picture | None:
        stamp = image.dts if self._format in _DECODING_ORDER or image.pts is None else image.pts
        if self.origin_s is None:
            self.origin_s = (stamp or 0) * self._timeline.tick_s
        last_s = self._last_s
        if stamp is not None:
            time_s = stamp * self._timeline.tick_s - self.origin_s
        else:
            time_s = 0.0 if last_s is None else last_s + self.cadence.step_s
        if time_s < 0 or (last_s is not None and time_s <= last_s):
            return None
        self._last_s = time_s
        if last_s is None and (lost_s := self.origin_s - (self._first_packet_s or 0)) > _USUAL_LEAD_IN_S:
            self.problems.lost_start_s = lost_s
        if image.is_corrupt:
            self._note_damage()
        gap = last_s is not None and self.cadence.is_gap(time_s - last_s)
        if gap and last_s is not None:
            self.problems.gaps.add(last_s, time_s)
        splices, spliced = self._timeline.splices, False
        while splices and splices[0] - self.origin_s < time_s + self._timeline.tick_s / 2:
            splices.popleft()
            self.problems.splices.add(time_s, time_s)
            spliced = True
        return Picture(image, time_s, gap or spliced)

    def _note_damage(self) -> None:
        self.problems.damaged.add(self._last_s or 0.0, self._last_s or 0.0)

    def _stated_span_s(self) -> tuple[float, float | None]:
        """Where the video starts on the file's clock, and how long it lasts."""
        stream, tick_s = self._stream, self._timeline.tick_s
        if self._format == "avi" and stream.frames:
            return 0.0, stream.frames * tick_s  # FFmpeg shortens `duration` to suit a file that was cut.
        start_s = (stream.start_time or 0) * tick_s
        duration_s = stream.duration * tick_s if stream.duration else (self._container.duration or 0) / av.time_base
        if self._format in ("matroska", "flv", "asf") and duration_s > start_s:
            duration_s -= start_s  # Most of their writers count it from zero.
        return start_s, duration_s if duration_s > 0 else None

    def _check_end(self) -> None:
        unread = f"nothing after {self._last_s or 0:.1f} s could be read."
        stated_s = self.duration_s if self._format in _STATING_LENGTH else None
        if stated_s and self._start_s + stated_s - self._read_to_s > max(0.5, 3 * self.cadence.step_s):
            self.problems.end_early(f"cut short: it should last {stated_s:.1f} s, but {unread}")
        elif self._broke_off:
            self.problems.end_early(f"damaged: {unread}")
