"""A watcher's analysis and storage, fed from synthetic video as fast as it goes."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import av
import numpy as np
import pytest
from django.db import OperationalError, transaction
from django.utils import timezone

from accounts.access import SYSTEM
from cameras import selectors, services
from cameras.models import Camera, Health, Likeness, State
from events.models import Event, Finding
from events.work.detector import configured_detector
from events.work.watching.footage import Archivist
from events.work.watching.ledger import Ledger, same_place
from events.work.watching.scenes import SceneKeeper
from events.work.watching.scribe import FencedScribe, Scribe
from events.work.watching.shift import Shift
from events.work.watching.station import Station
from inference.detections import Detections
from inference.evidence.subject import box_at
from inference.records import Category, Condition, Phase, Site
from inference.settings import Settings
from inference.streams.decoder import Decoder
from inference.streams.ring import Ring
from inference.streams.source import Part
from inference.synthetic import Conditions, Road, Stop, ViewChange
from inference.video import Frame, Video
from tests.support.events import make_event
from tests.support.jobs import pass_time, run_due_jobs
from tests.support.processes import PATIENCE_S, wait_for
from tests.support.streams import web_server
from tests.support.videos import write_video


@pytest.fixture
def camera(user):
    return Camera.objects.create(name="A7")


@contextmanager
def writers(ring):
    scribe = FencedScribe("test", 1000, transaction.atomic)
    archivist = Archivist(ring, scribe, "test")
    yield scribe, archivist
    scribe.close(None)
    archivist.close(PATIENCE_S)


@contextmanager
def ledger(camera):
    with writers(Ring()) as (scribe, archivist):
        yield Ledger(camera, scribe, archivist)


def frame(time_s, car=True):
    luma = np.random.default_rng(0).integers(90, 110, (360, 640), np.uint8)
    if car:
        luma[203:212, 303:317] = 230
    return Frame(time_s, False, luma, (luma, luma), np.zeros((3, 4)))


def stop(phase=Phase.OPENED, alert_s=10.0, **changes):
    return make_event(alert_s=alert_s, phase=phase, **changes)


@pytest.fixture
def left_open(camera):
    with ledger(camera) as first:
        first.record(stop(alert_s=9e6), frame(9e6))
    return Event.objects.get()


def test_an_alert_after_months_has_small_times_and_the_clock_time(left_open):
    assert (left_open.alert_s, left_open.source) == (62, "live")
    assert abs(left_open.alert_at - timezone.now()) < timedelta(minutes=1)


def test_a_new_watcher_takes_over_an_open_stop_and_ends_it(camera, left_open):
    with ledger(camera) as second:
        second.record(stop(incident=5, box=(303.0, 201.0, 19.0, 20.0)), frame(10))
        second.record(stop(Phase.ENDED, incident=5, end_s=50.0), frame(50))
    event = Event.objects.get()
    assert (event.pk, event.alert_s, event.end_s is not None) == (left_open.pk, 62, True)
    assert not Likeness.objects.exists()


@pytest.mark.parametrize("other", [{"box": (400.0, 200.0, 20.0, 20.0)}, {"site": Site(view=2)}])
def test_a_stop_elsewhere_or_in_another_view_is_a_new_event(camera, left_open, other):
    with ledger(camera) as second:
        second.record(stop(**other), frame(10))
    assert Event.objects.count() == 2


@pytest.mark.parametrize(
    ("car", "condition", "view", "ends", "out_of_view"),
    [
        (False, Condition.WATCHING, 1, True, False),
        (True, Condition.WATCHING, 1, False, False),
        (False, Condition.DARK, 1, False, False),
        (False, Condition.WATCHING, 2, False, True),
    ],
)
def test_an_inherited_stop_clears_only_on_seeing_the_road(camera, left_open, car, condition, view, ends, out_of_view):
    with ledger(camera) as second:
        for time_s in range(40):
            second.look(frame(time_s, car), 1, condition, view)
    left_open.refresh_from_db()
    assert (left_open.end_s is not None, left_open.out_of_view) == (ends, out_of_view)


def test_a_stop_is_out_of_view_while_its_camera_is_disabled(camera, left_open):
    def state():
        return Event.objects.values_list("end_s", "out_of_view").get()

    services.change_camera(camera, url="rtsp://127.0.0.1:9/a")
    assert state() == (None, False)
    services.change_camera(camera, enabled=False)
    assert state() == (None, True)
    with ledger(services.change_camera(camera, enabled=True)) as second:
        second.look(frame(0), 1, Condition.WATCHING, 1)
    assert state() == (None, False)


def test_a_second_wrong_way_driver_is_not_taken_for_the_one_before_a_restart(camera):
    for _ in range(2):
        with ledger(camera) as book:
            book.record(make_event(Category.WRONG_WAY, phase=Phase.OPENED), frame(10))
    assert [event.end_s is None for event in Event.objects.order_by("id")] == [False, True]


@pytest.mark.parametrize("full", [False, True])
def test_evidence_outlives_its_watcher_and_a_full_disk_costs_only_evidence(camera, tmp_path, settings, full):
    settings.DISK_RESERVE_BYTES = 10**18 if full else 0
    decoder = Decoder(10)
    with av.open(write_video(tmp_path / "road.mp4", 50, size_px=(640, 360), codec="libx265")) as container:
        *_, last = decoder.frames(Part(container, recorded=True))
    with writers(decoder.ring) as (scribe, archivist):
        Ledger(camera, scribe, archivist).record(stop(alert_s=last.frame.time_s), last.frame)
    pass_time(30)
    run_due_jobs()
    finding = Finding.objects.get()
    assert finding.event.lane == "queue"
    if full:
        assert finding.evidence_problem.startswith("The disk is too full")
        assert not settings.MEDIA_ROOT.exists()
        return
    files = list(settings.MEDIA_ROOT.rglob("*.*"))
    assert (len(files), sum(file.stat().st_size for file in files)) == (4, finding.evidence_bytes)
    with av.open(finding.video.path) as video:
        assert video.streams.video[0].codec_context.name == "h264"
    data = finding.video.read()
    assert data.index(b"moov") < data.index(b"mdat")
    assert finding.video_start_s + Video(finding.video.path).duration_s == pytest.approx(finding.alert_s, abs=0.3)


def test_a_touring_camera_raises_no_false_alert_and_soon_watches_a_known_view(camera, tmp_path, settings, yolo_weights):
    settings.DETECTOR = str(yolo_weights)
    tour = (ViewChange(at_s=16, until_s=28), ViewChange(at_s=45, until_s=54))
    incidents = [Stop(at_s=38, distance_m=45)]
    road = Road(
        duration_s=62,
        size_px=(640, 360),
        flow_per_lane_hour=1500,
        incidents=incidents,
        conditions=Conditions(view_changes=tour),
    )
    road.write_video(tmp_path / "tour.mp4")
    seen = {}
    with writers(Ring()) as (scribe, archivist), Video(tmp_path / "tour.mp4") as video:
        shift = Shift(camera, configured_detector(), Settings(), scribe, archivist)
        for picture in video.frames():
            shift.see(picture)
            if round(picture.time_s, 1) in (15, 35, 53, 61):
                scribe.drain(PATIENCE_S)
                away = dict(Event.objects.values_list("view", "out_of_view"))
                seen[round(picture.time_s)] = shift.state, shift.view, away
        shift.finish()
    # Each move takes 2 s, so 35 and 61 are 5 s after the camera is back.
    assert seen[15] == seen[35] == ("watching", 1, {})
    assert (seen[53][1], seen[53][2][1]) == (2, True)
    assert (*seen[61][:2], seen[61][2][1]) == ("watching", 1, False)
    # A stop belongs to a view, so the other one may show the same car. Nothing else alerts.
    assert len(seen[61][2]) == Finding.objects.count()
    for finding in Finding.objects.all():
        left, top, right, bottom = box_at(road.truth[0].trails[0], {1: 44, 2: 53}[finding.view])
        assert (finding.category, finding.ended) == ("stopped_vehicle", False)
        assert same_place(finding.box, (left, top, right - left, bottom - top))
    assert sum(minute.vehicles for minute in selectors.minutes(camera)) > 10
    hour = timedelta(hours=1)
    assert len(list(selectors.recent_tracks(camera, timezone.now() - hour, timezone.now() + hour))) > 10

    def learned():
        return SceneKeeper(camera, None).scene

    usual = {arrow.flow for arrow in learned().arrows()}
    assert {"towards", "away"} <= usual
    services.set_contraflow(camera, "away", timezone.now() + hour)
    assert "away" not in {arrow.flow for arrow in learned().arrows()}
    services.set_contraflow(camera, Camera.RELEARN, timezone.now() + hour)
    assert learned().arrows() == []
    camera.contraflow_until = timezone.now()
    assert {arrow.flow for arrow in learned().arrows()} == usual


class Blind:
    name, notice, cost = "blind", None, 1.0

    def detect(self, images):
        return [Detections.empty() for _ in images]


def test_a_worker_takes_what_it_has_room_for_and_follows_changes(user, settings, tmp_path):
    settings.CAMERAS_PER_WORKER = 1

    def status(camera):
        return selectors.health_of(selectors.cameras().get(pk=camera.pk))

    with web_server({"/road.mp4": write_video(tmp_path / "road.mp4", size_px=(640, 360)).read_bytes()}) as site:
        first, second = (services.add_camera(name=name, url=f"{site.url}/wrong.mp4") for name in "AB")
        stopping = threading.Event()
        station = threading.Thread(target=Station("worker", stopping, Blind()).run)
        station.start()
        try:
            wait_for(lambda: status(first).state == State.OFFLINE)
            assert "404" in status(first).cause
            assert status(second).state == State.UNWATCHED
            services.change_camera(first, url=f"{site.url}/road.mp4")
            wait_for(lambda: services.present_picture(first))
            assert [watcher.cameras for watcher in selectors.watchers(SYSTEM)] == [1]
            services.change_camera(first, enabled=False)
            wait_for(lambda: status(second).state == State.OFFLINE)
        finally:
            stopping.set()
            station.join()
        assert services.try_address(f"{site.url}/road.mp4").width_px == 640
        assert "404" in services.try_address(f"{site.url}/wrong.mp4").problem
    assert Health.objects.get(pk=first.pk).state == State.DISABLED
    assert first.outages.get(ended_at=None).state == State.DISABLED


def test_writes_wait_for_the_database_and_alerts_go_first(monkeypatch):
    monkeypatch.setattr("events.work.watching.scribe.RETRY_S", 0.01)
    done, up = [], threading.Event()

    def write(name):
        def attempt():
            if not up.is_set():
                raise OperationalError
            done.append(name)

        return attempt

    scribe = Scribe("test", 10)
    scribe.write(write("alert"), urgent=True)
    scribe.write(write("old health"), "health")
    scribe.write(write("new health"), "health")
    scribe.write(write("end"), urgent=True)
    up.set()
    scribe.close(None)
    assert done == ["alert", "end", "new health"]
