from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from accounts.access import SYSTEM, Access
from accounts.errors import ConflictError
from accounts.models import Role
from events import changes, chores, review, selectors, services
from events.models import Event
from inference.records import Category, Phase
from tests.support.api import act, keyed, logged, report

FIRST, SECOND = (Access(name, Role.OPERATOR) for name in ("first", "second"))


def post(client, event, action, **body):
    return client.post(f"/api/v1/events/{event.pk}/{action}/", body, "application/json")


def test_a_stale_write_gets_a_conflict_and_changes_nothing(sited_camera):
    event, client = report(sited_camera), keyed("operator")
    assert post(client, event, "confirm", version=1).json()["version"] == 2
    reply = post(client, event, "dismiss", version=1, reason="A shadow")
    assert (reply.status_code, reply.json()["code"], Event.objects.get().review) == (409, "conflict", "confirmed")


def test_a_dismissal_needs_a_reason_and_leaves_the_queue(sited_camera):
    event, client = report(sited_camera), keyed("operator")
    assert list(post(client, event, "dismiss", version=1, reason=" ").json()["errors"]) == ["reason"]
    assert post(client, event, "dismiss", version=1, reason="A shadow").json()["state"] == "closed"
    assert not selectors.lane(SYSTEM, "queue")
    assert [row["text"] for row in client.get(f"/api/v1/events/{event.pk}/history/").json()] == ["A shadow"]


def test_operators_see_who_took_what_and_undo_only_their_own_work(sited_camera):
    event = act(report(sited_camera), "acknowledge", access=FIRST)
    assert [row.taken_by for row in selectors.events(SECOND)] == ["first"]
    with pytest.raises(PermissionDenied):
        act(event, "undo", access=SECOND)
    act(event, "release", access=FIRST)
    assert list(selectors.unacknowledged(SECOND)) == [event]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow], max_examples=15)
@given(st.lists(st.sampled_from(["acknowledge", "release", "confirm", "dismiss", "recategorise", "close", "reopen"])))
def test_undoing_every_action_restores_the_event(sited_camera, kinds):
    event, done = report(sited_camera, incident=Event.objects.count()), 0
    fields = [name for name in (*review.UNDONE_FIELDS, "state", "category", "lane") if name != "waiting_since"]
    before = [getattr(event, name) for name in fields]
    for kind in kinds:
        try:
            act(event, kind, "swerve")
            done += 1
        except ConflictError:
            pass
    for _ in range(done):
        event = act(event, "undo")
    assert [getattr(event, name) for name in fields] == before
    assert event.waiting_since


def test_a_dismissed_stop_that_catches_fire_comes_back(sited_camera):
    event = act(report(sited_camera), "dismiss", "A works vehicle")
    with services.changing(event.findings.get().pk) as finding:
        finding.verdict, finding.vlm_category = "confirmed", "fire"
    change = logged()[-1]
    assert change["kind"] == "escalated"
    assert change["event"].items() >= {"category": "fire", "state": "open", "review": "new"}.items()


def test_an_operators_category_outlasts_the_engines_updates(sited_camera):
    act(report(sited_camera), "recategorise", "congestion")
    event = report(sited_camera, phase=Phase.FRAMED)
    assert (event.category, event.severity, logged()[-1]["kind"]) == ("congestion", 2, "updated")


def test_a_rejection_has_its_own_lane_until_an_operator_confirms(sited_camera):
    event = report(sited_camera, Category.CONGESTION)
    with services.changing(event.findings.get().pk) as finding:
        finding.verdict = "rejected"
    assert selectors.lane_counts(SYSTEM) == {"rejected": 1}
    assert act(event, "confirm").lane == "queue"


def test_only_an_urgent_unacknowledged_alert_becomes_overdue_and_only_once(sited_camera, settings):
    settings.OVERDUE_AFTER = timedelta(0)
    late = report(sited_camera)
    act(report(sited_camera, incident=2), "acknowledge")
    report(sited_camera, Category.CONGESTION, incident=3)
    chores.mark_overdue()
    chores.mark_overdue()
    assert [change["event_id"] for change in logged() if change["kind"] == "overdue"] == [late.pk]
    assert not act(late, "acknowledge").overdue


def test_an_expired_cursor_gets_410_and_a_way_back(sited_camera):
    client = keyed("viewer")
    report(sited_camera)
    changes.expire(timezone.now() + timedelta(seconds=1))
    reply = client.get("/api/v1/changes/?cursor=0")
    assert (reply.status_code, reply.json()["code"]) == (410, "cursor_expired")
    latest, event = client.get("/api/v1/changes/").json()["latest"], report(sited_camera, incident=2)
    assert [row["event_id"] for row in client.get(f"/api/v1/changes/?cursor={latest}").json()["results"]] == [event.pk]


def test_events_are_searched_paged_and_counted(sited_camera):
    client = keyed("viewer")
    first, second = report(sited_camera), report(sited_camera, Category.COLLISION, 2, description="100% sure")
    act(first, "dismiss", "A shadow")
    page = client.get("/api/v1/events/?page_size=1&search=a1+NORTH").json()
    assert [rows["results"][0]["id"] for rows in (page, client.get(page["next"]).json())] == [second.pk, first.pk]
    assert [row["id"] for row in client.get("/api/v1/events/", {"search": "%"}).json()["results"]] == [second.pk]
    counts = client.get("/api/v1/statistics/").json()
    assert (counts["events"], counts["acknowledged"], counts["by_camera"][0]["dismissed_share"]) == (2, 1, 0.5)
