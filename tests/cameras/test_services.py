from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db.models import F
from django.utils import timezone

from accounts.access import SYSTEM, Access
from accounts.models import Role
from cameras import credentials, health, selectors, services
from cameras.addresses import is_forbidden
from cameras.models import Camera, Health, State
from events.models import Delivery
from events.webhooks.services import add_webhook
from inference.errors import InputError
from inference.records import Condition
from jobs.models import Job

URL = "rtsp://127.0.0.1:9/road"


@pytest.fixture
def camera(db):
    return services.add_camera(name="A7", url=URL, username="admin", password="hunter2")


def status(camera):
    return selectors.health_of(selectors.cameras().get(pk=camera.pk))


def fall_silent(seconds):
    Health.objects.update(**{name: F(name) - timedelta(seconds=seconds) for name in ("since", "reported_at")})


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        ("rtsp://admin:p%40ss@127.0.0.1:554/a", "rtsp://127.0.0.1:554/a", "p@ss"),
        ("rtsp://admin:p@ss@127.0.0.1/a", "rtsp://127.0.0.1/a", "p@ss"),
        ("rtsp://admin:p#s/s?@127.0.0.1/a", "rtsp://127.0.0.1/a", "p#s/s?"),
        ("rtsp://admin:123#4@127.0.0.1/a", "rtsp://127.0.0.1/a", "123#4"),
        ("http://127.0.0.1/live@2x.m3u8", "http://127.0.0.1/live@2x.m3u8", ""),
        ("http://127.0.0.1/a?user=me&key=hunter2", "http://127.0.0.1/a?user=***&key=***", ""),
        ("rtsp://127.0.0.1/user=a_password=hunter2_channel=1", "rtsp://127.0.0.1/user=a_password=***", ""),
    ],
)
def test_secrets_are_taken_out_of_an_address_as_people_paste_it(db, url, shown, password):
    camera = services.add_camera(name="A7", url=url, username="", password="")
    stored = credentials.decrypt(camera.credentials)
    assert (camera.url, stored.password, stored.url) == (shown, password, url if "*" in shown else "")
    assert "hunter2" not in str(Camera.objects.values().get())


def test_a_password_stays_through_edits_but_never_follows_to_another_host(camera):
    services.change_camera(camera, url=URL, road="A7")
    assert camera.revision == 0
    services.change_camera(camera, url=f"{URL}/hd")
    assert (credentials.decrypt(camera.credentials).password, camera.revision) == ("hunter2", 1)
    assert not services.change_camera(camera, url="rtsp://127.0.0.2/road").has_credentials


def test_a_new_secret_key_is_named_and_the_old_one_still_opens_credentials(camera, settings):
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    with pytest.raises(InputError, match="VIBES_SECRET_KEY"):
        credentials.decrypt(camera.credentials)
    settings.SECRET_KEY_FALLBACKS = [old]
    assert credentials.decrypt(camera.credentials).password == "hunter2"


@pytest.mark.parametrize(
    "fields",
    [{"url": "file:///road.mp4"}, {"url": "rtsp://127.0.0.1:port/"}, {"time_zone": "CET+1"}, {"sensitivity": {"x": 1}}],
)
def test_a_bad_value_is_refused_under_its_field(db, fields):
    with pytest.raises(ValidationError) as refusal:
        services.add_camera(name="A7", **fields)
    assert refusal.value.message_dict.keys() == fields.keys()


def test_link_local_addresses_are_forbidden_in_any_spelling_and_private_ones_are_not():
    assert all(map(is_forbidden, ["169.254.0.7", "::ffff:169.254.0.7", "64:ff9b::a9fe:7", "fe80::7", "0.0.0.0"]))
    assert not any(map(is_forbidden, ["10.0.0.7", "192.168.0.7", "127.0.0.1", "fd12::7"]))


def test_only_an_enabled_camera_has_a_job(camera):
    assert Job.objects.get().subject_id == camera.pk
    services.change_camera(camera, enabled=False)
    assert (Job.objects.count(), status(camera).state) == (0, State.DISABLED)
    services.change_camera(camera, enabled=True)
    assert (Job.objects.count(), status(camera).state) == (1, State.UNWATCHED)
    assert [(outage.state, bool(outage.ended_at)) for outage in camera.outages.all()] == [("disabled", True)]


@pytest.mark.parametrize("noticed", [True, False])
def test_a_silent_watcher_reads_as_a_fault_and_leaves_one_gap(camera, noticed):
    health.report(camera.pk, State.WATCHING)
    fall_silent(60)
    assert (status(camera).state, status(camera).fault) == (State.UNWATCHED, True)
    for _ in range(2 * noticed):
        health.notice_silence()
    health.report(camera.pk, State.FROZEN, since=timezone.now() - timedelta(hours=1))
    frozen, gap = selectors.outages(camera)
    assert (gap.state, frozen.state, frozen.ended_at) == ("unwatched", "frozen", None)
    assert gap.ended_at - gap.started_at >= timedelta(seconds=60)
    camera.created_at = gap.started_at - (gap.ended_at - gap.started_at)
    assert selectors.availability(camera, timezone.now() - timedelta(days=1), gap.ended_at) == pytest.approx(0.5)


def test_a_camera_that_is_switched_off_is_not_called_available(camera):
    span = timezone.now() - timedelta(days=1), timezone.now() + timedelta(days=1)
    assert selectors.availability(camera, *span) == 1
    assert selectors.availability(services.change_camera(camera, enabled=False), *span) is None


def test_time_switched_off_is_not_available_time_and_no_fault(camera):
    add_webhook(SYSTEM, name="Faults", url="http://127.0.0.1:1/")
    services.change_camera(camera, enabled=False)
    camera.outages.update(started_at=timezone.now() - timedelta(days=3))
    services.change_camera(camera, enabled=True)
    health.report(camera.pk, State.WATCHING)
    camera.created_at -= timedelta(days=4)
    assert selectors.availability(camera, camera.created_at, timezone.now()) == pytest.approx(0.25, abs=0.01)
    assert not Delivery.objects.exists()


def test_watchers_are_counted_only_for_the_cameras_that_one_may_see(camera):
    health.report(camera.pk, State.WATCHING, worker="watch-1")
    assert [watcher.cameras for watcher in selectors.watchers(SYSTEM)] == [1]
    assert selectors.watchers(Access("south", Role.VIEWER, ("south",))) == []


def test_each_of_the_engines_conditions_is_a_state():
    assert [State(condition).name for condition in Condition] == [condition.name for condition in Condition]
