"""What became of one input: its events in their final state, with evidence and verdicts."""

from dataclasses import dataclass, field
from pathlib import Path

from inference.reasoning import Explanation
from inference.records import Event


@dataclass(frozen=True, slots=True)
class Finding:
    """`explained_s` is wall-clock time since work on the input began, set when a VLM was asked.

    A `renamed` finding repeats another under the category that the VLM gave it.
    """

    event: Event
    explanation: Explanation
    storyboard: Path | None = None
    comparison: Path | None = None
    last_keyframe_s: float = 0.0
    explained_s: float | None = None
    renamed: bool = False


@dataclass(slots=True)
class InputResult:
    """`pace` pairs positions in the input with the wall-clock time at which the analysis reached them."""

    source: str
    read: bool = False
    analysed_s: float = 0.0
    unseen_s: tuple[tuple[float, float], ...] = ()
    elapsed_s: float = 0.0
    detector: str = ""
    problems: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    pace: list[tuple[float, float]] = field(default_factory=lambda: [(0.0, 0.0)])

    @property
    def named_problems(self) -> list[str]:
        """For a list that mixes several inputs."""
        name = Path(self.source).name
        return [problem if name in problem else f"{name}: {problem}" for problem in self.problems]

    @property
    def incidents(self) -> int:
        return len({finding.event.incident for finding in self.findings})
