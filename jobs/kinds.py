"""What the apps above tell this one about their work."""

from dataclasses import dataclass

from jobs.models import Queue


@dataclass(frozen=True)
class JobKind:
    """`module` defines `run(lease)` and `give_up(subject_id, reason)`.

    It is named, not imported, so that only the workers that need the engine load it. `run` may be
    repeated after a crash, and must write only inside `lease.fenced()`. `slots` caps how many jobs
    of this kind one process runs at a time.

    Jobs on the `watch` queue are standing ones. They never finish and are never given up, and no message
    is sent for them: a worker that has room claims them from the table.
    """

    name: str
    queue: Queue
    module: str
    max_attempts: int = 3
    longest_wait_s: int = 60  # Between attempts.
    slots: int | None = None
    own_thread: bool = False  # It may wait long on a remote host, so it takes none of the pool's threads.

    @property
    def standing(self) -> bool:
        return self.queue == Queue.WATCH


KINDS: dict[str, JobKind] = {}


def register(kind: JobKind) -> JobKind:
    KINDS[kind.name] = kind
    return kind
