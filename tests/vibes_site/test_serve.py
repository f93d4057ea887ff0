"""`vibes serve` and `vibes worker` as real processes, in both sizes."""

import os
import signal
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest
from django.core.management import call_command

from inference.synthetic import Road, Stop
from tests.conftest import SHARED
from tests.support.mock_vlm import mock_vlm
from tests.support.processes import postgresql, redis, serve, vibes, wait_for

TESTS = Path(__file__).parents[1]
YOLO = SHARED / "models" / "yolo11n.pt"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Synthetic, with an early stop and plenty of footage after it in which to be killed."""
    path = tmp_path_factory.mktemp("video") / "stop.mp4"
    Road(duration_s=110, size_px=(640, 360), incidents=[Stop(at_s=15, distance_m=60)]).write_video(path)
    return path


@pytest.fixture(scope="module")
def database_url():
    with postgresql() as url:
        yield url


@pytest.fixture(params=["embedded", "cluster"])
def deployment(request, tmp_path):
    """The server, and the command whose workers analyse clips. Both have a VLM."""
    with ExitStack() as stack:
        environment = {"VIBES_VLM_URL": stack.enter_context(mock_vlm()).url}
        if YOLO.exists():
            environment["VIBES_DETECTOR"] = YOLO  # Only for speed.
        if request.param == "embedded":
            server = worker = stack.enter_context(serve(folder=tmp_path, **environment))
        else:
            environment["DATABASE_URL"] = request.getfixturevalue("database_url")
            environment["REDIS_URL"] = stack.enter_context(redis())
            server = stack.enter_context(serve("--queues", "short", folder=tmp_path, **environment))
            assert server.url
            worker = stack.enter_context(vibes("worker", "--queues", "clips", folder=tmp_path, **environment))
        yield server, worker


def test_a_clip_whose_worker_is_killed_finishes_with_nothing_lost_or_doubled(deployment, video, request):
    server, worker = deployment
    with server.administrator() as client:
        clip_id = client.post("/api/v1/clips/", files={"file": (video.name, video.read_bytes())}).json()["id"]

        def clip():
            return client.get(f"/api/v1/clips/{clip_id}/").json()

        def events():
            return client.get("/api/v1/events/").json()["results"]

        wait_for(lambda: events() or clip()["finished_at"])
        worker.children("clips")[0].kill()
        assert events(), clip()
        interrupted, first = clip(), events()[-1]
        assert interrupted["state"] == "analysing"

        wait_for(lambda: clip()["finished_at"])
        assert clip()["state"] == "analysed"
        assert clip()["started_at"] > interrupted["started_at"]
        wait_for(lambda: all(event["verdict"] != "unverified" for event in events()))
        (stop,) = [event for event in events() if event["alert_s"] == first["alert_s"]]
        assert (stop["id"], stop["category"], stop["verdict"]) == (first["id"], "stopped_vehicle", "confirmed")
        assert client.get(stop["findings"][-1]["storyboard"]).content.startswith(b"\xff\xd8")
        log = client.get("/api/v1/changes/").json()["results"]
        assert [change["kind"] for change in log].count("opened") == len(events())
        assert ("PostgreSQL" in client.get("/status/").text) == ("cluster" in request.node.name)


def test_jobs_and_the_change_log_pass_their_tests_on_postgresql(database_url):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", TESTS / "jobs", TESTS / "events"]
    command += ["-k", "not touring"]  # Slow, and about the engine.
    run = subprocess.run(command, env=os.environ | {"VIBES_TEST_DATABASE_URL": database_url}, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


def test_a_killed_server_leaves_no_worker_and_restarts_with_its_user_and_secret(tmp_path):
    with serve("--queues", "short", folder=tmp_path) as server, server.administrator() as client:
        assert httpx.get(f"{server.url}/healthz", trust_env=False).json() == {"status": "ok"}
        children = wait_for(lambda: len(found := server.children()) == 2 and found)
        server.process.kill()
        server.process.wait()
        wait_for(lambda: not any(map(is_alive, children)))
        with serve("--queues", "short", folder=tmp_path) as again:
            assert client.get(f"{again.url}/api/v1/clips/").status_code == 200
    assert again.process.wait() == 0
    assert "first-start" not in again.output
    assert stat.S_IMODE((tmp_path / "data" / "secret_key").stat().st_mode) == 0o600


def test_a_removed_demo_stays_away_until_it_is_asked_for(tmp_path):
    for action, reply in (("remove", "Removed the demo."), ("add", "Added the demo.")):
        with serve("--demo", "--web-only", folder=tmp_path) as server:
            assert server.url
        with vibes("demo", action, folder=tmp_path) as command:
            assert command.process.wait() == 0
        assert reply in command.output


def test_a_stop_that_lands_in_a_finalizer_is_not_lost():
    program = """if True:
        import django, signal, threading, weakref
        django.setup()
        from vibes_site.management.running import interrupt_on_sigterm
        interrupt_on_sigterm()
        weakref.finalize(set(), signal.raise_signal, signal.SIGTERM)
        threading.Event().wait(30)
    """
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "vibes_site.settings"}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == -signal.SIGINT


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://127.0.0.1/vibes"),
        ("REDIS_URL", "127.0.0.1:6379"),
        ("VIBES_MAX_UPLOAD_MB", "2 GB"),
        ("VIBES_PUBLIC_URL", "vibes.example.org"),
        ("VIBES_VLM_URL", "127.0.0.1:8001"),
    ],
)
def test_a_bad_setting_stops_the_server_with_one_line_that_names_it(tmp_path, name, value):
    with serve(folder=tmp_path, **{name: value}) as server:
        assert server.process.wait() == 1
    (line,) = server.output.splitlines()
    assert name in line


def test_a_port_in_use_gets_advice(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with vibes("serve", "--port", str(taken.getsockname()[1]), folder=tmp_path) as server:
            assert server.process.wait() == 1
        assert "Try another --port" in server.output


def test_prepare_says_how_to_supply_a_detector_when_there_is_none(tmp_path):
    with vibes("prepare", folder=tmp_path, VIBES_DETECTOR=tmp_path / "missing.pt") as command:
        assert command.process.wait() == 1
    assert "Set VIBES_DETECTOR" in command.output


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True)
