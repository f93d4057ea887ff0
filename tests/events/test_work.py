"""The jobs that follow an upload, run in this process. tests/vibes_site runs them on real workers."""

import io
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from hypothesis import given
from PIL import Image

from accounts.models import AuditEntry
from cameras.models import Camera, Clip, Track
from events import clips, records, retention
from events.kinds import EXPLAIN
from events.models import Event, Finding
from events.services import record_event
from events.work.analyse_clip import Recorder
from inference.records import Phase, Progress, Summary
from jobs.errors import PermanentError
from jobs.leases import claim
from jobs.models import Job
from tests.support import mock_vlm as vlm
from tests.support.api import act, keyed, logged
from tests.support.events import events, make_event, make_trail
from tests.support.jobs import pass_time, run_due_jobs
from tests.support.videos import write_video


@pytest.fixture
def video(tmp_path):
    write_video(tmp_path / "road.mp4", size_px=(640, 360))
    return tmp_path / "road.mp4"


@pytest.fixture
def framed(clip, video):
    """A stop in a real video, with its evidence still to be cut."""
    with video.open("rb") as file:
        clip.file.delete()
        clip.file.save(video.name, File(file))
    record_event(clip, make_event(alert_s=2.0))


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setenv("VIBES_VLM_ATTEMPTS", "1")
    return lambda server: monkeypatch.setenv("VIBES_VLM_URL", server.url)


@given(events())
def test_an_engine_record_survives_storage(record):
    data = records.to_json(record)
    restored = records.from_json(data)
    assert (restored.category, restored.box, restored.anchor_s) == (record.category, record.box, record.anchor_s)
    for before, after in zip(record.trails, restored.trails, strict=True):
        np.testing.assert_allclose(after.boxes, before.boxes, atol=0.125)


def test_with_no_vlm_an_event_gets_its_evidence_and_stays_unverified(framed):
    run_due_jobs()
    finding = Finding.objects.get()
    with finding.storyboard.open() as storyboard:
        assert Image.open(io.BytesIO(storyboard.read())).size == (1024, 768)
    assert (finding.verdict, finding.verdict_due) == ("unverified", False)
    assert finding.event.description == "A car has stood for 2 s."
    assert not Job.objects.exists()


def test_the_alert_comes_first_and_the_verdict_follows(framed, connect):
    with vlm.mock_vlm() as server:
        connect(server)
        run_due_jobs()
    assert [change["event"]["verdict"] for change in logged(0)] == ["unverified"] * 2 + ["confirmed"] * 2
    assert "A red truck stands on the shoulder." in Event.objects.get().description


def test_a_vlm_that_was_down_is_asked_again(framed, connect, signed_in):
    with vlm.mock_vlm(vlm.refusal(503, "Loading."), vlm.answer()) as server:
        connect(server)
        run_due_jobs()
        assert Finding.objects.values_list("verdict", "verdict_due").get() == ("unverified", True)
        assert "The latest request failed" in signed_in.get("/status/").text
        pass_time(5)
        run_due_jobs()
    assert Finding.objects.values_list("verdict", "verdict_due", "verdict_problem").get() == ("confirmed", False, "")
    assert "Answered the latest request" in signed_in.get("/status/").text


def test_a_long_vlm_outage_is_one_change_and_its_end_is_noticed_within_15_s(framed, connect):
    with vlm.mock_vlm(vlm.refusal(503, "Loading.")) as server:
        connect(server)
        run_due_jobs()
        version = Event.objects.get().version
        for _ in range(5):
            pass_time(15)
            run_due_jobs()
        assert (len(server.requests), Event.objects.get().version) == (6, version)


def test_a_vlm_that_stays_down_leaves_the_event_unverified_with_the_reason(framed, connect):
    with vlm.mock_vlm(vlm.refusal(503, "Loading.")) as server:
        connect(server)
        run_due_jobs()
        Job.objects.update(attempts=EXPLAIN.max_attempts - 2)
        for _ in range(3):
            run_due_jobs()
            pass_time(60)
    finding = Finding.objects.get()
    assert (finding.verdict, finding.verdict_due, finding.event.lane) == ("unverified", False, "queue")
    assert "503" in finding.verdict_problem
    assert not Job.objects.exists()


def test_evidence_that_cannot_be_cut_costs_no_alert(clip):
    record_event(clip, make_event())
    run_due_jobs()
    assert Finding.objects.get().evidence_problem.startswith("road.mp4: this is not a video")
    assert Event.objects.get().lane == "queue"


def test_a_failed_analysis_keeps_its_alerts_and_stops_promising_their_evidence(clip):
    record_event(clip, make_event(phase=Phase.OPENED))
    clips.fail_clip(clip.pk, "The worker stopped.")
    assert Finding.objects.get().evidence_problem == "The analysis failed before the evidence was cut."


