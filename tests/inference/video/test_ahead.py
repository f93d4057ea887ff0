import pytest

from inference.video.ahead import run_ahead


def test_a_failure_reaches_the_consumer_after_the_items_before_it():
    def items():
        yield from range(5)
        raise OSError("disk gone")

    received = []
    with pytest.raises(OSError, match="disk gone"):
        received.extend(run_ahead(items(), 2))
    assert received == [0, 1, 2, 3, 4]


def test_the_producer_stays_a_bounded_distance_ahead():
    made = []
    ahead = run_ahead((made.append(number) for number in range(1000)), 4)
    next(ahead)
    ahead.close()
    assert len(made) <= 6
