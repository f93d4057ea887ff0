"""Running jobs in the test's own process, and moving their clocks."""

import json
from base64 import b64decode
from datetime import timedelta

from django.conf import settings
from django.db.models import F

from jobs import runner
from jobs.models import Job


def pass_time(seconds):
    """Leases run on the database's clock, so their times are moved back instead."""
    Job.objects.update(
        **{name: F(name) - timedelta(seconds=seconds) for name in ("due_at", "leased_until", "resend_at")}
    )


def run_due_jobs():
    """Each once, so that a slow machine does not outlast a failed one's wait."""
    done = []
    while job := Job.objects.claimable().exclude(pk__in=done).order_by("id").first():
        done.append(job.pk)
        runner.run(job)


def take_messages():
    """Empties the file broker, and returns each message's queue and job id."""
    messages = []
    for path in sorted(settings.BROKER_DIR.glob("*.msg")):
        (job_id,), *_ = json.loads(b64decode(json.loads(path.read_text())["body"]))
        messages.append((path.suffixes[0][1:], job_id))
        path.unlink()
    return messages
