"""Live cameras on real processes, through each fault. `benchmarks.live faults` times the same scenarios."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from events.work.watching.ledger import same_place
from tests.support.faults import cluster, embedded, embedded_site, write_stop
from tests.support.processes import PATIENCE_S, serve, vibes, wait_for
from tests.support.streams import mediamtx, publisher


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_stop(tmp_path_factory.mktemp("video") / "stop.mp4")


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory, shared, yolo_weights):
    """The selected scenarios go side by side, since they mostly wait for real time to pass."""
    chosen = [item.callspec.params["scenario"] for item in request.session.items if item.path == request.path]
    real = shared / "data" / "footage" / "hwy_sichuan_shoulder_stop_far.mp4"
    video = None if chosen == [real_clip] else request.getfixturevalue("video")
    with mediamtx(tmp_path_factory.mktemp("mediamtx")) as server, ThreadPoolExecutor() as pool:

        def run(scenario, folder):
            url, environment = (
                f"{server.url}/{folder.name}",
                {"VIBES_DETECTOR": yolo_weights, "VIBES_LOG_FORMAT": "json"},
            )
            with ExitStack() as stack:
                if scenario is real_clip:
                    real_clip(stack, real, url, folder, environment)
                else:
                    scenario(
                        stack, stack.enter_context(publisher(video, url, "-stream_loop", "-1")), folder, environment
                    )
            return "".join(log.read_text() for log in folder.glob("*.log"))

        yield {scenario: pool.submit(run, scenario, tmp_path_factory.mktemp(scenario.__name__)) for scenario in chosen}


def real_clip(stack, path, url, folder, environment):
    """Over RTSP it gives the file's incident, which reaches a websocket."""
    site = embedded_site(folder, environment)
    with vibes("analyze", "--jsonl", str(path), folder=folder, **environment) as command:
        assert command.process.wait() == 0
    (expected,) = [json.loads(line) for line in command.output.splitlines() if line.startswith('{"type": "event"')]
    server = stack.enter_context(serve("--queues", "watch", folder=folder, **environment))
    cookie = {"Cookie": f"vibes_session={stack.enter_context(server.administrator()).cookies['vibes_session']}"}
    address = f"{server.url.replace('http', 'ws')}/ws/events/"
    socket = stack.enter_context(connect(address, origin=server.url, additional_headers=cookie, proxy=None))
    site.add_camera(url)
    wait_for(lambda: site.rows("SELECT 1 FROM cameras_health WHERE state = 'offline'"))
    stack.enter_context(publisher(path, url))
    deadline_s = time.monotonic() + PATIENCE_S
    while (message := json.loads(socket.recv(deadline_s - time.monotonic())))["type"] != "change":
        pass
    assert (message["kind"], message["event"]["category"]) == ("opened", expected["category"])
    ((box,),) = site.rows("SELECT box FROM events_finding")
    assert same_place(json.loads(box), expected["box"])


@pytest.mark.parametrize("scenario", [cluster, embedded, real_clip])
def test_nothing_is_lost_or_doubled_and_no_password_is_logged(outcomes, scenario):
    assert "w0rd" not in outcomes[scenario].result()
