"""`python -m tests.upgrade.make` keeps a small synthetic data folder of this version, for later ones to open.

Run it once for each release, and never again for a version that has been released. It needs FFmpeg.
"""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from inference.synthetic import Road, Stop
from tests.support.mock_vlm import mock_vlm
from tests.support.processes import free_port, serve, vibes, wait_for
from tests.upgrade.reading import read
from vibes_site.paths import data_dir

ROAD = Road(duration_s=28, size_px=(480, 270), incidents=[Stop(at_s=18, distance_m=45)])
MODULE = "tests.upgrade.make"


def main():
    os.environ["VIBES_DATA_DIR"] = str(data_dir())  # Only its models are used.
    for name in ("DATABASE_URL", "REDIS_URL", "VIBES_SECRET_KEY", "VIBES_S3_BUCKET"):
        os.environ.pop(name, None)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        analyse_an_upload(folder)
        with vibes("shell", "-v0", "-c", f"import {MODULE} as m; m.add_the_rest()", folder=folder) as shell:
            assert shell.process.wait() == 0
        key = shell.output.split()[-1]
        (folder / "held.json").write_text(json.dumps({"key": key, "held": read(folder, key)}, indent=1))
        with closing(sqlite3.connect(folder / "data" / "vibes.sqlite3")) as database:
            database.execute("VACUUM")
        media = sorted(path.relative_to(folder) for path in (folder / "data" / "media").rglob("*"))
        with ZipFile(Path(__file__).with_name(f"{version('vibes')}.zip"), "w", ZIP_DEFLATED) as archive:
            for name in ("held.json", "data/vibes.sqlite3", "data/secret_key", *media):
                archive.write(folder / name, name)


def analyse_an_upload(folder):
    ROAD.write_video(folder / "large.mp4")
    subprocess.run(["ffmpeg", "-v", "error", "-i", "large.mp4", "-crf", "32", "stop.mp4"], cwd=folder, check=True)
    with (
        mock_vlm() as vlm,
        serve("--queues", "clips", "short", folder=folder, VIBES_VLM_URL=vlm.url) as server,
        server.administrator() as client,
    ):
        video = {"file": ("stop.mp4", (folder / "stop.mp4").read_bytes())}
        clip = client.post("/api/v1/clips/", files=video).raise_for_status().json()
        wait_for(lambda: client.get(f"/api/v1/clips/{clip['id']}/").json()["finished_at"])
        (event,) = client.get("/api/v1/events/").json()["results"]

        def finding():
            return client.get(f"/api/v1/events/{event['id']}/").json()["findings"][-1]

        wait_for(lambda: finding()["verdict"] == "confirmed" and finding()["video"])


def add_the_rest():
    """A live camera's share, written through the services, since no stream is at hand."""
    from django.utils import timezone

    from accounts import keys
    from accounts.access import SYSTEM
    from cameras import services, trails
    from cameras.models import SavedScene, TrackBatch
    from events import retention, road_services
    from events.models import Carriageway, Event, Zone
    from events.webhooks.services import add_webhook
    from inference.records import Category, Flow
    from inference.scene import Scene
    from tests.support.api import act, report
    from tests.support.events import make_trail
    from tests.support.roads import replay

    nowhere, now = f"127.0.0.1:{free_port()}", timezone.now()
    place = {"road": "A1", "kilometre_post": 12.4, "latitude": 48.5, "longitude": -2.25, "time_zone": "Europe/Paris"}
    url = f"rtsp://viewer:p%C3%A4ss@{nowhere}/live?token=abc"
    camera = services.add_camera(name="Pont é", group="north", url=url, enabled=False, **place)
    with TemporaryDirectory() as scratch:
        replay(ROAD, Path(scratch), scene=(scene := Scene()))
    SavedScene.objects.create(camera=camera, data=scene.to_bytes())
    tracks = trails.pack_many([make_trail([0, 1], [(10, 20), (30, 40)], 12)])
    TrackBatch.objects.create(camera=camera, started_at=now, ended_at=now, data=tracks)
    zone = Zone(camera=camera, name="Lay-by", kind="stopping_allowed", points=[[0.8, 0.8], [1, 0.8], [1, 1]])
    road_services.save_zone(SYSTEM, zone)
    road_services.save_carriageway(SYSTEM, Carriageway(camera=camera, flow=next(iter(Flow)), name="Northbound"))
    road_services.add_mute(SYSTEM, camera, "Roadworks", now + timedelta(days=1), zone=zone)
    act(uploaded := Event.objects.get(), "confirm")
    retention.hold(uploaded, "Case 17")
    act(report(camera, Category.WRONG_WAY), "dismiss", "A patrol reversing")
    retention.set_policy(days=45)
    add_webhook(SYSTEM, name="Incident system", url=f"http://{nowhere}/hook?token=def", enabled=False)
    print(keys.issue(name="Upgrade test", role="administrator")[1])


if __name__ == "__main__":
    main()
