"""Adding and cancelling work. The row is the truth; the message only wakes a worker."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from celery import current_app
from django.db import transaction
from django.db.models.functions import Now
from kombu.exceptions import KombuError

from jobs.kinds import KINDS, JobKind
from jobs.models import Job

logger = logging.getLogger(__name__)


def backoff(failures: int, longest_s: int = 60) -> timedelta:
    """5, 10, 20, 40, then 60 seconds."""
    return timedelta(seconds=min(5 * 2 ** min(failures, 4), longest_s))


def enqueue(kind: JobKind, subject_id: int, *, priority: int = 0, delay: timedelta = timedelta(0)) -> None:
    """Call it in the transaction that makes the work necessary, so that both are stored or neither is."""
    times = {"due_at": Now() + delay, "resend_at": Now() + (delay or backoff(0))}
    job, created = Job.objects.get_or_create(
        kind=kind.name, subject_id=subject_id, defaults={"priority": priority, **times}
    )
    if created and not delay and not kind.standing:
        transaction.on_commit(partial(wake, job))


def hasten(kind: JobKind, subject_id: int | None = None) -> None:
    """Make a job that waits for its time due now, or with no subject, all of its kind."""
    waiting = Job.objects.filter(kind=kind.name, due_at__gt=Now())
    if subject_id is not None:
        waiting = waiting.filter(subject_id=subject_id)
    if first := waiting.order_by("-priority").first():
        waiting.update(due_at=Now(), resend_at=Now())
        transaction.on_commit(partial(wake, first))


def cancel(kind: JobKind, subject_ids: Iterable[int]) -> None:
    """A worker that is busy with one of these loses its lease, and stops at its next write."""
    Job.objects.filter(kind=kind.name, subject_id__in=subject_ids).delete()


def wake(job: Job) -> None:
    try:
        current_app.send_task("jobs.run", args=[job.pk], queue=KINDS[job.kind].queue.value)
    except (KombuError, OSError) as error:
        logger.warning("The broker did not take %s, so it will be sent again: %s", job, error)
