"""From a clip to a confirmed event, with nothing but an administrator's API key.

    pip install httpx standardwebhooks
    VIBES_KEY=vibes_... python integrate.py http://127.0.0.1:8000 clip.mp4

It listens for the webhook on 127.0.0.1, so run it on the machine of the VIBES workers.
"""

import os
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from uuid import uuid4

import httpx
from standardwebhooks import Webhook

site, clip_path = sys.argv[1], Path(sys.argv[2])
api = httpx.Client(base_url=site, headers={"Authorization": f"Bearer {os.environ['VIBES_KEY']}"}, timeout=60)
inbox = queue.Queue()


def call(method, path, **options):
    return api.request(method, f"/api/v1/{path}", **options).raise_for_status().json()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        inbox.put(Webhook(webhook["secret"]).verify(body, dict(self.headers)))
        self.send_response(204)
        self.end_headers()


server = HTTPServer(("127.0.0.1", 0), Receiver)
cursor = call("GET", "changes/")["latest"]
camera = call("POST", "cameras/", json={"name": f"Example {uuid4().hex[:6]}", "road": "A1", "kilometre_post": 12.4})
# Events from clips reach a webhook only if it asks for them.
wanted = {"topics": ["events"], "sources": ["clip"], "cameras": [camera["id"]]}
webhook = call(
    "POST", "webhooks/", json={"name": "Example", "url": f"http://127.0.0.1:{server.server_port}/", **wanted}
)
threading.Thread(target=server.serve_forever, daemon=True).start()
try:
    with clip_path.open("rb") as video:
        once = {"Idempotency-Key": uuid4().hex}
        call("POST", "clips/", files={"file": video}, data={"camera": camera["id"]}, headers=once)

    # The alert comes first, and its storyboard in a later message.
    storyboard = None
    while not storyboard:
        event = inbox.get(timeout=600)["data"]["event"]
        storyboard = next(filter(None, (finding["storyboard"] for finding in event["findings"])), None)
    print(f"Verified a webhook: {event['category']}. {event['description']}")
    Path("storyboard.jpg").write_bytes(api.get(storyboard).raise_for_status().content)

    # A conflict means that the event has changed since we saw it.
    path = f"events/{event['id']}/"
    while (reply := api.post(f"/api/v1/{path}confirm/", json={"version": event["version"]})).status_code == 409:
        event = call("GET", path)
    confirmed = reply.raise_for_status().json()

    while True:
        page = call("GET", "changes/", params={"cursor": cursor})
        if any(change["event"] == confirmed for change in page["results"]):
            break
        if (cursor := page["cursor"]) == page["latest"]:
            sys.exit("The confirmation is not in the changes feed.")
    print(f"Event {confirmed['id']} is {confirmed['review']} in the changes feed.")
finally:
    api.delete(f"/api/v1/webhooks/{webhook['id']}/")
