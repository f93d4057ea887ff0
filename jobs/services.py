"""Adding and cancelling work. The row is the truth; the message only wakes a worker."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from celery import current_app
from django.db import transaction
from django.db.models.functions import Now
from kombu.exceptions import KombuError

from jobs.kinds import KINDS, JobKind
from jobs.models import Job

logger = logging.getLogger(__name__)


def backoff(failures: int) -> timedelta:
    """5, 10, 20, 40, then 60 seconds."""
    return timedelta(seconds=min(5 * 2 ** min(failures, 4), 60))


def enqueue(kind: JobKind, subject_id: int) -> None:
    """Call it in the transaction that makes the work necessary, so that both are stored or neither is."""
    job, created = Job.objects.get_or_create(
        kind=kind.name, subject_id=subject_id, defaults={"resend_at": Now() + backoff(0)}
    )
    if created:
        transaction.on_commit(lambda: wake(job))


def cancel(kind: JobKind, subject_ids: Iterable[int]) -> None:
    """A worker that is busy with one of these loses its lease, and stops at its next write."""
    Job.objects.filter(kind=kind.name, subject_id__in=subject_ids).delete()


def wake(job: Job) -> None:
    try:
        current_app.send_task("jobs.run", args=[job.pk], queue=KINDS[job.kind].queue.value)
    except (KombuError, OSError) as error:
        logger.warning("The broker did not take %s, so it will be sent again: %s", job, error)
