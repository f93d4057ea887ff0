"""Every route, tried by everyone. A new route fails here until it is given a place below."""

import re
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from accounts import keys
from accounts.access import SYSTEM
from accounts.models import User
from cameras.models import Clip
from events import road_services
from events.models import Carriageway, Miss, Zone
from events.services import EVIDENCE
from events.webhooks import services as webhooks
from tests.support.api import act, report

OPEN = r"healthz|sign-in|sign-out|first-start|oidc_.*"
SITE_WIDE = r"api-(webhook|delivery|user|key|audit)-.*|metrics|users|keys|webhooks|retention|set-retention|audit"
OPERATORS_WRITE = (
    r"api-event-(acknowledge|release|confirm|dismiss|recategorise|note|reference|close|reopen|undo|hold)"
    r"|api-clip-(list|cancel|retry|hold)|api-mute-.*|api-camera-contraflow|upload-.*|(mark|remove)-miss"
)
ADMINISTRATORS_WRITE = r"api-(camera|zone|carriageway)-.*|api-(event|clip)-(detail|lift-hold)|try-address|forget-road"
ROLES = ("viewer", "operator", "administrator")
SECRET = "Zebra"


def patterns(resolver):
    for entry in resolver.url_patterns:
        yield from patterns(entry) if isinstance(entry, URLResolver) else [entry]


@pytest.fixture
def requests(sited_camera):
    """Each route's name, method and path, and whether the path names something of the camera's."""
    camera = sited_camera
    camera.name = SECRET
    camera.save()
    event = act(report(camera, description=SECRET), "confirm")
    finding = event.findings.get()
    for name in EVIDENCE:
        getattr(finding, name).save(name, ContentFile(SECRET.encode()))
    webhook, _ = webhooks.add_webhook(SYSTEM, name=SECRET, url="http://127.0.0.1:1/")
    clip = Clip.objects.create(name=SECRET, camera=camera)
    clip.rendition.save("rendition", ContentFile(SECRET.encode()))
    rows = {
        "camera": camera,
        "event": event,
        "incident": event,
        "evidence": finding,
        "report": event,
        "road": camera,
        "clip": clip,
        "mark": clip,
        "miss": Miss.objects.create(clip=clip, category="debris", start_s=0, end_s=1, note=SECRET),
        "zone": Zone.objects.create(camera=camera, name=SECRET, kind="area", points=[[0, 0], [1, 0], [0, 1]]),
        "carriageway": Carriageway.objects.create(camera=camera, flow="away", name=SECRET),
        "mute": road_services.add_mute(SYSTEM, camera, SECRET, timezone.now() + timedelta(hours=1)),
        "webhook": webhook,
        "delivery": webhooks.send_test(SYSTEM, webhook),
        "user": User.objects.get(),
        "key": keys.issue(name=SECRET)[0],
    }
    found = []
    for pattern in patterns(get_resolver()):
        if not re.fullmatch(OPEN, pattern.name):
            subject = next((rows[word] for word in pattern.name.split("-") if word in rows), None)
            arguments = [subject.pk] if pattern.pattern.regex.groups else []
            methods = getattr(pattern.callback, "actions", ["get"])
            path = reverse(pattern.name, args=arguments)
            found += [(pattern.name, method, path, bool(arguments)) for method in methods if method != "head"]
    assert len(found) > 80
    return found


def least_role(name, method):
    if (re.fullmatch(SITE_WIDE, name) and name != "metrics") or name == "add-camera":
        return "administrator"
    if method == "get":
        return "viewer"
    if re.fullmatch(OPERATORS_WRITE, name):
        return "operator"
    assert re.fullmatch(ADMINISTRATORS_WRITE, name), f"Who may {method} {name}?"
    return "administrator"


def attempt(client, method, path):
    body = '{"version": 2, "reason": "x", "text": "x", "category": "fire", "reference": "x"}'
    with transaction.atomic():
        reply = client.generic(method.upper(), path, body if method != "get" else "", "application/json")
        content = reply.getvalue()
        transaction.set_rollback(True)
    return reply, content


def signed_in_as(role, groups=()):
    client = Client()
    client.force_login(User.objects.create_user(f"some-{role}", role=role, camera_groups=list(groups)))
    return client


def test_nobody_gets_anything(requests):
    for name, method, path, _ in requests:
        reply, _ = attempt(Client(), method, path)
        assert reply.status_code in (401, 403) or reply.url.startswith("/sign-in/"), (name, method)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_may_do_its_part_and_no_more(requests, role):
    client = signed_in_as(role)
    for name, method, path, _ in requests:
        status = attempt(client, method, path)[0].status_code
        allowed = ROLES.index(role) >= ROLES.index(least_role(name, method))
        assert (status not in (401, 403)) == allowed, (name, method, status)
        assert status != 404 or name in ("api-camera-scene", "api-camera-picture"), (name, method)


def test_an_administrator_of_another_group_neither_sees_nor_touches_ours(requests):
    client = signed_in_as("administrator", ["south"])
    for name, method, path, ours in requests:
        reply, content = attempt(client, method, path)
        assert SECRET.encode() not in content, name
        if re.fullmatch(SITE_WIDE, name):
            assert reply.status_code in (401, 403), (name, method)
        elif ours:
            assert reply.status_code == 404, (name, method)
