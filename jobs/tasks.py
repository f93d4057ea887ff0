"""The only Celery tasks. A message holds a job's id or a chore's name, and nothing else."""

import faulthandler
import threading

from celery import shared_task
from celery.worker import state
from django.db import connection

from jobs import periodic, reconciler, runner
from jobs.errors import WorkerStoppingError
from jobs.kinds import KINDS
from jobs.models import Job, Queue

STALL_LIMIT_S = 120


@shared_task(name="jobs.run")
def run(job_id: int) -> None:
    job = Job.objects.filter(pk=job_id).first()
    if job is None:
        return
    if KINDS[job.kind].own_thread:
        threading.Thread(target=_run_apart, args=(job,), name=str(job), daemon=True).start()
        return
    # Short jobs share their process, so it is not killed when one of them stalls.
    killable = KINDS[job.kind].queue != Queue.SHORT

    def on_progress() -> None:
        if state.should_stop is not None:
            raise WorkerStoppingError
        if killable:
            _restart_stall_timer()

    try:
        if killable:
            _restart_stall_timer()
        runner.run(job, on_progress)
    finally:
        faulthandler.cancel_dump_traceback_later()


@shared_task(name="jobs.reconcile")
def reconcile() -> None:
    reconciler.reconcile()


@shared_task(name="jobs.chore")
def chore(name: str) -> None:
    periodic.run(name)


def _run_apart(job: Job) -> None:
    try:
        runner.run(job)
    finally:
        connection.close()


def _restart_stall_timer() -> None:
    """A decoder that hangs in C cannot be interrupted, so a stalled worker exits and is started afresh."""
    faulthandler.dump_traceback_later(STALL_LIMIT_S, exit=True)
