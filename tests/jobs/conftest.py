import sys
from types import SimpleNamespace

import pytest

from jobs.kinds import KINDS, JobKind
from jobs.models import Job, Queue
from jobs.services import enqueue
from tests.support.jobs import take_messages


@pytest.fixture
def work(transactional_db, monkeypatch):
    """A kind of job that does whatever the test puts in `run`."""
    work = SimpleNamespace(kind=JobKind("test", Queue.SHORT, "test_work", slots=1), given_up=[], runs=[])
    work.run = lambda lease: work.runs.append(lease.subject_id)
    work.give_up = lambda subject_id, reason: work.given_up.append((subject_id, reason))
    monkeypatch.setitem(sys.modules, "test_work", work)
    monkeypatch.setitem(KINDS, "test", work.kind)
    take_messages()
    return work


@pytest.fixture
def job(work):
    """Queued, with its first message lost."""
    enqueue(work.kind, 7)
    take_messages()
    return Job.objects.get()
