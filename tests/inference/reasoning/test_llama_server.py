"""The protocol against a real server. A small model proves nothing about judgement, so no verdict is asserted."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from inference.evidence import cut_evidence
from inference.reasoning import Reasoner, VlmSettings
from inference.records import Verdict
from inference.synthetic import Road, Stop
from tests.support.events import make_event

KEY = "test-key"
pytestmark = pytest.mark.opt_in


@pytest.fixture(scope="module")
def url():
    program = shutil.which("llama-server")
    model, projector = (os.environ.get(f"VIBES_TEST_VLM_{name}") for name in ("GGUF", "MMPROJ"))
    if not (program and model and projector):
        pytest.skip("needs llama-server, VIBES_TEST_VLM_GGUF and VIBES_TEST_VLM_MMPROJ: see docs/evidence.md")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["-m", model, "--mmproj", projector, "--host", "127.0.0.1", "--port", str(port), "--api-key", KEY]
    with subprocess.Popen([program, *options, "--ctx-size", "8192", "--parallel", "1", "--threads", "1"]) as server:
        try:
            wait_until_loaded(server, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_until_loaded(server, health_url):
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(health_url, trust_env=False).is_success:
                return
        time.sleep(0.5)
    pytest.fail("llama-server did not start")


def test_a_real_server_takes_both_pictures_and_fills_in_the_form(url, tmp_path):
    road = Road(duration_s=10, incidents=[Stop(at_s=6, distance_m=70)])
    road.write_video(tmp_path / "stop.mp4")
    trails = road.truth[0].trails
    left, top, right, bottom = trails[0].boxes[-1]
    event = make_event(alert_s=8.5, start_s=6.0, box=(left, top, right - left, bottom - top), trails=trails)
    evidence = cut_evidence(tmp_path / "stop.mp4", event)

    reasoner = Reasoner(VlmSettings(url, api_key=KEY, timeout_s=1500, attempts=1))
    explanation = reasoner.explain(event, evidence.storyboard_jpeg, evidence.comparison_jpeg)

    print(explanation)
    assert explanation.verdict is not Verdict.UNVERIFIED or "could not tell" in explanation.problem
    assert explanation.description


def test_a_real_server_refuses_a_wrong_key(url):
    explanation = Reasoner(VlmSettings(url, api_key="wrong")).explain(make_event(), b"", b"")
    assert (explanation.verdict, explanation.retryable) == (Verdict.UNVERIFIED, False)
    assert "VIBES_VLM_API_KEY" in explanation.problem
