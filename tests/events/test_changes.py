import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from events.models import Event
from events.services import record_event
from inference.records import Category, Phase, Severity
from tests.support.api import logged
from tests.support.events import make_event


def log():
    return [(change["kind"], change["event"]["version"]) for change in logged(0)]


def test_these_tests_run_on_the_database_that_was_asked_for():
    assert connection.vendor == ("postgresql" if "VIBES_TEST_DATABASE_URL" in os.environ else "sqlite")


def test_each_phase_is_one_change_and_a_rerun_adds_none(clip):
    for _ in range(2):
        for phase in Phase:
            record_event(clip, make_event(phase=phase, end_s=30.0))
    assert log() == [("opened", 1), ("updated", 2), ("updated", 3)]
    assert Event.objects.get().end_s == 30


def test_a_swerve_that_ends_in_a_collision_is_one_event_that_escalates(clip):
    record_event(clip, make_event(Category.SWERVE, 10.0, phase=Phase.OPENED))
    record_event(clip, make_event(Category.COLLISION, 11.0, phase=Phase.OPENED))
    event = Event.objects.get()
    assert (event.category, event.severity, event.lane, event.alert_s) == ("collision", Severity.CRITICAL, "queue", 10)
    assert log() == [("opened", 1), ("escalated", 2)]


def test_a_change_is_stored_with_its_event_or_not_at_all(clip):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        _ = record_event(clip, make_event()), 1 / 0
    assert (log(), Event.objects.count()) == ([], 0)


def test_a_cursor_skips_nothing_while_writers_commit_late(clip):
    def write(writer):
        delays = random.Random(writer)
        for number in range(10):
            with transaction.atomic():
                record_event(clip, make_event(incident=100 * writer + number, phase=Phase.OPENED))
                # On PostgreSQL, this is when a later id could overtake ours.
                time.sleep(delays.uniform(0, 0.03))
        connection.close()

    seen = [0]
    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(write, writer) for writer in range(4)]
        while not all(writer.done() for writer in writers):
            seen += [change["cursor"] for change in logged(seen[-1])]
            time.sleep(0.002)  # A reader that never rests keeps the interpreter from the writers.
    seen += [change["cursor"] for change in logged(seen[-1])]
    assert [writer.exception() for writer in writers] == [None] * 4
    assert len(seen[1:]) == 40
    assert seen[1:] == [change["cursor"] for change in logged(0)]
