import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from accounts.access import SYSTEM
from cameras import addresses, health
from cameras import services as cameras
from cameras.models import Camera, State
from events import chores, retention
from events.models import Delivery
from events.services import record_event
from events.webhooks import notices, sending, services
from inference.records import Category
from jobs import runner, tasks
from jobs.models import Job
from tests.support.api import act, keyed, receiver, report
from tests.support.events import make_event
from tests.support.processes import wait_for


def hook(url, **fields):
    return services.add_webhook(SYSTEM, name="Control room", url=url, **fields)


def send():
    sending.wake_due()
    for job in Job.objects.filter(kind="deliver"):
        runner.run(job)


def types(accepted):
    send()
    return [json.loads(body)["type"] for _, body in accepted]


def test_by_default_only_live_alerts_in_the_queue_go_out_signed(sited_camera, clip):
    with receiver() as (url, accepted):
        _, secret = hook(url)
        record_event(clip, make_event())
        report(Camera.objects.create(name="Demo", synthetic=True))
        report(sited_camera, Category.SWERVE, 2)
        event = report(sited_camera)
        send()
    ((headers, body),) = accepted
    sent = Verifier(secret).verify(body, headers)["data"]["event"]
    assert (sent["id"], sent["verdict"]) == (event.pk, "unverified")


@pytest.mark.parametrize(
    "narrow", [{"cameras": [999]}, {"categories": ["fire"]}, {"min_severity": 4}, {"verdicts": ["confirmed"]}]
)
def test_each_filter_holds_an_event_back(sited_camera, narrow):
    hook("http://127.0.0.1:1/", **narrow)
    report(sited_camera)
    assert not Delivery.objects.exists()


def test_a_pager_hears_nothing_until_an_alert_is_overdue_and_then_hears_its_end(sited_camera, settings):
    settings.OVERDUE_AFTER = timedelta(0)
    with receiver() as (url, accepted):
        hook(url, topics=["overdue"])
        event = report(sited_camera)
        chores.mark_overdue()
        act(event, "dismiss", "A shadow")
        assert types(accepted) == ["event.overdue", "event.reviewed"]
        retention.erase_event(event)
        assert types(accepted)[2:] == ["event.removed"]
    assert Delivery.objects.count() == 1


def test_faults_and_heartbeats_say_what_is_not_seen(user):
    with receiver() as (url, accepted):
        camera = cameras.add_camera(name="Gantry", url=url)
        hook(url)
        health.report(camera.pk, State.OFFLINE, "No answer.")
        notices.send_heartbeats()
        notices.send_heartbeats()
        assert types(accepted)[-2:] == ["camera.fault", "heartbeat"]
    fault, beat = (json.loads(body)["data"] for _, body in accepted[-2:])
    assert (fault["cause"], beat["coverage"]["offline"], beat["coverage"]["watching"]) == ("No answer.", 1, 0)


def test_concurrent_changes_all_arrive_in_order_though_half_the_requests_fail(sited_camera, monkeypatch):
    monkeypatch.setattr(sending, "wait_after", lambda failures: timedelta(0))
    chance = random.Random(1)

    def write(number):
        event = report(sited_camera, incident=number)
        for _ in range(9):
            act(event, "note", "Seen")
        connection.close()

    with receiver(lambda message: chance.choice([204, 500])) as (url, accepted), ThreadPoolExecutor(4) as threads:
        hook(url)
        writers = [threads.submit(write, number) for number in range(8)]
        wait_for(lambda: send() or all(writer.done() for writer in writers))
        assert [writer.exception() for writer in writers] == [None] * 8
        wait_for(lambda: send() or not Delivery.objects.filter(state="pending").exists())
    versions = {}
    for _, body in accepted:
        event = json.loads(body)["data"]["event"]
        versions.setdefault(event["id"], []).append(event["version"])
    assert list(versions.values()) == [list(range(1, 11))] * 8


def test_a_receiver_that_hangs_delays_no_other(sited_camera):
    freed = threading.Event()
    with receiver(lambda message: freed.wait() and 204) as (stuck, late), receiver() as (url, accepted):
        for address in (*[stuck] * 9, url):
            hook(address)
        report(sited_camera)
        try:
            for job in Job.objects.filter(kind="deliver").order_by("subject_id"):
                tasks.run(job.pk)
            wait_for(lambda: accepted)
            assert not late
        finally:
            freed.set()
        wait_for(lambda: not Job.objects.filter(kind="deliver").exists())


def test_a_redirect_is_logged_given_up_after_days_and_replayed(user):
    answers, client = [307, 204], keyed()
    with receiver(lambda message: answers.pop(0)) as (url, accepted):
        webhook, _ = hook(f"{url}?token=hush")
        delivery = client.post(f"/api/v1/webhooks/{webhook.pk}/test/").json()
        Delivery.objects.update(queued_at=timezone.now() - timedelta(days=6))
        send()
        logged = client.get(f"/api/v1/deliveries/{delivery['id']}/").json()
        assert (logged["state"], [attempt["status"] for attempt in logged["attempts"]]) == ("failed", [307])
        assert client.post(f"/api/v1/webhooks/{webhook.pk}/replay/", {}, "application/json").json() == {"replayed": 1}
        send()
    assert accepted[0][0]["webhook-id"] == delivery["message_id"]
    assert "hush" not in client.get("/api/v1/webhooks/").text + client.get("/api/v1/audit/").text


def test_the_guard_is_asked_when_an_address_is_saved_and_when_it_is_used(sited_camera, monkeypatch):
    with receiver() as (url, accepted):
        hook(url)
        monkeypatch.setattr(addresses, "FORBIDDEN", [ip_network("127.0.0.0/8")])
        for refused in (url, url.replace("http", "ftp")):
            reply = keyed().post("/api/v1/webhooks/", {"name": "No", "url": refused}, "application/json")
            assert list(reply.json()["errors"]) == ["url"]
        report(sited_camera)
        assert types(accepted) == []
    assert "not allowed" in Delivery.objects.get().attempts.first().problem


def test_waits_grow_from_a_second_to_ten_minutes():
    assert [sending.wait_after(n).total_seconds() for n in (1, 3, 20, 21, 27, 900)] == [1, 4, 5, 10, 600, 600]


@pytest.mark.parametrize("name", ["topics", "sources"])
def test_a_webhook_that_would_never_be_sent_anything_is_refused(user, name):
    reply = keyed().post("/api/v1/webhooks/", {"name": "A", "url": "http://127.0.0.1:1/", name: []}, "application/json")
    assert list(reply.json()["errors"]) == [name]
