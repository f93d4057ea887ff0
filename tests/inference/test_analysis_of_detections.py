from dataclasses import replace

import pytest

from inference.analysis import analyse_detections
from inference.records import Category, Flow, Phase, Severity
from inference.scene import Scene
from inference.settings import Sensitivity, Settings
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
)
from tests.support.roads import Outcome, replay

INCIDENTS = [
    Stop(at_s=40),
    Stop(at_s=40, distance_m=170),
    Stop(at_s=40, lane=1, side=Side.TOWARDS),
    WrongWay(at_s=40),
    WrongWay(at_s=40, side=Side.TOWARDS, lane=1),
    Reversing(at_s=40, distance_m=60),
    Swerve(at_s=40, distance_m=55),
    HardBraking(at_s=40, distance_m=35),
    Speeding(at_s=40, distance_m=60),
    Collision(at_s=40, distance_m=55),
    Pedestrian(at_s=40),
]


@pytest.mark.parametrize("incident", INCIDENTS, ids=lambda incident: type(incident).__name__)
def test_each_happening_is_one_incident_with_its_category(incident, tmp_path):
    road = Road(duration_s=55, incidents=[incident])
    outcome = replay(road, tmp_path)
    assert len(outcome.incidents) == 1
    for truth in road.truth:
        assert any(event.category is truth.category and truth.matches(event) for event in outcome.opened)


def test_a_contraflow_is_one_event_and_a_wrong_way_driver_opposite_is_another(tmp_path):
    contraflow = [WrongWay(at_s=at_s) for at_s in (60, 74, 88)]
    outcome = replay(Road(duration_s=95, incidents=[*contraflow, WrongWay(at_s=80, side=Side.TOWARDS)]), tmp_path)
    assert outcome.categories == [Category.WRONG_WAY] * 2
    assert {event.site.flow for event in outcome.opened} == {Flow.AWAY, Flow.TOWARDS}


@pytest.mark.parametrize(("seed", "side"), [(4, Side.AWAY), (5, Side.TOWARDS)])
def test_once_a_queue_is_known_its_vehicles_raise_nothing_more_but_for_its_head(seed, side, tmp_path):
    outcome = replay(Road(duration_s=110, seed=seed, incidents=[Queue(at_s=40, until_s=90, side=side)]), tmp_path)
    categories = [event.category for event in outcome.opened]
    assert categories[categories.index(Category.CONGESTION) + 1 :] in ([], [Category.STOPPED_VEHICLE])


@pytest.mark.parametrize("fps", [5, 30])
def test_the_frame_rate_changes_neither_what_is_found_nor_when(fps, tmp_path):
    road = Road(duration_s=50, fps=fps, incidents=[Stop(at_s=30), WrongWay(at_s=42, side=Side.TOWARDS)])
    outcome, usual = replay(road, tmp_path), replay(replace(road, fps=10), tmp_path)
    for category in (Category.STOPPED_VEHICLE, Category.WRONG_WAY):
        times_s = [[event.alert_s for event in o.opened if event.category is category] for o in (outcome, usual)]
        assert len(times_s[0]) == 1
        assert times_s[0] == pytest.approx(times_s[1], abs=1.5)


@pytest.mark.parametrize(
    "conditions",
    [
        Conditions(),
        Conditions(freezes_s=((30, 32), (50, 54))),
        Conditions(shake_px=1.5),
    ],
    ids=["plain", "freezes", "shake"],
)
def test_ordinary_traffic_with_lane_changes_raises_nothing(conditions, tmp_path):
    assert replay(Road(duration_s=120, lanes=3, conditions=conditions, seed=3), tmp_path).opened == []


def test_a_vehicle_that_stood_from_the_start_is_found(tmp_path):
    road = Road(duration_s=40, incidents=[Stop(at_s=0)])
    (event,) = replay(road, tmp_path).opened
    assert event.category is Category.STOPPED_VEHICLE
    assert road.truth[0].matches(event)


def test_a_stop_lasts_behind_passing_traffic_and_ends_when_the_vehicle_leaves(tmp_path):
    road = Road(duration_s=110, flow_per_lane_hour=1700, incidents=[Stop(at_s=30, until_s=80, distance_m=120)])
    (stop,) = [event for event in replay(road, tmp_path).ended if event.category is Category.STOPPED_VEHICLE]
    assert stop.end_s == pytest.approx(81, abs=4)
    assert stop.site.flow is Flow.AWAY


def test_a_queue_is_one_event_and_only_the_vehicle_left_behind_has_stopped(tmp_path):
    road = Road(duration_s=170, flow_per_lane_hour=1500, incidents=[Queue(at_s=40, until_s=100, stranded=True)])
    events = [event for event in replay(road, tmp_path).opened if event.severity > Severity.NOTICE]
    assert [event.category for event in events] == [Category.CONGESTION, Category.STOPPED_VEHICLE]
    assert events[1].alert_s > 100


def test_a_second_incident_soon_after_is_not_swallowed(tmp_path):
    outcome = replay(
        Road(duration_s=55, incidents=[Stop(at_s=35, distance_m=110), Stop(at_s=41, distance_m=55)]), tmp_path
    )
    assert len({event.incident for event in outcome.opened if event.category is Category.STOPPED_VEHICLE}) == 2


