"""The right to do one job, held for a short time and proved by a fencing token."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.db.models.functions import Now

from jobs.errors import LeaseLostError, WorkerStoppingError
from jobs.kinds import KINDS
from jobs.models import Job, JobQuerySet

LEASE = timedelta(seconds=15)


@dataclass(frozen=True)
class Lease:
    """`job` is the row as claimed. `on_progress` is called before each renewal, and may raise to stop the job."""

    job: Job
    on_progress: Callable[[], None]

    @property
    def subject_id(self) -> int:
        return self.job.subject_id

    @property
    def row(self) -> JobQuerySet:
        """The job's row while this lease's token is the newest, and nothing after that."""
        return Job.objects.filter(pk=self.job.pk, token=self.job.token)

    def renew(self) -> None:
        """A lease that has run out can still be renewed, as long as nobody else has claimed the job."""
        self.on_progress()
        if not self.row.update(leased_until=Now() + LEASE):
            raise LeaseLostError

    def release(self) -> None:
        """Hand a standing job back, so that the next worker need not wait for the lease to run out."""
        self.row.update(leased_until=None, token=F("token") + 1)

    @contextmanager
    def fenced(self) -> Iterator[None]:
        """A transaction that commits only for the job's present holder.

        The renewal locks the job's row, so no claim can slip in between the check and the writes.
        """
        with transaction.atomic():
            self.renew()
            yield

    @contextmanager
    def waiting(self, limit: timedelta) -> Iterator[None]:
        """Keep the lease through one call that cannot report progress, but for no longer than `limit`."""
        returned = threading.Event()
        deadline_s = time.monotonic() + limit.total_seconds()

        def keep() -> None:
            while not returned.wait(LEASE.total_seconds() / 3) and time.monotonic() < deadline_s:
                # The job itself meets the same error at its next write, and handles it there.
                with suppress(LeaseLostError, WorkerStoppingError, DatabaseError):
                    self.renew()
                connection.close()

        keeper = threading.Thread(target=keep, name=f"lease of {self.job}", daemon=True)
        keeper.start()
        try:
            yield
        finally:
            returned.set()
            keeper.join()


def claim(job: Job, on_progress: Callable[[], None] = lambda: None) -> Lease | None:
    """Of any number of workers that try at once, one gets the lease."""
    row, kind = Job.objects.filter(pk=job.pk), KINDS[job.kind]
    with transaction.atomic():
        claimed = (
            row.claimable()
            .filter(attempts__lt=kind.max_attempts)
            .update(
                leased_until=Now() + LEASE,
                token=F("token") + 1,
                attempts=0 if kind.standing else F("attempts") + 1,
                error="",
                resend_at=Now(),
                resends=0,
            )
        )
        return Lease(row.get(), on_progress) if claimed else None
