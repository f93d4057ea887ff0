import json
from datetime import timedelta

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from accounts import keys
from accounts.access import SYSTEM
from accounts.services import revoke_key
from cameras.models import Camera
from events import changes, consumers
from events.services import record_event
from tests.support.api import report
from tests.support.events import make_event
from tests.support.processes import PATIENCE_S


@pytest.fixture
def open_socket(site, signed_in):
    headers = {"Cookie": f"vibes_session={signed_in.cookies['vibes_session'].value}"}
    url = f"{site.replace('http', 'ws')}/ws/events/"
    return lambda query="", origin=site: connect(url + query, origin=origin, additional_headers=headers, proxy=None)


def next_change(socket):
    while (message := json.loads(socket.recv(PATIENCE_S)))["type"] != "change":
        pass
    return message


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        next_change(socket)
    return closed.value.rcvd.code


def test_every_socket_gets_each_new_change(open_socket, clip):
    record_event(clip, make_event(alert_s=5.0))
    with open_socket() as first, open_socket() as second:
        for socket in (first, second):
            assert json.loads(socket.recv(PATIENCE_S)) == {"type": "heartbeat", "cursor": changes.latest_cursor()}
        record_event(clip, make_event(alert_s=9.0, incident=2))
        assert [next_change(socket)["event"]["alert_s"] for socket in (first, second)] == [9, 9]


def test_a_client_that_returns_with_its_cursor_misses_nothing(open_socket, clip, monkeypatch):
    monkeypatch.setattr(changes, "PAGE", 2)
    record_event(clip, make_event(incident=0))
    cursor = changes.latest_cursor()
    for incident in range(1, 6):
        record_event(clip, make_event(alert_s=float(incident), incident=incident))
    with open_socket(f"?cursor={cursor}") as socket:
        record_event(clip, make_event(alert_s=6.0, incident=6))
        assert [next_change(socket)["event"]["alert_s"] for _ in range(6)] == [1, 2, 3, 4, 5, 6]


def test_a_cursor_from_another_database_closes_the_socket(open_socket):
    with open_socket("?cursor=999999") as socket:
        assert close_code(socket) == 4400


def test_signing_out_closes_an_open_socket_and_refuses_a_new_one(open_socket, signed_in, monkeypatch):
    monkeypatch.setattr(consumers, "HEARTBEAT_S", 0.05)
    with open_socket() as socket:
        socket.recv(PATIENCE_S)
        signed_in.logout()
        assert close_code(socket) == 4401
    with open_socket() as socket:
        assert close_code(socket) == 4401


@pytest.mark.parametrize("origin", [None, "http://127.0.0.1:1", "https://example.org"])
def test_a_page_of_another_origin_gets_no_socket(open_socket, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(origin=origin)


def test_a_key_hears_only_its_groups_until_it_is_revoked(site, sited_camera, monkeypatch):
    monkeypatch.setattr(consumers, "HEARTBEAT_S", 0.05)
    key, token = keys.issue(name="Map", camera_groups=["north"])
    report(Camera.objects.create(name="Elsewhere", group="south"))
    ours, url = report(sited_camera), f"{site.replace('http', 'ws')}/ws/events/?cursor=0"
    with connect(url, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None) as socket:
        assert next_change(socket)["event_id"] == ours.pk
        revoke_key(SYSTEM, key)
        assert close_code(socket) == 4401


def test_deactivating_a_user_closes_their_socket(open_socket, user, monkeypatch):
    monkeypatch.setattr(consumers, "HEARTBEAT_S", 0.05)
    with open_socket() as socket:
        socket.recv(PATIENCE_S)
        user.is_active = False
        user.save()
        assert close_code(socket) == 4401


def test_an_expired_cursor_closes_the_socket(open_socket, sited_camera):
    changes.expire(report(sited_camera).alert_at + timedelta(days=1))
    with open_socket("?cursor=0") as socket:
        assert close_code(socket) == 4410
