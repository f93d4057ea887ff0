from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.access import SYSTEM
from events import chores, road_services
from events.models import Carriageway, Mute, Zone
from inference.records import Category, Flow, Reading, Site
from tests.support.api import keyed, logged, report

AROUND = [[0.2, 0.3], [0.4, 0.3], [0.4, 0.6], [0.2, 0.6]]


def draw(camera, kind, points=AROUND, view=1):
    return road_services.save_zone(SYSTEM, Zone(camera=camera, name="Lay-by", kind=kind, points=points, view=view))


def mute(camera, **options):
    return road_services.add_mute(SYSTEM, camera, "Roadworks", timezone.now() + timedelta(hours=1), **options)


def lanes(camera):
    categories = (Category.STOPPED_VEHICLE, Category.PEDESTRIAN, Category.WRONG_WAY, Category.COLLISION)
    return " ".join(report(camera, category, number).lane for number, category in enumerate(categories))


@pytest.mark.parametrize(
    ("kind", "view", "expected"),
    [
        ("ignore", 1, "muted muted muted muted"),
        ("stopping_allowed", 1, "muted queue queue queue"),
        ("shoulder", 1, "queue queue queue queue"),
        ("ignore", 2, "queue queue queue queue"),
    ],
)
def test_a_zone_silences_by_its_kind_and_only_in_its_view(sited_camera, kind, view, expected):
    draw(sited_camera, kind, view=view)
    assert lanes(sited_camera) == expected


@pytest.mark.parametrize(
    ("categories", "expected"), [([], "muted muted queue queue"), (["wrong_way"], "queue queue muted queue")]
)
def test_a_mute_records_and_spares_the_gravest_unless_it_names_them(sited_camera, categories, expected):
    mute(sited_camera, categories=categories)
    assert lanes(sited_camera) == expected


def test_a_mute_of_one_zone_leaves_the_rest_of_the_road(sited_camera):
    mute(sited_camera, zone=draw(sited_camera, "area"))
    assert report(sited_camera).lane == "muted"
    assert report(sited_camera, incident=2, box=(800.0, 200.0, 20.0, 20.0)).lane == "queue"


def test_a_vehicle_that_outstays_its_mute_alerts(sited_camera):
    report(sited_camera)
    mute(sited_camera)
    chores.follow_mutes()
    Mute.objects.update(expires_at=timezone.now())
    chores.follow_mutes()
    seen = [(change["kind"], change["event"]["lane"]) for change in logged()]
    assert seen == [("opened", "queue"), ("updated", "muted"), ("escalated", "queue")]


def test_an_event_carries_its_site_and_readings_and_never_a_guess(sited_camera):
    road_services.save_carriageway(SYSTEM, Carriageway(camera=sited_camera, flow="away", name="northbound"))
    readings = (Reading(1.0, 0.1, 0.3, 0.0, float("inf"), None),)
    event = report(sited_camera, site=Site(1, Flow.AWAY, True), readings=readings)
    report(sited_camera, incident=2, site=Site(2, Flow.AWAY))
    draw(sited_camera, "shoulder")
    places = [
        (change["event"]["location"]["carriageway"], change["event"]["location"]["position"]) for change in logged()
    ]
    assert places == [("northbound", "lane"), ("unknown", "unknown"), ("northbound", "shoulder")]
    (motion,) = keyed("viewer").get(f"/api/v1/events/{event.pk}/tracks/").json()
    assert motion["readings"][0].items() >= {"pace": 0.1, "sideways_band_m_s": None}.items()


def test_an_operator_plans_a_contraflow_in_which_names_are_withheld(sited_camera):
    road_services.save_carriageway(SYSTEM, Carriageway(camera=sited_camera, flow="away", name="northbound"))
    plan = {"change": "away", "until": timezone.now() + timedelta(hours=8), "reason": "Resurfacing"}
    reply = keyed("operator").post(f"/api/v1/cameras/{sited_camera.pk}/contraflow/", plan, "application/json")
    assert reply.json()["contraflow"] == "away"
    assert report(sited_camera, site=Site(1, Flow.AWAY)).carriageway == ""


def test_a_zone_that_crosses_itself_is_refused(sited_camera):
    zone = {"camera": sited_camera.pk, "name": "Bow", "kind": "ignore", "points": [[0, 0], [1, 1], [1, 0], [0, 1]]}
    assert "cross itself" in keyed().post("/api/v1/zones/", zone, "application/json").json()["detail"]


def test_zones_rest_while_a_view_is_learned_afresh(sited_camera):
    draw(sited_camera, "ignore")
    road_services.plan_contraflow(SYSTEM, sited_camera, "relearn", timezone.now() + timedelta(hours=8), "Resurfacing")
    assert report(sited_camera).lane == "queue"
