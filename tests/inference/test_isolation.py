import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import isolation
from inference.isolation import ProcessLostError, isolated
from tests.support import troubles
from tests.support.processes import wait_for


def process_id():
    (found,) = isolated(troubles.process_id)
    return found


@given(st.lists(st.lists(st.integers(0, 300_000), max_size=3), max_size=4))
def test_arrays_of_any_size_arrive_whole_and_in_order(sizes):
    sent = [[np.random.default_rng(size).integers(0, 256, size, np.uint8) for size in item] for item in sizes]
    np.testing.assert_equal(list(isolated(troubles.echo, sent)), sent)


@pytest.mark.parametrize("size", [1_000, 5_000_000, 30_000_000])
def test_items_made_ahead_of_a_slow_caller_overwrite_none(size):
    for number, item in enumerate(isolated(troubles.numbered, min(70, 10**8 // size), size)):
        time.sleep(0.05 * (number < 2))
        assert item.min() == item.max() == number


def test_an_error_follows_the_items_before_it_and_the_process_is_used_again():
    before, received = process_id(), []
    with pytest.raises(KeyError, match="gone"):
        received.extend(isolated(troubles.echo, [1, 2], KeyError("gone")))
    assert (received, process_id()) == ([1, 2], before)
    assert before != os.getpid()


def test_a_crash_is_an_error_and_the_next_call_works():
    with pytest.raises(ProcessLostError, match=r"crashed \(Segmentation fault\)"):
        list(isolated(troubles.crash))
    assert process_id()


def test_a_hang_is_an_error_and_its_process_is_ended(monkeypatch):
    items = isolated(troubles.hang)
    hung = psutil.Process(next(items))
    monkeypatch.setattr(isolation, "STALL_LIMIT_S", 1)
    with pytest.raises(ProcessLostError, match="hung"):
        next(items)
    assert not hung.is_running()


def test_long_work_with_a_pulse_is_no_hang(monkeypatch):
    items = isolated(troubles.toil, 4)
    next(items)
    monkeypatch.setattr(isolation, "STALL_LIMIT_S", 3)
    assert list(items) == ["done"]


def test_a_process_that_died_while_idle_costs_no_call():
    dead = psutil.Process(process_id())
    dead.kill()
    wait_for(lambda: dead.status() == psutil.STATUS_ZOMBIE and dead.num_threads() == 1)
    assert process_id() != dead.pid


def test_a_service_managers_signal_is_left_to_the_caller():
    os.kill(before := process_id(), signal.SIGTERM)
    assert process_id() == before


def test_a_hung_process_does_not_outlive_a_caller_that_is_killed():
    code = (
        "from inference.isolation import isolated; from tests.support.troubles import hang\n"
        "for found in isolated(hang): print(found, flush=True)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, env=environment) as caller:
        hung = psutil.Process(int(caller.stdout.readline()))
        caller.kill()
    with suppress(psutil.NoSuchProcess):
        wait_for(lambda: hung.status() == psutil.STATUS_ZOMBIE)
