"""The state of the queues, for people to read."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q
from django.db.models.functions import Now

from jobs.kinds import KINDS
from jobs.models import Job, Queue, Worker, WorkerQuerySet

WORKER_START = timedelta(seconds=15)


@dataclass(frozen=True)
class QueueState:
    queue: Queue
    workers: int
    running: int
    waiting: int
    unattended: bool  # Work is overdue and no worker is alive to take it.


def workers() -> WorkerQuerySet:
    return Worker.objects.alive().order_by("queue", "name")


def queue_states() -> list[QueueState]:
    alive_by_queue = dict(Worker.objects.alive().values_list("queue").annotate(Count("id")))
    leased = Q(leased_until__gt=Now())
    tallies = {
        "all": Count("id"),
        "running": Count("id", filter=leased),
        "overdue": Count("id", filter=~leased & Q(due_at__lt=Now() - WORKER_START)),
    }
    states = []
    for queue in Queue:
        jobs = Job.objects.filter(kind__in=[name for name, kind in KINDS.items() if kind.queue == queue])
        counts, alive = jobs.aggregate(**tallies), alive_by_queue.get(queue, 0)
        waiting = counts["all"] - counts["running"]
        states.append(QueueState(queue, alive, counts["running"], waiting, counts["overdue"] > 0 and not alive))
    return states
