import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cameras.models import Camera, Clip
from events.models import Finding
from events.services import record_event
from events.storage import attaching
from inference.records import Category
from jobs.models import Job
from tests.support.api import report
from tests.support.events import make_event


def test_an_upload_is_stored_under_our_own_name_and_queued(signed_in):
    reply = signed_in.post("/api/v1/clips/", {"file": SimpleUploadedFile("东 100%; km 3.MP4", b"12345")})
    assert reply.status_code == 201
    assert reply.json().items() >= {"name": "东 100%; km 3.MP4", "size_bytes": 5, "fully_judged": False}.items()
    assert Clip.objects.filter(file__regex=r"^clips/[0-9a-f]{32}\.mp4$").get().pk == Job.objects.get().subject_id


def test_an_upload_with_no_file_is_refused(signed_in):
    reply = signed_in.post("/api/v1/clips/", {})
    assert (reply.status_code, reply.json()) == (
        400,
        {"code": "invalid", "detail": "file: No file was submitted.", "errors": {"file": ["No file was submitted."]}},
    )


def test_deleting_a_clip_removes_its_events(signed_in, clip):
    record_event(clip, make_event())
    assert signed_in.delete(f"/api/v1/clips/{clip.pk}/").status_code == 204
    assert signed_in.get("/api/v1/events/").json()["results"] == []


def test_events_are_filtered_and_link_to_their_evidence(signed_in, clip):
    record_event(clip, make_event())
    with attaching(Finding.objects.get(), {"storyboard": ("s.jpg", b"story"), "comparison": ("c.jpg", b"pair")}):
        pass
    record_event(clip, make_event(Category.SWERVE, incident=2))
    (event,) = signed_in.get("/api/v1/events/", {"clip": clip.pk, "lane": "queue"}).json()["results"]
    (finding,) = event["findings"]
    assert (event["category"], event["synthetic"], finding["box"]) == ("stopped_vehicle", False, [300, 200, 20, 20])
    assert [signed_in.get(finding[image]).getvalue() for image in ("storyboard", "comparison")] == [b"story", b"pair"]
    signed_in.logout()
    assert signed_in.get(finding["storyboard"]).status_code == 401


@pytest.mark.parametrize(("path", "queries"), [("/api/v1/events/", 4), ("/api/v1/clips/", 3), ("/", 16)])
def test_lists_take_a_fixed_number_of_queries(signed_in, clip, django_assert_max_num_queries, path, queries):
    for incident in range(20):
        record_event(clip, make_event(incident=incident))
    with django_assert_max_num_queries(queries):
        assert signed_in.get(path).status_code == 200


def test_changes_are_read_from_a_cursor(signed_in, clip):
    record_event(clip, make_event())
    cursor = signed_in.get("/api/v1/changes/").json()["cursor"]
    assert signed_in.get("/api/v1/changes/", {"cursor": cursor}).json() == {
        "cursor": cursor,
        "latest": cursor,
        "results": [],
    }
    record_event(clip, make_event(Category.WRONG_WAY, incident=2))
    (change,) = signed_in.get("/api/v1/changes/", {"cursor": cursor}).json()["results"]
    assert change["event"] == signed_in.get(f"/api/v1/events/{change['event_id']}/").json()


@pytest.mark.parametrize(
    "query", ["changes/?cursor=-1", "changes/?cursor=x", "changes/?cursor=99", "events/?lane=x", "events/?clip=1e99"]
)
def test_a_bad_query_is_refused(signed_in, query):
    assert signed_in.get(f"/api/v1/{query}").status_code == 400


@pytest.mark.parametrize("path", ["api/v1/clips/x/", f"api/v1/events/{10**30}/", f"clips/{10**30}/", "?lane=x"])
def test_what_does_not_exist_is_not_found(signed_in, path):
    assert signed_in.get(f"/{path}").status_code == 404


@pytest.mark.parametrize("path", ["events/?search=stood&group=north", "cameras/", "changes/", "statistics/"])
def test_the_number_of_queries_does_not_grow_with_the_rows(signed_in, path):
    counts = []
    for size in (1, 10):
        for number in range(size):
            report(Camera.objects.create(name=f"{size}-{number}", group="north"))
        with CaptureQueriesContext(connection) as queries:
            assert signed_in.get(f"/api/v1/{path}").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
