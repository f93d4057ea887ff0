"""The parts of a file that could not be seen, as a few sentences however many there are."""

from collections.abc import Iterable
from dataclasses import dataclass, field

_MERGE_S = 2.0
_LISTED = 4
_ENDED_EARLY = "The file is "


@dataclass(slots=True)
class Spans:
    """Stretches of time, added in order. Only the first few are kept; the rest are counted."""

    _listed: list[tuple[float, float]] = field(default_factory=list)
    _count: int = 0
    _end_s: float = -float("inf")

    def add(self, start_s: float, end_s: float) -> None:
        if start_s > self._end_s + _MERGE_S:
            self._count += 1
            if self._count <= _LISTED:
                self._listed.append((start_s, end_s))
        elif self._count <= _LISTED:
            self._listed[-1] = (self._listed[-1][0], max(end_s, self._end_s))
        self._end_s = max(end_s, self._end_s)

    def __bool__(self) -> bool:
        return self._count > 0

    def __str__(self) -> str:
        parts = [f"at {a:.1f} s" if b - a < 0.1 else f"from {a:.1f} to {b:.1f} s" for a, b in self._listed]
        if self._count > _LISTED:
            parts.append(f"and in {self._count - _LISTED} more places up to {self._end_s:.1f} s")
        return ", ".join(parts)


@dataclass(slots=True)
class Problems:
    damaged: Spans = field(default_factory=Spans)
    gaps: Spans = field(default_factory=Spans)
    splices: Spans = field(default_factory=Spans)
    ending: str | None = None
    lost_start_s: float = 0.0
    assumed_fps: float = 0.0
    counts_pictures: bool = False  # With no timestamps, a lost picture takes its time with it.

    def end_early(self, why: str) -> None:
        self.ending = _ENDED_EARLY + why

    def sentences(self) -> list[str]:
        shifted = ", and later times may be too early" if self.counts_pictures else ""
        found = (
            self.assumed_fps
            and f"The video states no frame rate, so {self.assumed_fps:g} a second was assumed and times may be wrong. "
            "Give it one with: ffmpeg -r RATE -i FILE -crf 16 timed.mp4",
            self.lost_start_s
            and f"The video's first {self.lost_start_s:.1f} s could not be decoded. Times count from after them.",
            self.damaged and f"The video is damaged {self.damaged}: pictures there are lost or incomplete{shifted}.",
            self.gaps and f"The video has no pictures {self.gaps}.",
            self.splices and f"The video's timestamps jump {self.splices}: footage may be missing there.",
            self.ending,
        )
        return [sentence for sentence in found if isinstance(sentence, str)]


def ended_early(sentences: Iterable[str]) -> bool:
    """Whether an analysis's problems say that its file was not read to the end."""
    return any(sentence.startswith(_ENDED_EARLY) for sentence in sentences)
