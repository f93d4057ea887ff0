from dataclasses import replace

import numpy as np
import pytest

from inference.analysis import Analysis, analyse_video
from inference.detections import Detections
from inference.detectors import load_detector
from inference.perception import Perceiver
from inference.records import Category, Condition, Event
from inference.scene import Scene
from inference.settings import Settings
from inference.synthetic import Conditions, Road, Side, Stop, ViewChange, WrongWay
from inference.video import Video
from inference.video.ahead import with_coming
from tests.support.roads import Outcome, watch

ROAD = Road(duration_s=36, size_px=(640, 360), flow_per_lane_hour=1300)


class Blind:
    """Sees nothing, as a real detector does in the far field."""

    name, notice, cost = "blind", None, 1.0

    def detect(self, images):
        return [Detections.empty() for _ in images]


@pytest.fixture(scope="module")
def yolo(yolo_weights, models_dir):
    return load_detector(str(yolo_weights), models_dir)


def test_motion_alone_finds_a_far_stop_and_a_wrong_way_driver(tmp_path):
    road = replace(ROAD, duration_s=45, incidents=[Stop(at_s=22, distance_m=110), WrongWay(at_s=39, side=Side.TOWARDS)])
    outcome = watch(road, tmp_path, Blind())
    assert outcome.categories == [Category.STOPPED_VEHICLE, Category.WRONG_WAY]
    assert all(any(truth.matches(event) for truth in road.truth) for event in outcome.opened)
    assert max(event.end_s for event in outcome.ended if event.category is Category.STOPPED_VEHICLE) > 43


@pytest.mark.parametrize(
    "conditions",
    [
        Conditions(shake_px=3, clock=True, noise=3),
        Conditions(cloud_shadow=0.35, exposures=((12, 1.35), (28, 0.6))),
        Conditions(dusk_s=(5, 30)),
        Conditions(freezes_s=((12, 15), (27, 29))),
    ],
    ids=["shake", "clouds and exposure", "dusk", "freezes"],
)
def test_hard_conditions_raise_nothing_and_hide_no_stop(conditions, tmp_path, yolo):
    road = replace(ROAD, conditions=conditions, incidents=[Stop(at_s=22, distance_m=60)])
    outcome = watch(road, tmp_path, yolo)
    assert len(outcome.incidents) == 1
    assert any(event.category is Category.STOPPED_VEHICLE and road.truth[0].matches(event) for event in outcome.opened)


def test_a_stop_stays_one_event_while_the_camera_looks_away_and_back(tmp_path):
    conditions = Conditions(view_changes=(ViewChange(at_s=32, until_s=44),))
    road = replace(ROAD, duration_s=75, conditions=conditions, incidents=[Stop(at_s=22, distance_m=110)])
    scene = Scene()
    outcome = watch(road, tmp_path, Blind(), scene=scene)
    (stop,) = outcome.ended
    assert (stop.category, stop.site.view, scene.view_number) == (Category.STOPPED_VEHICLE, 1, 1)
    assert stop.end_s > 72
    assert any(problem.startswith("The camera moved") for problem in outcome.problems)


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        (Conditions(freezes_s=((4, 99),)), "The picture was frozen"),
        (Conditions(exposures=((4, 0.01),)), "The picture was black"),
        (Conditions(exposures=((4, 60),)), "The camera was blinded"),
    ],
)
def test_a_picture_that_shows_nothing_does_not_read_as_a_quiet_road(conditions, words, tmp_path):
    outcome = watch(replace(ROAD, duration_s=10, conditions=conditions), tmp_path, Blind())
    assert outcome.opened == []
    assert any(problem.startswith(words) for problem in outcome.problems)
    assert outcome.reports[-1].unseen_s[-1] == pytest.approx((4.5, 10), abs=1)


def test_looking_ahead_in_a_file_sees_just_what_a_stream_would(tmp_path, yolo):
    replace(ROAD, duration_s=8).write_video(tmp_path / "road.mp4")
    with Video(tmp_path / "road.mp4") as video:
        frames = list(video.frames())
    live, ahead = (Perceiver(yolo, ROAD.size_px, Settings()) for _ in range(2))
    seen = [(live.see(frame), ahead.see(frame, coming)) for frame, coming in with_coming(frames, 10)]
    assert sum(first.detected.sum() for first, _ in seen) > 10
    assert all(np.array_equal(first.boxes, second.boxes) for first, second in seen)


def test_a_clip_of_two_seconds_is_called_too_short(tmp_path):
    (problem,) = watch(replace(ROAD, duration_s=2), tmp_path, Blind()).problems
    assert "too short" in problem


def test_a_stream_goes_from_learning_to_watching_and_counts_its_traffic(tmp_path):
    ROAD.write_video(tmp_path / "road.mp4")
    analysis, conditions = Analysis(Blind(), ROAD.size_px, Settings(), Scene()), []
    with Video(tmp_path / "road.mp4") as video:
        for frame in video.frames():
            analysis.feed(frame)
            conditions.append(analysis.condition)
    assert list(dict.fromkeys(conditions)) == [Condition.LEARNING, Condition.WATCHING]
    tally = analysis.tally()
    assert tally.vehicles == pytest.approx(4 * ROAD.flow_per_lane_hour * ROAD.duration_s / 3600, rel=0.25)
    assert tally.pace == pytest.approx(1, abs=0.15)
    assert analysis.tally().vehicles == 0


@pytest.mark.parametrize("fallback", [False, True], ids=["YOLO11n", "DETR"])
def test_the_far_truck_is_one_stop_within_ten_seconds_and_nothing_else(fallback, shared, yolo, models_dir):
    detector = load_detector("hf:facebook/detr-resnet-50", models_dir) if fallback else yolo
    clip = shared / "data/footage/hwy_sichuan_shoulder_stop_far.mp4"
    (event,) = Outcome(analyse_video(clip, detector, Settings(), Scene())).ended
    left, top, width, height = event.box
    assert event.category is Category.STOPPED_VEHICLE
    assert 23 < event.alert_s < 34
    assert (left + width / 2, top + height / 2) == pytest.approx((343, 204), abs=10)
    assert event.end_s > 62


@pytest.mark.parametrize("taken", [slice(1, 340), slice(0, 340, 2), slice(100, 340)], ids=["offset", "5 fps", "late"])
def test_the_far_truck_is_found_whichever_frames_are_taken(taken, shared, yolo):
    with Video(shared / "data/footage/hwy_sichuan_shoulder_stop_far.mp4") as video:
        analysis = Analysis(yolo, (video.width_px, video.height_px), Settings(), Scene())
        frames = list(video.frames_between(0, 34, 10))[taken]
    reports = [report for frame in frames for report in analysis.feed(frame)]
    assert {(report.incident, report.category) for report in reports if isinstance(report, Event)} == {
        (1, Category.STOPPED_VEHICLE)
    }
