import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.streams import ring
from inference.streams.batching import SharedDetector
from inference.streams.clock import StreamClock
from tests.support.processes import wait_for


@given(st.lists(st.sampled_from([0.1, 0.1, 0.1, 0.0, -3600.0, 95000.0]), min_size=1, max_size=200))
def test_the_clock_keeps_to_real_time_whatever_the_timestamps_do(steps_s):
    clock, stamp_s = StreamClock(), 500.0
    first_s, _ = clock.place(stamp_s, 1000, 0.1)
    for number, step_s in enumerate(steps_s, 1):
        stamp_s += step_s
        time_s, jumped = clock.place(stamp_s, 1000 + number / 10, 0.1)
        assert (time_s - first_s, jumped) == (pytest.approx(number / 10), abs(step_s) > 1)


def test_timestamps_that_run_slow_are_scaled_to_real_time():
    clock = StreamClock()
    placed = [clock.place(number * 0.04, number * 0.1, 0.1) for number in range(400)]
    assert placed[-1][0] - placed[-2][0] == pytest.approx(0.1)
    assert sum(jumped for _, jumped in placed) == 2


def test_a_reader_that_never_waits_is_behind_and_does_not_blame_the_camera():
    clock = StreamClock()
    *_, (time_s, _) = (clock.place(number * 0.04, number * 0.1, 0) for number in range(401))
    assert 40 - clock.due_s(time_s) == pytest.approx(24)


def test_the_ring_is_bounded_by_time_and_by_bytes(monkeypatch):
    kept = ring.Ring()
    for number in range(10_000):
        kept.add(ring.Packed(number / 10, number % 20 == 0, bytes(10)))
    assert kept.size_bytes == 3600
    monkeypatch.setattr(ring, "KEPT_BYTES", 500)
    for number in range(10_000, 10_100):
        kept.add(ring.Packed(number / 10, False, bytes(10)))
    assert kept.size_bytes <= 500


def test_calls_that_meet_a_busy_detector_go_through_together_and_get_their_own_answers():
    batches, free = [], threading.Event()

    class Doubling:
        name, notice, cost = "doubling", None, 1

        def detect(self, images):
            batches.append(images)
            free.wait()
            return [2 * image for image in images]

    shared = SharedDetector(Doubling())
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(shared.detect, [1])]
        wait_for(lambda: batches)
        answers += [pool.submit(shared.detect, images) for images in ([2, 3], [4])]
        wait_for(lambda: len(shared._waiting) == 2)
        free.set()
    assert [answer.result() for answer in answers] == [[2], [4, 6], [8]]
    assert list(map(len, batches)) == [1, 3]
