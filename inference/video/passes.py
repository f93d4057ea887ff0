"""Each way of going through a file. These run in a process of their own, so they take and yield plain values."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inference.detections import Floats, Image
from inference.errors import InputError
from inference.video.clock import Sampler
from inference.video.container import OVER_THE_LIMIT, check_size
from inference.video.decoding import Decoding, Picture
from inference.video.frame import Frame, FrameMaker, Geometry

_SEEK_BEYOND_S = 10.0  # A nearer frame is reached sooner by decoding on.


class Source(NamedTuple):
    """A file that has been looked into. `origin_s` is its first picture's time on its own clock."""

    path: Path
    name: str
    geometry: Geometry
    origin_s: float | None
    duration_s: float | None


class Planes(NamedTuple):
    """A `Frame` as it passes between processes."""

    time_s: float
    after_jump: bool
    luma: Image
    chroma: tuple[Image, Image]
    yuv_to_bgr: Floats

    def frame(self) -> Frame:
        return Frame(*self)


def probe(path: Path, name: str) -> Iterator[Source]:
    with closing(Decoding(path, name)) as decoding:
        first = list(islice(decoding.pictures(), 2))
    if len(first) == 1 and not (decoding.problems.damaged or decoding.problems.ending):
        raise InputError(f"{name}: this is a still image, not a video.")
    if len(first) < 2:
        # A decoder refuses a picture that is too large as it does a damaged one.
        causes = f"the file is cut short or damaged, or its pictures are {OVER_THE_LIMIT}"
        raise InputError(f"{name}: no moving picture could be decoded: {causes}.")
    geometry = Geometry.of(first[0].image, decoding.pixel_aspect)
    check_size(geometry.width_px, geometry.height_px, name)
    yield Source(path, name, geometry, decoding.origin_s, decoding.duration_s)


def sampled(source: Source, rate_hz: float, first_s: float, last_s: float) -> Iterator[Planes | list[str]]:
    """Evenly chosen frames, and then the problems, if the file was read to its end."""
    sampler, maker = Sampler(rate_hz), FrameMaker(source.geometry)
    with _open(source) as decoding:
        for picture in decoding.pictures(first_s):
            if picture.time_s > last_s:
                return
            if picture.time_s >= first_s and sampler.takes(picture.time_s, decoding.cadence.step_s, picture.after_jump):
                yield _planes(maker, picture)
    yield decoding.problems.sentences()


def nearest(source: Source, rising_s: list[float]) -> Iterator[Planes]:
    """The nearest frame to each time."""
    wanted_s = deque(rising_s)
    while wanted_s:
        yield from _from_one_seek(source, wanted_s)


def _from_one_seek(source: Source, wanted_s: deque[float], rewind_s: float = 0.0) -> Iterator[Planes]:
    """Takes times off the front of `wanted_s` for as long as one seek serves them."""
    maker, before, count = FrameMaker(source.geometry), None, len(wanted_s)
    from_s = wanted_s[0] - rewind_s
    with _open(source) as decoding:
        for picture in decoding.pictures(from_s):
            while wanted_s and wanted_s[0] <= picture.time_s:
                time_s = wanted_s.popleft()
                yield _planes(maker, min(before or picture, picture, key=lambda near: abs(near.time_s - time_s)))
            if not wanted_s or (len(wanted_s) < count and wanted_s[0] > picture.time_s + _SEEK_BEYOND_S):
                return
            before = picture
    if before is not None:
        yield from [_planes(maker, before)] * len(wanted_s)
        wanted_s.clear()
    elif from_s > 0:
        # The index pointed into a part that is cut off or damaged.
        yield from _from_one_seek(source, wanted_s, 2 * rewind_s + _SEEK_BEYOND_S)
    else:
        raise InputError(f"{source.name}: the file changed while it was being read.")


def _open(source: Source) -> "closing[Decoding]":
    decoding = Decoding(source.path, source.name, source.origin_s)
    decoding.use_threads()
    return closing(decoding)


def _planes(maker: FrameMaker, picture: Picture) -> Planes:
    frame = maker.make(*picture)
    return Planes(frame.time_s, frame.after_jump, frame.luma, frame.chroma, frame.yuv_to_bgr)
