import pytest

from cameras.models import Clip
from frontend.templatetags.console import clock
from tests.support.api import report
from tests.support.jobs import pass_time


@pytest.mark.parametrize(
    ("state", "problems", "sentence"),
    [
        ("queued", [], "Waiting to start"),
        ("analysing", [], "Analysing: 0:42 of 1:00"),
        ("failed", ["The worker stopped."], "Failed at 0:42"),
        ("analysed", ["The video is damaged from 3.0 to 9.0 s."], "incidents may have been missed"),
        ("analysed", [], "No incident in 0:42"),
    ],
)
def test_only_a_clip_judged_in_full_reads_as_no_incident(signed_in, clip, state, problems, sentence):
    Clip.objects.update(state=state, problems=problems, analysed_s=42.5)
    for path in ("/clips/", f"/clips/{clip.pk}/"):
        page = signed_in.get(path).text
        assert all(text in page for text in [sentence, *problems])
        assert ("No incident" in page) == sentence.startswith("No incident")
    assert ("could not be judged in full" in signed_in.get("/").text) == bool(problems)


def test_the_status_page_names_the_detector_in_use_with_its_notice(signed_in, clip):
    assert "Not used yet" in signed_in.get("/status/").text
    Clip.objects.update(
        detector="hf:facebook/detr-resnet-50", detector_notice="It is slower.", started_at=clip.created_at
    )
    page = signed_in.get("/status/").text
    assert all(text in page for text in ("hf:facebook/detr-resnet-50", "It is slower.", "Fallback"))


def test_with_no_vlm_the_console_says_how_to_connect_one_and_with_one_it_hides_the_secrets(signed_in, monkeypatch):
    assert "No VLM is connected" in signed_in.get("/").text
    assert "VIBES_VLM_URL=" in signed_in.get("/status/").text
    monkeypatch.setenv("VIBES_VLM_URL", "http://name:s3cret@127.0.0.1:8001/v1")
    monkeypatch.setenv("VIBES_VLM_API_KEY", "s3cret")
    assert "No VLM is connected" not in signed_in.get("/").text
    page = signed_in.get("/status/").text
    assert "127.0.0.1:8001" in page
    assert "s3cret" not in page


def test_work_with_no_worker_is_shown(signed_in, clip):
    Clip.objects.update(state="failed", problems=["The worker stopped."])
    signed_in.post(f"/clips/{clip.pk}/retry/")
    pass_time(20)
    assert "Work is waiting for a worker" in signed_in.get("/").text


def test_a_redraw_after_signing_out_leads_to_the_sign_in_page(client, user):
    assert client.get("/", headers={"HX-Request": "true"})["HX-Redirect"] == "/sign-in/"


def test_times_in_a_clip_read_as_on_a_player():
    assert [clock(time_s) for time_s in (0, 59.9, 67, 3667)] == ["0:00", "0:59", "1:07", "1:01:07"]


def test_a_live_event_shows_on_its_pages(signed_in, sited_camera):
    event = report(sited_camera)
    for path in ("/", f"/incidents/{event.pk}/"):
        assert "A1 north" in signed_in.get(path).text
