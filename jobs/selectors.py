"""The state of the queues, for people to read."""

from dataclasses import dataclass

from django.db.models import Count, Q
from django.db.models.functions import Now

from jobs.kinds import KINDS
from jobs.models import Job, Queue, Worker


@dataclass(frozen=True)
class QueueState:
    queue: Queue
    workers: int
    running: int
    waiting: int

    @property
    def unattended(self) -> bool:
        return self.waiting > 0 and self.workers == 0


def queue_states() -> list[QueueState]:
    workers = dict(Worker.objects.alive().values_list("queue").annotate(Count("id")))
    leased = Q(leased_until__gt=Now())
    states = []
    for queue in Queue:
        jobs = Job.objects.filter(kind__in=[name for name, kind in KINDS.items() if kind.queue == queue])
        counts = jobs.aggregate(running=Count("id", filter=leased), all=Count("id"))
        states.append(QueueState(queue, workers.get(queue, 0), counts["running"], counts["all"] - counts["running"]))
    return states