def test_every_event_passes_through_each_phase_once_and_in_order(tmp_path):
    outcome = replay(Road(duration_s=60, incidents=[Collision(at_s=40, distance_m=55), WrongWay(at_s=57)]), tmp_path)
    for event in outcome.opened:
        key = event.incident, event.category
        phases = [r.phase for r in outcome.reports if hasattr(r, "phase") and (r.incident, r.category) == key]
        assert phases == list(Phase)
    assert len(outcome.opened) >= 3


def test_a_file_cut_just_after_an_alert_still_yields_it(tmp_path):
    road = Road(duration_s=60, incidents=[Stop(at_s=30), Swerve(at_s=40, distance_m=55), WrongWay(at_s=50)])
    events = replay(road, tmp_path).opened
    lines = (tmp_path / "road.txt").read_text().splitlines()
    assert len(events) >= 3
    for event in events:
        kept = [line for line in lines if int(line.split(",")[0]) <= round(event.alert_s * road.fps) + 1]
        (tmp_path / "cut.txt").write_text("\n".join(kept))
        again = Outcome(analyse_detections(tmp_path / "cut.txt", road.fps, road.size_px, Settings(), Scene())).opened
        assert (event.category, event.alert_s, event.box) in [(e.category, e.alert_s, e.box) for e in again]


def test_an_incident_before_the_road_was_learned_is_found_in_hindsight(tmp_path):
    (event,) = replay(Road(duration_s=40, incidents=[Swerve(at_s=2, distance_m=65)]), tmp_path).opened
    assert (event.category, event.hindsight) == (Category.SWERVE, True)


def test_sensitivity_moves_the_alert_and_off_removes_it(tmp_path):
    road = Road(duration_s=45, incidents=[Stop(at_s=30)])
    alerts_s = {
        level: [
            event.alert_s
            for event in replay(road, tmp_path, Settings(sensitivity={Category.STOPPED_VEHICLE: level})).opened
            if event.category is Category.STOPPED_VEHICLE
        ]
        for level in Sensitivity
    }
    assert alerts_s[Sensitivity.OFF] == []
    assert alerts_s[Sensitivity.HIGH][0] <= alerts_s[Sensitivity.NORMAL][0] < alerts_s[Sensitivity.LOW][0]


def test_the_readings_show_why_a_wrong_way_event_fired(tmp_path):
    (event,) = replay(Road(duration_s=45, incidents=[WrongWay(at_s=40, distance_m=60)]), tmp_path).opened
    assert event.readings[-1].pace < -0.4
    assert event.readings[-1].score == event.score > 1


def test_a_stored_scene_judges_from_the_first_seconds(tmp_path):
    scene = Scene()
    replay(Road(duration_s=60), tmp_path, scene=scene)
    restored = Scene.from_bytes(scene.to_bytes())
    assert restored.arrows() == scene.arrows()
    assert {arrow.flow for arrow in restored.arrows()} == {Flow.TOWARDS, Flow.AWAY}
    (event,) = replay(Road(duration_s=15, seed=1, incidents=[WrongWay(at_s=8)]), tmp_path, scene=restored).opened
    assert (event.category, event.hindsight) == (Category.WRONG_WAY, False)


def test_a_reversed_carriageway_makes_the_old_direction_the_wrong_one(tmp_path):
    scene = Scene()
    replay(Road(duration_s=60), tmp_path, scene=scene)
    scene.reverse(Flow.AWAY)
    assert {arrow.flow for arrow in scene.arrows()} == {Flow.TOWARDS}
    scene.relearn()
    assert scene.arrows() == []


def test_another_view_is_learned_apart_and_the_first_is_kept(tmp_path):
    scene, elsewhere = Scene(), Conditions(view_changes=(ViewChange(at_s=-10, pan_deg=14, zoom=1.8),))
    numbers = []
    for seed, conditions in enumerate([Conditions(), elsewhere, Conditions()]):
        assert replay(Road(duration_s=50, seed=seed, conditions=conditions), tmp_path, scene=scene).opened == []
        numbers.append(scene.view_number)
    assert numbers == [1, 2, 1]


def test_haze_that_hides_the_far_road_is_reported(tmp_path):
    scene = Scene()
    assert replay(Road(duration_s=60), tmp_path, scene=scene).problems == ()
    (problem,) = replay(Road(duration_s=60, conditions=Conditions(visibility_m=60)), tmp_path, scene=scene).problems
    assert problem.startswith("The far road was hidden")


def test_the_papers_method_alerts_on_ordinary_traffic_where_the_default_does_not(tmp_path):
    road = Road(duration_s=30)
    assert len(replay(road, tmp_path, Settings.paper()).incidents) > 5
    assert replay(road, tmp_path).opened == []


def test_a_minute_with_no_vehicle_does_not_read_as_a_quiet_road(tmp_path):
    (tmp_path / "empty.txt").write_text("600,-1,-1,-1,-1,-1,-1,-1,-1,-1\n")
    (problem,) = Outcome(analyse_detections(tmp_path / "empty.txt", 10, (640, 360), Settings(), Scene())).problems
    assert problem.startswith("Too few vehicles")
