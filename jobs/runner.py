"""One attempt at one job, and what each kind of ending does to its row."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from jobs.errors import LeaseLostError, PermanentError, TransientError, WorkerStoppingError
from jobs.kinds import KINDS, JobKind
from jobs.leases import Lease, claim
from jobs.models import Job, JobQuerySet
from jobs.services import backoff, wake

logger = logging.getLogger(__name__)


def run(job: Job, on_progress: Callable[[], None] = lambda: None) -> None:
    """Does nothing if the job is not there to be claimed, which makes a duplicate message harmless."""
    kind = KINDS[job.kind]
    if kind.slots is None:
        _attempt(job, on_progress)
    elif _slots(kind).acquire(blocking=False):
        try:
            _attempt(job, on_progress)
        finally:
            _slots(kind).release()
        # Jobs that found no free slot have spent their message.
        waiting = Job.objects.claimable().filter(kind=kind.name, attempts__lt=kind.max_attempts)
        if following := waiting.order_by("-priority", "due_at").first():
            wake(following)


def give_up(job: Job, row: JobQuerySet, reason: str) -> None:
    """End the job and tell its subject why, unless `row` no longer matches because another has taken over."""
    with transaction.atomic():
        deleted, _ = row.delete()
        if deleted:
            logger.warning("Gave up %s: %r", job, reason)
            import_module(KINDS[job.kind].module).give_up(job.subject_id, reason)


@cache
def _slots(kind: JobKind) -> threading.Semaphore:
    return threading.Semaphore(kind.slots or 0)


def _attempt(job: Job, on_progress: Callable[[], None]) -> None:
    lease = claim(job, on_progress)
    if lease is None:
        return
    try:
        import_module(KINDS[job.kind].module).run(lease)
    except LeaseLostError:
        logger.info("Stopped %s: it was cancelled or taken over.", job)
    except ObjectDoesNotExist:
        logger.info("Dropped %s: its subject was deleted.", job)
        lease.row.delete()
    except WorkerStoppingError:
        lease.row.update(leased_until=None, attempts=F("attempts") - 1)
    except PermanentError as error:
        give_up(job, lease.row, str(error))
    except TransientError as error:
        _retry(lease, str(error))
    except Exception as error:
        logger.exception("%s failed.", job)
        _retry(lease, f"VIBES met an unexpected {type(error).__name__}. The worker's log has the details.")
    else:
        lease.row.delete()


def _retry(lease: Lease, reason: str) -> None:
    job, kind = lease.job, KINDS[lease.job.kind]
    if job.attempts >= kind.max_attempts:
        give_up(job, lease.row, reason)
    else:
        wait = backoff(job.attempts - 1, kind.longest_wait_s)
        lease.row.update(leased_until=None, due_at=Now() + wait, error=reason)
