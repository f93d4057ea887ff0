"""The Compose file, `vibes doctor` and /metrics."""

import json
import os
import subprocess
import tomllib
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command, load_command_class
from prometheus_client.parser import text_string_to_metric_families

from cameras import health, services
from cameras.models import State
from tests.support import mock_vlm as vlm
from tests.support.api import keyed, report
from tests.support.processes import program

ROOT = Path(__file__).parents[2]
SECRETS = dict.fromkeys(("POSTGRES_PASSWORD", "REDIS_PASSWORD", "VIBES_SECRET_KEY", "VIBES_VLM_API_KEY"), "secret")


def compose(secrets):
    options = ["--env-file", os.devnull, "--file", ROOT / "docker" / "compose.yaml", "--profile", "*"]
    command = [program("docker-compose"), *options, "config", "--format", "json"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"], **secrets}, capture_output=True, text=True)


def test_compose_publishes_only_the_web_port_and_runs_commands_that_exist():
    run = compose(SECRETS)
    assert run.returncode == 0, run.stderr
    found = json.loads(run.stdout)["services"]
    assert {name: service["ports"][0]["host_ip"] for name, service in found.items() if "ports" in service} == {
        "web": "127.0.0.1"
    }
    for name in ("web", "scheduler", "worker-cpu", "worker-gpu"):
        command, *arguments = found[name]["command"]
        load_command_class("vibes_site", command).create_parser("vibes", command).parse_args(arguments)
    (pin,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["vllm"]
    assert found["vllm"]["image"].endswith(pin.replace("vllm==", ":v"))


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    assert f"Set {missing}" in compose(SECRETS | {missing: ""}).stderr


def test_the_doctor_passes_a_sound_installation(user, settings, monkeypatch, yolo_weights):
    settings.DETECTOR = str(yolo_weights)
    with vlm.mock_vlm(vlm.answer(), vlm.answer("nothing_wrong", "The road is empty.", vehicles=[])) as server:
        monkeypatch.setenv("VIBES_VLM_URL", server.url)
        call_command("doctor", stdout=(output := StringIO()))
    for line in ("ok      Database", "ok      Detector", "ok      VLM", "warning Workers: None runs for: watch"):
        assert line in output.getvalue()
    assert server.requests[0].body != server.requests[1].body


def test_the_doctor_names_each_fault_and_its_remedy(user, settings, monkeypatch):
    settings.DETECTOR, settings.DISK_RESERVE_BYTES = "/no/such/model.pt", 10**18
    with vlm.mock_vlm(vlm.answer()) as server, pytest.raises(CommandError, match="Storage, Detector, VLM"):  # noqa: PT012
        monkeypatch.setenv("VIBES_VLM_URL", server.url)
        call_command("doctor", stdout=(output := StringIO()))
    for advice in ("Free some space", "Set VIBES_DETECTOR", "incident on an empty synthetic road"):
        assert advice in output.getvalue()


def test_metrics_need_a_key_and_show_a_blind_camera(user, client):
    camera = services.add_camera(name='A7 "north"\\', url="rtsp://127.0.0.1:9/road")
    health.report(camera.pk, State.DARK)
    report(camera)
    assert client.get("/metrics").status_code == 401
    families = {family.name: family.samples for family in text_string_to_metric_families(keyed().get("/metrics").text)}
    assert [(s.labels["name"], s.value) for s in families["vibes_camera_fault"]] == [(camera.name, 1)]
    assert [(s.labels["lane"], s.value) for s in families["vibes_open_events"]] == [("queue", 1)]
