"""Reading a video from start to end, or at chosen times. FFmpeg runs in another process, where it can fail alone."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from math import inf
from pathlib import Path
from typing import Self

from inference.errors import InputError
from inference.isolation import ProcessLostError, isolated
from inference.video import passes
from inference.video.frame import Frame


class Video:
    """A video file. Raises `InputError`, calling the file `name`, unless it has at least two pictures.

    So does any method, if the decoder crashes or hangs.
    `problems` holds a sentence for each kind of part that could not be read, once `frames` has ended.
    """

    def __init__(self, path: Path, name: str | None = None) -> None:
        self._name = name or Path(path).name
        self._passes = ExitStack()
        with self._decoder_may_fail():
            # The other process has its own working folder and standard input.
            (self._source,) = isolated(passes.probe, Path(os.path.realpath(path)), self._name)
        self.width_px, self.height_px = self._source.geometry.width_px, self._source.geometry.height_px
        self.duration_s = self._source.duration_s
        self.problems: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._passes.close()

    def frames(self, rate_hz: float = 10.0) -> Iterator[Frame]:
        """Evenly chosen frames at about `rate_hz`, decoded ahead until the `with` block ends."""
        frames = self.frames_between(0.0, inf, rate_hz)
        self._passes.callback(frames.close)
        return frames

    def frames_between(self, first_s: float, last_s: float, rate_hz: float) -> Generator[Frame, None, None]:
        """Evenly chosen frames of one stretch, on the clock of `frames`."""
        items = isolated(passes.sampled, self._source, rate_hz, first_s, last_s)
        with self._decoder_may_fail(), closing(items):
            for item in items:
                if isinstance(item, passes.Planes):
                    yield item.frame()
                else:
                    self.problems[:] = item

    def frames_at(self, times_s: Iterable[float]) -> list[Frame]:
        """The nearest frame to each time, in the order asked, on the clock of `frames`."""
        times_s = list(times_s)
        rising_s = sorted(set(times_s))
        with self._decoder_may_fail():
            found = dict(zip(rising_s, isolated(passes.nearest, self._source, rising_s), strict=True))
        return [found[time_s].frame() for time_s in times_s]

    @contextmanager
    def _decoder_may_fail(self) -> Iterator[None]:
        try:
            yield
        except ProcessLostError as error:
            raise InputError(f"{self._name}: the decoder {error}. Try again, or export the video anew.") from error


def frames_at(path: Path, times_s: Iterable[float]) -> list[Frame]:
    """The nearest frame to each time, on the clock of `Video.frames`, without decoding from the start."""
    with Video(path) as video:
        return video.frames_at(times_s)
