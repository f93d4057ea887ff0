"""The one mechanism that recovers from a killed worker, a lost message and a failed attempt."""

from django.db.models import F
from django.db.models.functions import Now

from jobs.kinds import KINDS
from jobs.models import Job
from jobs.runner import give_up
from jobs.services import backoff, wake

BATCH = 200


def reconcile() -> None:
    """Send again whatever is due and unleased. Several reconcilers may run at once."""
    sent = [name for name, kind in KINDS.items() if not kind.standing]
    unattended = Job.objects.claimable().filter(kind__in=sent, resend_at__lte=Now())
    for job in unattended.order_by("-priority", "resend_at")[:BATCH]:
        # Matches nothing if a worker or another reconciler has touched the job since it was read.
        row = unattended.filter(pk=job.pk, token=job.token)
        if job.attempts >= KINDS[job.kind].max_attempts:
            give_up(job, row, f"The worker stopped or hung on each of {job.attempts} attempts.")
        elif row.update(resend_at=Now() + backoff(job.resends), resends=F("resends") + 1):
            wake(job)
