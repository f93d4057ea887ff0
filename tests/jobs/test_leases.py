import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection

from cameras.models import Camera
from jobs import leases
from jobs.errors import LeaseLostError
from jobs.leases import claim
from jobs.services import cancel
from tests.support.jobs import pass_time
from tests.support.processes import wait_for


def test_of_workers_that_claim_at_once_one_gets_the_lease(job):
    together = threading.Barrier(6)

    def try_claim(_):
        together.wait()
        lease = claim(job)
        connection.close()
        return lease

    with ThreadPoolExecutor(6) as threads:
        assert [lease.job.token for lease in threads.map(try_claim, range(6)) if lease] == [1]


def test_a_lease_that_ran_out_passes_on_and_its_old_holder_writes_nothing(job):
    old = claim(job)
    assert claim(job) is None
    pass_time(16)
    new = claim(job)
    with pytest.raises(LeaseLostError), old.fenced():
        Camera.objects.create(name="old")
    with new.fenced():
        Camera.objects.create(name="new")
    assert [camera.name for camera in Camera.objects.all()] == ["new"]


def test_a_late_holder_goes_on_if_nobody_took_over(job):
    lease = claim(job)
    pass_time(16)
    lease.renew()
    assert claim(job) is None


def test_cancelling_takes_the_lease_away(work, job):
    lease = claim(job)
    cancel(work.kind, [7])
    with pytest.raises(LeaseLostError):
        lease.renew()


def test_a_lease_is_renewed_during_a_long_call(job, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.15))
    lease = claim(job)
    with lease.waiting(timedelta(minutes=10)):
        wait_for(lambda: lease.row.get().leased_until > lease.job.leased_until)


def test_a_call_that_hangs_past_its_limit_loses_the_lease(job, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.15))
    with claim(job).waiting(timedelta(seconds=0.2)):
        assert wait_for(lambda: claim(job)).job.token == 2
