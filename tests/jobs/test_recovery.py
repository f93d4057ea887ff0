import pytest
from django.db import transaction

from jobs import runner
from jobs.errors import PermanentError, TransientError, WorkerStoppingError
from jobs.leases import claim
from jobs.models import Job, Queue
from jobs.presence import present
from jobs.reconciler import reconcile
from jobs.selectors import QueueState, queue_states
from jobs.services import enqueue
from tests.support.jobs import pass_time, take_messages
from tests.support.processes import wait_for


def raising(error):
    def run(lease):
        raise error

    return run


def test_a_job_is_sent_once_and_only_after_its_commit(work):
    with transaction.atomic():
        enqueue(work.kind, 7)
        enqueue(work.kind, 7)
        assert take_messages() == []
    assert take_messages() == [("short", Job.objects.get().pk)]


def test_a_duplicate_message_does_nothing(work, job):
    runner.run(job)
    runner.run(job)
    assert work.runs == [7]
    assert not Job.objects.exists()


def test_a_lost_message_is_sent_again_ever_more_slowly(job):
    sent = []
    for _ in range(8):
        pass_time(5)
        reconcile()
        sent.append(len(take_messages()))
    assert sent[:2] == [1, 1]
    assert sum(sent) == 4


def test_a_dead_workers_job_is_sent_again_once_its_lease_runs_out(job):
    claim(job)
    reconcile()
    assert take_messages() == []
    pass_time(16)
    reconcile()
    assert take_messages() == [("short", job.pk)]


def test_a_job_that_kills_every_worker_is_given_up(work, job):
    for _ in range(3):
        assert claim(job)
        pass_time(16)
    assert claim(job) is None
    reconcile()
    assert work.given_up == [(7, "The worker stopped or hung on each of 3 attempts.")]
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("error", "attempts", "reason"),
    [
        (PermanentError("Not video."), 1, "Not video."),
        (TransientError("The VLM is down."), 3, "The VLM is down."),
        (KeyError("secret"), 3, "VIBES met an unexpected KeyError. The worker's log has the details."),
    ],
)
def test_a_failing_job_waits_between_attempts_and_ends_with_its_reason(work, job, error, attempts, reason):
    work.run = raising(error)
    for _ in range(attempts):
        assert work.given_up == []
        runner.run(job)
        assert not Job.objects.claimable().exists()
        pass_time(60)
    assert work.given_up == [(7, reason)]


def test_a_stopping_worker_hands_its_job_back_at_no_cost(work, job):
    work.run = raising(WorkerStoppingError())
    runner.run(job)
    assert Job.objects.claimable().get().attempts == 0


def test_a_job_that_found_no_slot_is_woken_when_one_frees(work, job):
    enqueue(work.kind, 8)
    second = Job.objects.get(subject_id=8)
    take_messages()
    work.run = lambda lease: runner.run(second)
    runner.run(job)
    assert Job.objects.get().attempts == 0
    assert take_messages() == [("short", second.pk)]


def test_a_queue_is_unattended_when_work_is_overdue_and_no_worker_lives(job):
    assert queue_states()[-1] == QueueState(Queue.SHORT, workers=0, running=0, waiting=1, unattended=False)
    pass_time(20)
    assert [state.unattended for state in queue_states()] == [False, False, True]
    with present("worker", Queue.SHORT):
        wait_for(lambda: queue_states()[-1].workers)
        assert not queue_states()[-1].unattended
    assert queue_states()[-1].unattended


def test_of_jobs_that_wait_for_a_slot_the_most_urgent_is_woken(work, job):
    for subject_id, priority in ((8, 1), (9, 4), (10, -1)):
        enqueue(work.kind, subject_id, priority=priority)
    take_messages()
    runner.run(job)
    assert take_messages() == [("short", Job.objects.get(subject_id=9).pk)]
