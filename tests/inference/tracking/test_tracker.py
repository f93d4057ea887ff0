import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.detections import Detections, Kind
from inference.kinematics.history import KEPT_FRAMES, History
from inference.settings import Settings
from inference.tracking.replay import DetectionTracker


def found(*boxes):
    return Detections(np.array(boxes, float).reshape(-1, 4), np.full(len(boxes), 0.8), np.full(len(boxes), Kind.CAR))


def car(x, y, width=30, height=24):
    return x, y, x + width, y + height


def track(frames):
    tracker = DetectionTracker(Settings())
    return [tracker.see(index / 10, found(*boxes)) for index, boxes in enumerate(frames)]


@given(st.floats(4, 25), st.integers(8, 20))
def test_cars_that_pass_each_other_keep_their_ids_through_a_missed_frame(step_px, missed):
    frames = [[car(100 + step_px * i, 100), car(100 + step_px * (30 - i), 118)] for i in range(30)]
    del frames[missed][0]
    last = track(frames)[-1]
    assert last.ids.tolist() == [1, 2]
    assert last.paths[:, 0] == pytest.approx([29 * step_px, -29 * step_px], abs=0.01)


def test_a_box_that_takes_in_the_car_behind_adds_no_motion():
    frames = [[car(100, 300 - 4 * i, 60, 80 if i < 15 else 110)] for i in range(20)]
    assert track(frames)[-1].paths[0] == pytest.approx([0, -76], abs=1)


def test_a_frozen_stream_yields_nothing_and_no_speed_is_measured_across_it():
    frames = [[car(100 + 8 * min(i, 10) + i % 2 * (i > 10), 100)] for i in range(30)] + [[car(340, 100)]]
    sightings = track(frames)
    assert sightings[11:30] == [None] * 19
    assert sightings[30].after_break


def test_a_standing_car_is_waited_for_and_a_moving_one_is_not():
    frames = [[car(50, 50), car(100 + 20 * i, 200)] for i in range(15)] + [[]] * 30 + [[car(50, 50)]]
    assert track(frames)[-1].ids.tolist() == [1]


def test_a_track_longer_than_memory_is_handed_out_whole_and_once():
    history, count = History(), 5 * KEPT_FRAMES
    pieces = [trail for sightings in track([[car(50, 50)]] * count) for trail in history.add(sightings)]
    times_s = np.concatenate([trail.times_s for trail in pieces + history.drain()])
    assert times_s == pytest.approx(np.arange(count) / 10)
