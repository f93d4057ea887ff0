"""One pass over a file: packets to timed pictures, noting whatever could not be read."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import av
from av import Packet, VideoFrame
from av.format import Flags
from av.video.stream import VideoStream

from inference.video.clock import Cadence, Timeline
from inference.video.container import open_container
from inference.video.problems import Problems

# Their index cannot go back in time, so the clock after a seek needs no history.
_INDEXED = ("mov", "avi")
# These state their length in a header. For the others FFmpeg estimates it, and a cut cannot be told from the end.
_STATING_LENGTH = (*_INDEXED, "matroska", "flv", "asf")
# These store no presentation times; FFmpeg's guesses are out of order where there are B-frames.
_DECODING_ORDER = ("avi", "h264", "hevc")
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
        self._read_to_s = 0.0
        self.origin_s = origin_s
        self.cadence = Cadence(step_s)
        self.problems = Problems()
        self.pixel_aspect = float(self._stream.sample_aspect_ratio or 1)
        self.duration_s = self._stated_duration_s()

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
                    yield picture
        self._check_end()

    def _packets(self) -> Iterator["Packet[VideoStream]"]:
        # A duration that is the whole file's may be the sound's, so then every stream counts towards it.
        streams = [self._stream] if self._stream.duration else list(self._container.streams)
        try:
            for packet in self._container.demux(streams):
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None:
                    self._read_to_s = max(self._read_to_s, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.size and packet.stream_index == self._stream.index:
                    if packet.is_corrupt:
                        self._note_damage()
                    picture = cast("Packet[VideoStream]", packet)
                    self._timeline.restamp(picture)
                    yield picture
        except av.FFmpegError:
            self.problems.ending = f"The file is damaged: nothing after {self._last_s or 0:.1f} s could be read."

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

    def _stated_duration_s(self) -> float | None:
        stream, tick_s = self._stream, self._timeline.tick_s
        if self._format == "avi" and stream.frames:
            return stream.frames * tick_s  # FFmpeg shortens `duration` to suit a file that was cut.
        duration_s = stream.duration * tick_s if stream.duration else (self._container.duration or 0) / av.time_base
        return duration_s if duration_s > 0 else None

    def _check_end(self) -> None:
        if self.problems.ending or self.duration_s is None or self._format not in _STATING_LENGTH:
            return
        # A stream's duration counts from its start; Matroska's counts from zero.
        start_s = (self._stream.start_time or 0) * self._timeline.tick_s if self._format == "mov" else 0
        if start_s + self.duration_s - self._read_to_s > max(0.5, 3 * self.cadence.step_s):
            self.problems.ending = (
                f"The file is cut short: it should last {self.duration_s:.1f} s, "
                f"but nothing after {self._last_s or 0:.1f} s could be read."
            )
