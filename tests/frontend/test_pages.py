import io
import zipfile

import pytest
from django.core.files.base import ContentFile
from hypothesis import given
from hypothesis import strategies as st

from accounts.models import User
from cameras.models import Camera, Clip
from events.models import Event, Finding
from events.services import record_event
from frontend import plots
from frontend.templatetags.console import clock, percent
from inference.evaluation.labels import read_labels
from inference.records import Category
from tests.support.api import act, keyed, report
from tests.support.events import make_event
from tests.support.jobs import pass_time
from vibes_site.views import server_error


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
    signed_in.post(f"/api/v1/clips/{clip.pk}/retry/")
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


def test_a_viewer_is_offered_nothing_that_would_be_refused(signed_in, sited_camera, clip):
    event = report(sited_camera)
    User.objects.update(role="viewer")
    for path in (
        "/",
        f"/incidents/{event.pk}/",
        "/cameras/",
        f"/cameras/{sited_camera.pk}/",
        "/clips/",
        f"/clips/{clip.pk}/",
    ):
        page = signed_in.get(path).text.split("<dialog")[0]
        assert not [
            text for text in ("data-act", "data-api", "data-zone", 'type="file"', "/cameras/add/") if text in page
        ]
    for path in (
        "/cameras/add/",
        *(f"/administration/{name}/" for name in ("users", "keys", "webhooks", "retention", "audit")),
    ):
        assert signed_in.get(path).status_code == 403
    for path in (
        "/uploads/begin/",
        "/cameras/try/",
        f"/cameras/{sited_camera.pk}/forget/",
        f"/clips/{clip.pk}/misses/",
        "/administration/retention/save/",
    ):
        assert signed_in.post(path, {}, "application/json").status_code == 403


def test_another_groups_camera_is_on_no_page(signed_in, sited_camera, clip):
    Camera.objects.update(url="rtsp://127.0.0.1/road")
    event = report(sited_camera)
    User.objects.update(camera_groups=["south"])
    for path in ("/", "/pulse/", "/handover/", "/cameras/", "/clips/", "/history/", "/statistics/"):
        reply = signed_in.get(path)
        assert (reply.status_code, "A1 north" in reply.text) == (200, False)
    incident = f"/incidents/{event.pk}/"
    for path in (
        incident,
        f"{incident}report/",
        f"{incident}report.zip",
        f"/cameras/{sited_camera.pk}/",
        f"/clips/{clip.pk}/video.mp4",
    ):
        assert signed_in.get(path).status_code == 404


def test_with_every_camera_switched_off_the_empty_queue_says_that_nothing_is_watched(signed_in, sited_camera):
    for enabled in (True, False):
        Camera.objects.update(url="rtsp://127.0.0.1/road", enabled=enabled)
        assert ("no road is being watched" in signed_in.get("/").text) != enabled


def test_the_page_of_a_server_error_needs_no_database_and_tries_again(rf):
    page = server_error(rf.get("/")).text
    assert all(text in page for text in ("No alert shows or sounds", 'http-equiv="refresh"'))


def test_a_report_gives_the_whole_upload_only_to_a_key_that_may_read_clips(clip):
    path = f"/incidents/{record_event(clip, make_event()).event_id}/report.zip"
    assert keyed("viewer", scopes=["events"]).get(path).status_code == 403
    reply = keyed("viewer", scopes=["events", "clips"]).get(path)
    assert zipfile.ZipFile(io.BytesIO(reply.getvalue())).read("original.mp4") == b"not video"


def test_an_open_console_renews_its_session(signed_in):
    assert "vibes_session" in signed_in.get("/pulse/").cookies


def test_reviewed_events_and_misses_export_as_labels_that_evaluate_reads(signed_in, clip, sited_camera, tmp_path):
    assert signed_in.get("/history/labels.zip").status_code == 400
    for incident, (category, decision) in enumerate(
        [("wrong_way", "confirm"), ("swerve", "dismiss"), ("pedestrian", "note")]
    ):
        act(
            record_event(clip, make_event(Category(category), 10.0 + incident, incident=incident)).event,
            decision,
            "Why",
        )
    miss = {"category": "debris", "start_s": 30, "end_s": 40, "note": "=1+1"}
    assert signed_in.post(f"/clips/{clip.pk}/misses/", miss | {"end_s": 3}, "application/json").status_code == 400
    signed_in.post(f"/clips/{clip.pk}/misses/", miss, "application/json")
    act(live := report(sited_camera), "dismiss", "Shadow")
    Finding.objects.get(event=live).footage.save("a.mkv", ContentFile(b"packets"))
    Clip.objects.update(state=Clip.State.CANCELLED, analysed_s=45)
    zipfile.ZipFile(io.BytesIO(signed_in.get("/history/labels.zip").getvalue())).extractall(tmp_path)
    uploaded, watched = read_labels(tmp_path / "labels.csv")
    spans = [(label.category, label.start_s, label.end_s) for label in uploaded.labels]
    assert spans == [("wrong_way", 8, 60), (None, 10, 60), ("debris", 30, 40), (None, 45, 60)]
    assert (watched.labels, watched.path.read_bytes()) == ((), b"packets")


def test_a_noisy_camera_stands_out_and_a_bad_filter_is_named(signed_in, sited_camera):
    for incident in range(4):
        report(sited_camera, incident=incident)
    for event in Event.objects.all()[:3]:
        act(event, "dismiss", "Shadow")
    assert all(text in signed_in.get("/statistics/").text for text in ("Noisy", "75%"))
    for path in ("/history/", "/statistics/"):
        assert "not valid: since" in signed_in.get(path, {"since": "yesterday"}).text


def test_statistics_list_no_camera_that_the_filters_leave_out(signed_in, sited_camera):
    report(Camera.objects.create(name="A2 south", road="A2", group="south"))
    for filters in ({"road": "A1"}, {"group": "north"}, {"camera": sited_camera.pk}):
        assert [row["camera"] for row in signed_in.get("/statistics/", filters).context["rows"]] == [sited_camera]


def test_a_share_is_never_rounded_up_to_all():
    assert [percent(share) for share in (None, 0, 0.75, 0.99999, 1)] == ["-", "0%", "75%", "99.9%", "100%"]


VALUES = st.none() | st.floats(-1e4, 1e4)
NAMES = ("time_s", "pace", "pace_band", "sideways_m_s", "sideways_band_m_s", "score")


@given(st.lists(st.fixed_dictionaries(dict.fromkeys(NAMES, VALUES)), max_size=5))
def test_every_plot_stays_within_its_axes(readings):
    for plot in plots.why_it_fired(readings, 3.0):
        for x, y in (map(float, point.split(",")) for point in f"{plot.line} {plot.band}".split()):
            assert plots.LEFT <= x <= plots.RIGHT
            assert plots.TOP <= y <= plots.BOTTOM
