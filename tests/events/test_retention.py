from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.utils import timezone

from cameras.models import Camera, Clip
from events import chores, clips, retention, storage
from events.models import Event, Finding
from events.services import record_event
from inference.records import Phase
from jobs.models import Job
from tests.support.api import keyed, report
from tests.support.events import make_event


@pytest.fixture
def aged(user):
    camera = Camera.objects.create(name="A7")

    def make(days, phase=Phase.ENDED, **fields):
        event = report(camera, incident=Event.objects.count(), phase=phase)
        with storage.attaching(event.findings.get(), {"video": ("clip.mp4", bytes(1000))}):
            pass
        Event.objects.filter(pk=event.pk).update(created_at=timezone.now() - timedelta(days=days), **fields)
        return event

    return make


def test_age_deletes_what_is_neither_held_confirmed_nor_going_on_and_no_unknown_file(aged, settings):
    kept = [aged(29), aged(300, review="confirmed"), aged(5000, hold_reference="Case 7"), aged(31, Phase.OPENED)]
    aged(31), aged(366, review="confirmed")
    (settings.MEDIA_ROOT / "evidence" / "notes.txt").write_text("Not ours.")
    retention.sweep()
    assert list(Event.objects.order_by("id")) == kept
    assert sorted(path.suffix for path in settings.MEDIA_ROOT.rglob("*.*")) == [".mp4"] * 4 + [".txt"]


def test_past_the_byte_limit_the_oldest_evidence_goes_and_its_event_stays(aged):
    aged(9, hold_reference="Case 7"), aged(8, review="confirmed"), aged(7), aged(6), aged(5)
    for limit_bytes, sizes in ((3500, [1000, 1000, 0, 0, 1000]), (0, [1000, 0, 0, 0, 0])):
        retention.set_policy(media_gb=limit_bytes / 1e9)
        retention.sweep()
        assert list(Finding.objects.order_by("id").values_list("evidence_bytes", flat=True)) == sizes
    assert Finding.objects.latest("id").evidence_problem == retention.DROPPED


def test_erasure_refuses_what_is_held_and_otherwise_leaves_nothing(aged, settings):
    event = aged(1)
    retention.hold(event, "Case 7")
    with pytest.raises(ValidationError, match="held"):
        retention.erase_camera(event.camera)
    retention.release(event)
    retention.erase_camera(event.camera)
    assert (Camera.objects.count(), Event.objects.count(), list(settings.MEDIA_ROOT.rglob("*.*"))) == (0, 0, [])


def test_a_cancelled_clip_keeps_its_alerts_and_a_hold_keeps_both(clip):
    record_event(clip, make_event(phase=Phase.OPENED))
    assert [clips.cancel_clip(clip), clips.cancel_clip(clip)] == [True, False]
    assert not Job.objects.filter(kind="analyse_clip").exists()
    for model in (Clip, Event):
        model.objects.update(created_at=timezone.now() - timedelta(days=31))
    retention.hold(clip, "Case 7")
    retention.sweep()
    assert (Clip.objects.get().state, Clip.objects.get().fully_judged, Event.objects.count()) == ("cancelled", False, 1)
    retention.release(clip)
    retention.sweep()
    assert (Clip.objects.count(), Event.objects.count()) == (0, 0)


def test_a_second_case_does_not_replace_a_hold(aged):
    client, path = keyed("operator"), f"/api/v1/events/{aged(1).pk}/hold/"
    replies = [client.post(path, {"hold_reference": case}, "application/json") for case in ("Case 7", "Case 7", "8")]
    assert [reply.status_code for reply in replies] == [200, 200, 409]
    assert Event.objects.get().hold_reference == "Case 7"


def test_expired_sessions_are_forgotten(db):
    for key, days in (("old", -1), ("new", 1)):
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))
    chores.trim_logs()
    assert Session.objects.get().pk == "new"
