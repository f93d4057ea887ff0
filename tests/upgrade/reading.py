"""What a data folder holds, as the product itself reads it."""

import json
import re
from dataclasses import asdict
from hashlib import sha256

import httpx

from tests.support.processes import PATIENCE_S, serve, vibes

LISTS = ("cameras", "zones", "carriageways", "clips", "events", "webhooks", "users", "changes")
# They depend on the clock.
UNSTEADY = ("health", "last_used_at")


def read(folder, key):
    """Starts the server on `folder`/data, which migrates it. With no workers, nothing is swept or sent."""
    with (
        serve("--web-only", folder=folder) as server,
        httpx.Client(
            base_url=server.url, headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=PATIENCE_S
        ) as client,
    ):

        def get(path):
            text = client.get(f"/api/v1/{path}/").raise_for_status().text.replace(server.url, "")
            return json.loads(text, object_hook=lambda row: {k: v for k, v in row.items() if k not in UNSTEADY})

        found = {name: get(name)["results"] for name in LISTS}
        found["details"] = [get(f"events/{event['id']}") for event in found["events"]]
        found["tracks"] = [digest(json.dumps(get(f"clips/{clip['id']}/tracks")).encode()) for clip in found["clips"]]
        links = sorted(set(re.findall(r'"(/api/v1/evidence/[^"]+)"', json.dumps(found))))
        found["evidence"] = {link: digest(client.get(link).raise_for_status().content) for link in links}
    with vibes("shell", "-v0", "-c", f"import {__name__} as r; r.print_packed()", folder=folder) as shell:
        assert shell.process.wait(PATIENCE_S) == 0
    return found | json.loads(shell.output.splitlines()[-1])


def digest(data):
    return sha256(data).hexdigest()


def print_packed():
    """What is encrypted, hashed or packed, and what no API gives back for ever."""
    from accounts.models import AuditEntry, User
    from cameras import credentials, trails
    from cameras.models import Camera, Clip, Retention, SavedScene, TrackBatch
    from events import records
    from events.models import Finding, Mute, Webhook
    from inference.scene import Scene
    from tests.support.processes import PASSWORD

    def outline(trail):
        return [trail.track_id, trail.kind, len(trail.times_s), float(trail.times_s[-1]), trail.boxes[-1].tolist()]

    scenes = [Scene.from_bytes(bytes(saved.data)) for saved in SavedScene.objects.all()]
    framed = [records.from_json(finding.framed) for finding in Finding.objects.exclude(framed=None)]
    packed = {
        "credentials": [asdict(credentials.decrypt(camera.credentials)) for camera in Camera.objects.order_by("id")],
        "webhook_secrets": [[*map(credentials.unseal, (w.sealed_url, w.sealed_secret))] for w in Webhook.objects.all()],
        "passwords_work": [user.check_password(PASSWORD) for user in User.objects.all()],
        "scenes": [[scene.view_number, scene.vehicles] for scene in scenes],
        "framed": [[record.category, record.alert_s, *map(outline, record.trails)] for record in framed],
        "live_tracks": [outline(trail) for row in TrackBatch.objects.all() for trail in trails.unpack_many(row.data)],
        "uploads": [digest(clip.file.read()) for clip in Clip.objects.order_by("id")],
        "mutes": list(Mute.objects.values_list("camera__name", "zone__name", "reason")),
        "retention_days": Retention.current().days,
        # Reading evidence adds entries.
        "audit": list(AuditEntry.objects.exclude(action__startswith="evidence").order_by("id").values_list("action")),
    }
    print(json.dumps(packed))
