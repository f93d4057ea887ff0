from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.boxes import ious
from inference.mot import read_detections
from inference.records import Category
from inference.synthetic import (
    Collision,
    Conditions,
    HardBraking,
    Pedestrian,
    Queue,
    Reversing,
    Road,
    Side,
    Speeding,
    Stop,
    Swerve,
    ViewChange,
    WrongWay,
    demo_road,
)
from inference.video import Video

SMALL = Road(duration_s=2, size_px=(320, 180))


def velocity_ms(actor, time_s):
    before, after = actor.at(np.array([time_s - 0.1, time_s + 0.1]))
    return (after - before)[:2] / 0.2


def pictures(**conditions):
    return list(replace(SMALL, flow_per_lane_hour=0, conditions=Conditions(**conditions)).pictures())


@pytest.mark.parametrize(
    ("incident", "categories", "time_s", "expected_ms"),
    [
        (Stop(at_s=10), [Category.STOPPED_VEHICLE], 10.2, (0, 0)),
        (Stop(at_s=0, side=Side.TOWARDS, lane=1), [Category.STOPPED_VEHICLE], 0.2, (0, 0)),
        (WrongWay(at_s=10), [Category.WRONG_WAY], 10, (0, -18)),
        (WrongWay(at_s=10, side=Side.TOWARDS), [Category.WRONG_WAY], 10, (0, 18)),
        (Reversing(at_s=10), [Category.WRONG_WAY], 15, (0, -4)),
        (Speeding(at_s=10), [Category.SPEEDING], 10, (0, 45)),
        (Swerve(at_s=10), [Category.SWERVE], 10.5, (-5.8, 25)),
        (HardBraking(at_s=10), [Category.HARD_BRAKING], 12, (0, 10)),
        (Collision(at_s=10), [Category.COLLISION, Category.STOPPED_VEHICLE], 13, (0, 0)),
        (Pedestrian(at_s=10), [Category.PEDESTRIAN], 15, (0, 1.4)),
    ],
)
def test_each_incident_moves_as_scripted_and_is_in_the_truth(incident, categories, time_s, expected_ms):
    road = Road(duration_s=20, incidents=[incident])
    assert [truth.category for truth in road.truth] == categories
    assert velocity_ms(road.actors[0], time_s) == pytest.approx(expected_ms, abs=0.1)
    assert road.actors[0].at(np.array([incident.at_s]))[0, 1] == pytest.approx(incident.distance_m, abs=4.6)


def test_ordinary_traffic_and_an_incident_out_of_view_have_no_truth():
    assert Road().truth == Road(incidents=[Stop(at_s=5, distance_m=-20, lane=0)], duration_s=4).truth == ()


def test_a_lane_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="no lane 2"):
        _ = Road(incidents=[Stop(at_s=5, lane=2)]).truth


def test_a_queue_forms_and_clears_and_leaves_a_stranded_vehicle():
    queue = Road(duration_s=130, fps=2, incidents=[Queue(at_s=5, until_s=60)]).truth
    assert [truth.category for truth in queue] == [Category.CONGESTION]
    assert 5 < queue[0].start_s < 40
    assert 60 < queue[0].end_s < 110

    _, stop = Road(duration_s=100, fps=2, incidents=[Queue(at_s=5, until_s=60, stranded=True)]).truth
    (trail,) = stop.trails
    assert (stop.category, stop.start_s, stop.end_s) == (Category.STOPPED_VEHICLE, 60, 99.5)
    assert np.ptp(trail.boxes[trail.times_s > 60], axis=0).max() < 0.01


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(300, 1800))
def test_ordinary_drivers_never_touch_swerve_or_brake_hard(seed, lanes, flow):
    road = Road(duration_s=30, seed=seed, lanes=lanes, flow_per_lane_hour=flow)
    tracks = [actor.at(road.times_s)[:, :2] for actor in road.actors]
    for track in tracks:
        velocities_ms = np.diff(track, axis=0) * road.fps
        assert not (np.abs(velocities_ms[:, 0]) > 1.5).any()
        assert not (np.diff(np.abs(velocities_ms[:, 1])) * road.fps < -4).any()
    assert not any((np.abs(first - second) < (1.8, 4.5)).all(axis=1).any() for first, second in combinations(tracks, 2))


