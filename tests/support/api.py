"""Live events, keys and a webhook receiver, made in a line each."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.test import Client
from django.utils import timezone

from accounts import keys
from accounts.access import SYSTEM
from events import changes, review, services
from events.models import Action, Event
from inference.records import Category, Phase
from tests.support.events import make_event


def logged(cursor=0):
    return [entry.data for entry in changes.entries_after(cursor)]


def report(camera, category=Category.STOPPED_VEHICLE, incident=1, phase=Phase.OPENED, **fields):
    """Its subject meets the road at (0.31, 0.44) of the picture."""
    key = f"live-{camera.pk}-{incident}"
    record = make_event(category, 0.0, incident=incident, phase=phase, **fields)
    services.record_live_event(camera, key, record, timezone.now(), (1000, 500))
    return Event.objects.get(key=key)


def act(event, kind, text="", access=SYSTEM):
    event.refresh_from_db()
    return review.act(access, event.pk, Action.Kind(kind), event.version, text)


def keyed(role="administrator", **fields):
    _, token = keys.issue(name=role, role=role, **fields)
    return Client(headers={"Authorization": f"Bearer {token}"}, enforce_csrf_checks=True)


@contextmanager
def receiver(status=lambda message: 204):
    """Yields its URL, and a list of the headers and body of each message that it accepted."""
    accepted = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            code = status(json.loads(body))
            if code < 300:
                accepted.append((dict(self.headers), body))
            self.send_response(code)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook", accepted
        finally:
            server.shutdown()
