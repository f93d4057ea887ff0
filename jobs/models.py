from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

HEARTBEAT = timedelta(seconds=5)


class Queue(models.TextChoices):
    """Queues never share a slot, so a long clip holds up neither a camera nor an alert's evidence."""

    WATCH = "watch"
    CLIPS = "clips"
    SHORT = "short"


class JobQuerySet(models.QuerySet["Job"]):
    def claimable(self) -> Self:
        """Due and unleased, by the database's clock: the workers' own clocks need not agree."""
        return self.filter(Q(leased_until__isnull=True) | Q(leased_until__lte=Now()), due_at__lte=Now())


class Job(models.Model):
    """Work that is still to be done. The row goes when the work is finished or given up."""

    kind = models.CharField(max_length=50)
    subject_id = models.BigIntegerField(help_text="The row to work on; the kind says of which table.")
    due_at = models.DateTimeField(db_default=Now())
    priority = models.SmallIntegerField(default=0, help_text="Of jobs that wait for a slot, the highest goes first.")
    leased_until = models.DateTimeField(null=True)
    token = models.PositiveIntegerField(default=0, help_text="Rises with each claim. Only its holder may write.")
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why the last attempt failed, if it lived to say.")
    resend_at = models.DateTimeField(db_default=Now(), help_text="When to take the last message for lost.")
    resends = models.PositiveIntegerField(default=0)

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "subject_id"], name="one_job_for_a_subject")]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject_id}"


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> Self:
        return self.filter(seen_at__gt=Now() - 3 * HEARTBEAT)


class Worker(models.Model):
    """A worker process's sign of life. It is only shown to people: leases decide who works."""

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=10, choices=Queue)
    started_at = models.DateTimeField(db_default=Now())
    seen_at = models.DateTimeField(db_default=Now())

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
