"""Reading a video from start to end, or at chosen times."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from math import inf
from pathlib import Path
from typing import Self

from inference.errors import InputError
from inference.video.ahead import run_ahead
from inference.video.clock import Sampler
from inference.video.container import check_size
from inference.video.decoding import Decoding
from inference.video.frame import Frame, FrameMaker, Geometry

_AHEAD_PIXELS = 32_000_000  # About 50 MB of frames.
_AHEAD_FRAMES = 32
_SEEK_BEYOND_S = 10.0  # A nearer frame is reached sooner by decoding on.


class Video:
    """A video file. Raises `InputError`, calling the file `name`, unless it has at least two pictures.

    `problems` holds a sentence for each kind of part that could not be read, once `frames` has ended.
    """

    def __init__(self, path: Path, name: str | None = None) -> None:
        self._path, self._name = Path(path), name or Path(path).name
        self._passes = ExitStack()
        with closing(Decoding(self._path, self._name)) as decoding:
            first = list(islice(decoding.pictures(), 2))
        if len(first) == 1 and not decoding.problems.sentences():
            raise InputError(f"{self._name}: this is a still image, not a video.")
        if len(first) < 2:
            raise InputError(f"{self._name}: the file is cut short or damaged: no moving picture could be decoded.")
        self._origin_s = decoding.origin_s
        self._geometry = Geometry.of(first[0].image, decoding.pixel_aspect)
        self.width_px, self.height_px = self._geometry.width_px, self._geometry.height_px
        check_size(self.width_px, self.height_px, self._name)
        self.duration_s = decoding.duration_s
        self.problems: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._passes.close()

    def frames(self, rate_hz: float = 10.0) -> Iterator[Frame]:
        """Evenly chosen frames at about `rate_hz`, decoded ahead in a thread until the `with` block ends."""
        depth = min(_AHEAD_FRAMES, _AHEAD_PIXELS // (self.width_px * self.height_px))
        frames = run_ahead(self._sampled(rate_hz), depth)
        self._passes.callback(frames.close)
        return frames

    def frames_between(self, first_s: float, last_s: float, rate_hz: float) -> Iterator[Frame]:
        """Evenly chosen frames of one stretch, on the clock of `frames`."""
        return self._sampled(rate_hz, first_s, last_s)

    def frames_at(self, times_s: Iterable[float]) -> list[Frame]:
        """The nearest frame to each time, in the order asked, on the clock of `frames`."""
        times_s = list(times_s)
        wanted_s = deque(sorted(set(times_s)))
        found: dict[float, Frame] = {}
        while wanted_s:
            found.update(self._nearest(wanted_s))
        return [found[time_s] for time_s in times_s]

    def _open(self) -> "closing[Decoding]":
        decoding = Decoding(self._path, self._name, self._origin_s)
        decoding.use_threads()
        return closing(decoding)

    def _sampled(self, rate_hz: float, first_s: float = 0.0, last_s: float = inf) -> Generator[Frame, None, None]:
        sampler, maker = Sampler(rate_hz), FrameMaker(self._geometry)
        with self._open() as decoding:
            for picture in decoding.pictures(first_s):
                if picture.time_s > last_s:
                    return
                if picture.time_s >= first_s and sampler.takes(
                    picture.time_s, decoding.cadence.step_s, picture.after_jump
                ):
                    frame = maker.make(*picture)
                    frame.pyramid.prepare()
                    yield frame
        self.problems[:] = decoding.problems.sentences()

    def _nearest(self, wanted_s: deque[float], rewind_s: float = 0.0) -> dict[float, Frame]:
        """Takes times off the front of `wanted_s` for as long as one seek serves them."""
        maker, found, before = FrameMaker(self._geometry), {}, None
        from_s = wanted_s[0] - rewind_s
        with self._open() as decoding:
            for picture in decoding.pictures(from_s):
                while wanted_s and wanted_s[0] <= picture.time_s:
                    time_s = wanted_s.popleft()
                    nearest = min(before or picture, picture, key=lambda near: abs(near.time_s - time_s))
                    found[time_s] = maker.make(*nearest)
                if not wanted_s or (found and wanted_s[0] > picture.time_s + _SEEK_BEYOND_S):
                    return found
                before = picture
        if before is None:
            if from_s <= 0:
                raise InputError(f"{self._name}: the file changed while it was being read.")
            # The index pointed into a part that is cut off or damaged.
            return self._nearest(wanted_s, 2 * rewind_s + _SEEK_BEYOND_S)
        found.update(dict.fromkeys(wanted_s, maker.make(*before)))
        wanted_s.clear()
        return found


def frames_at(path: Path, times_s: Iterable[float]) -> list[Frame]:
    """The nearest frame to each time, on the clock of `Video.frames`, without decoding from the start."""
    with Video(path) as video:
        return video.frames_at(times_s)