def test_the_truth_is_where_the_picture_changes_and_the_detections_are():
    road = replace(SMALL, flow_per_lane_hour=0, incidents=[Stop(at_s=0, distance_m=40)])
    box = road.truth[0].trails[0].boxes[0]
    rows, columns = np.nonzero(cv2.absdiff(next(road.pictures()), pictures()[0]).max(axis=2) > 50)
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == pytest.approx(box, abs=3)
    assert np.median(ious(np.vstack([found.boxes for found in road.detections()]), box[None])) > 0.8


def test_an_event_matches_only_at_the_right_time_and_place():
    (truth,) = Road(incidents=[Stop(at_s=15)]).truth
    left, top, right, bottom = truth.trails[0].boxes[-1]
    for alert_s, shift_px, expected in ((18, 0, True), (18, 80, False), (2, 0, False), (40, 0, False)):
        event = SimpleNamespace(alert_s=alert_s, box=(left + shift_px, top, right - left, bottom - top))
        assert truth.matches(event) == expected


@pytest.mark.parametrize(("fps", "size_px"), [(5, (320, 180)), (30000 / 1001, (321, 181))])
def test_the_video_reads_back_at_its_rate_and_size(tmp_path, fps, size_px):
    road = replace(SMALL, fps=fps, size_px=size_px)
    road.write_video(tmp_path / "road.mp4")
    with Video(tmp_path / "road.mp4") as video:
        frames = list(video.frames(100))
    assert [frame.time_s for frame in frames] == pytest.approx(road.times_s)
    assert cv2.PSNR(frames[0].bgr(), next(road.pictures())) > 30


@pytest.mark.parametrize("name", ["road.txt", "road.txt.gz"])
def test_the_detections_read_back(tmp_path, name):
    SMALL.write_detections(tmp_path / name)
    file = read_detections(tmp_path / name, SMALL.fps, SMALL.size_px)
    assert len(file.detections) > 20
    for (_, found), expected in zip(file, SMALL.detections(), strict=True):
        assert found.boxes == pytest.approx(expected.boxes, abs=0.11)


def test_the_seed_decides_every_byte(tmp_path):
    def video(seed):
        replace(SMALL, seed=seed, conditions=Conditions(noise=2)).write_video(tmp_path / "road.mp4")
        return (tmp_path / "road.mp4").read_bytes()

    assert video(1) == video(1) != video(2)


def test_a_freeze_repeats_the_picture_and_the_detections():
    road = replace(SMALL, conditions=Conditions(freezes_s=((0.5, 1.0),), noise=2, shake_px=2))
    for outputs in (list(road.pictures()), [found.boxes for found in road.detections()]):
        assert [index for index in range(1, 20) if np.array_equal(outputs[index], outputs[index - 1])] == [6, 7, 8, 9]


@pytest.mark.parametrize(("conditions", "share"), [({"dusk_s": (0, 1)}, 0.25), ({"exposures": ((1, 0.6),)}, 0.6)])
def test_dusk_and_exposure_change_the_brightness(conditions, share):
    first, *_, last = pictures(**conditions)
    assert last.mean() / first.mean() == pytest.approx(share, abs=0.01)


def test_shake_moves_the_whole_picture():
    first, _, third, *_ = (picture[..., 1].astype(np.float32) for picture in pictures(shake_px=4))
    assert cv2.phaseCorrelate(first, third)[0] == pytest.approx(Conditions(shake_px=4).offset_px(0.2), abs=0.5)


def test_the_truth_follows_a_pan_and_zoom_there_and_back():
    change = ViewChange(at_s=2, until_s=6, pan_deg=5, zoom=2)
    road = Road(duration_s=10, incidents=[Stop(at_s=0)], conditions=Conditions(view_changes=(change,)))
    before, during, after = road.truth[0].trails[0].boxes[[0, 50, 99]]
    assert (during[2] - during[0]) / (before[2] - before[0]) == pytest.approx(2, abs=0.1)
    assert during[0] < before[0] - 20
    assert after == pytest.approx(before)


def test_the_demo_is_marked_synthetic_and_has_a_far_stop_and_a_wrong_way_driver():
    road = demo_road()
    stop, wrong_way = road.truth
    assert (road.label, stop.category, wrong_way.category) == ("SYNTHETIC", "stopped_vehicle", "wrong_way")
    left, _, right, _ = stop.trails[0].boxes[-1]
    assert right - left < 30
