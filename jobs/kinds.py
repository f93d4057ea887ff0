"""What the apps above tell this one about their work."""

from dataclasses import dataclass

from jobs.models import Queue


@dataclass(frozen=True)
class JobKind:
    """`module` defines `run(lease)` and `give_up(subject_id, reason)`.

    It is named, not imported, so that only the workers that need the engine load it. `run` may be
    repeated after a crash, and must write only inside `lease.fenced()`. `slots` caps how many jobs
    of this kind one process runs at a time.
    """

    name: str
    queue: Queue
    module: str
    max_attempts: int = 3
    slots: int | None = None


KINDS: dict[str, JobKind] = {}


def register(kind: JobKind) -> JobKind:
    KINDS[kind.name] = kind
    return kind