def test_with_no_detector_a_clip_fails_with_advice_and_can_be_queued_again(user, video, settings):
    settings.DETECTOR = "/no/such/model.pt"
    clip = clips.add_clip(ContentFile(video.read_bytes(), "road.mp4"), user)
    run_due_jobs()
    clip.refresh_from_db()
    assert clip.state == "failed"
    assert "Set VIBES_DETECTOR" in clip.problems[0]
    clips.retry_clip(clip)
    assert Clip.objects.values_list("state", "problems").get() == ("queued", [])
    assert Job.objects.get().kind == "analyse_clip"


def test_the_engines_reports_are_stored_with_every_piece_of_a_track(user):
    clip = clips.add_clip(ContentFile(b"", "road.mp4"), user)
    recorder = Recorder(claim(Job.objects.get()), clip)
    pieces = [make_trail([start_s, start_s + 1], (50, 50), 10, track_id=4) for start_s in (0, 2)]
    for report in [Progress(1, 9), *pieces, Summary(5, 640, 360, "yolo", ("The file is cut short.",))]:
        recorder.store(report)
    clip.refresh_from_db()
    assert (clip.state, clip.analysed_s, clip.duration_s, clip.fully_judged) == ("analysed", 5, 9, False)
    assert list(Track.objects.order_by("id").values_list("number", "start_s", "end_s")) == [(4, 0, 1), (4, 2, 3)]


def test_removing_a_clip_leaves_no_file_and_no_copy_in_the_log(clip, framed, settings):
    run_due_jobs()
    clips.remove_clip(clip)
    assert [(change["kind"], change["event"]) for change in logged(0)] == [("removed", None)]
    assert list(settings.MEDIA_ROOT.rglob("*.*")) == []


def test_the_demo_is_added_once_and_removed_with_its_work_and_nothing_else(clip):
    assert [clips.add_demo(), clips.add_demo()] == [True, False]
    assert Job.objects.get().kind == "watch_demo"
    assert [retention.erase_demo(), retention.erase_demo()] == [True, False]
    assert (Job.objects.count(), Camera.objects.count(), Clip.objects.get()) == (0, 0, clip)


def test_the_demo_leaves_its_name_to_a_real_camera_and_is_known_under_any(db):
    real = Camera.objects.create(name=clips.DEMO_CAMERA)
    assert clips.add_demo()
    Camera.objects.filter(synthetic=True).update(name="Training")
    assert not clips.add_demo()
    assert Camera.objects.get(synthetic=False) == real


def test_the_demo_camera_takes_nothing_real_and_keeps_what_is_held(user):
    clips.add_demo()
    client, demo = keyed(), Clip.objects.get()
    upload = client.post("/api/v1/clips/", {"file": ContentFile(b"real", "a.mp4"), "camera": demo.camera_id})
    stream = client.patch(f"/api/v1/cameras/{demo.camera_id}/", {"url": "rtsp://127.0.0.1:9/a"}, "application/json")
    assert [list(reply.json()["errors"]) for reply in (upload, stream)] == [["camera"], ["url"]]
    retention.hold(demo, "Training")
    with pytest.raises(CommandError, match="held"):
        call_command("demo", "remove")
    assert Clip.objects.get() == demo


@pytest.mark.parametrize("kept_by", ["held event", "held clip", "confirmation", None])
def test_a_rerun_with_another_detector_replaces_nothing_that_is_held_or_confirmed(user, kept_by):
    clip = clips.add_clip(ContentFile(b"", "road.mp4"), user)
    event = record_event(clip, make_event(phase=Phase.OPENED)).event
    if kept_by == "confirmation":
        act(event, "confirm")
    elif kept_by:
        retention.hold(event if kept_by == "held event" else clip, "Case 7")
    with pytest.raises(PermanentError, match="Upload the clip again") if kept_by else nullcontext():
        Recorder(claim(Job.objects.get()), clip).begin(SimpleNamespace(name="another", notice=None))
    assert Event.objects.count() == bool(kept_by)


def test_a_retry_that_would_do_nothing_is_refused_and_one_that_works_is_audited(clip):
    client, path = keyed("operator"), f"/api/v1/clips/{clip.pk}/retry/"
    assert client.post(path).status_code == 409
    clips.cancel_clip(clip)
    assert client.post(path).json()["state"] == "queued"
    assert AuditEntry.objects.get().action == "clip.retry"
    clips.cancel_clip(clip)
    Clip.objects.update(file="")
    assert "Upload it again" in client.post(path).json()["detail"]
