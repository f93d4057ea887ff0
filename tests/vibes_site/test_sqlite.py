import fcntl
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from jobs.models import Job
from tests.support.processes import wait_for
from vibes_site.sqlite import turnstile_of


def write(number):
    Job.objects.create(kind="any", subject_id=number)


def someone_is_next():
    with turnstile_of(connection).open("ab") as turnstile:
        try:
            fcntl.flock(turnstile, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@pytest.mark.parametrize("waiting_write", [write, transaction.atomic(write)], ids=["statement", "transaction"])
def test_a_writer_that_waits_goes_before_one_that_writes_back_to_back(transactional_db, waiting_write):
    with ThreadPoolExecutor(1) as other:
        with transaction.atomic():
            write(1)
            waiting = other.submit(waiting_write, 2)
            other.submit(lambda: connection.close())
            wait_for(someone_is_next)
        with transaction.atomic():
            write(3)
        waiting.result()
    assert list(Job.objects.order_by("id").values_list("subject_id", flat=True)) == [1, 2, 3]
