"""Live cameras: `python -m benchmarks.live {latency,faults,load,replay} --help`.

`latency` and `load` start `vibes serve`, mediamtx and FFmpeg on loopback, in a temporary data folder. They use
DATABASE_URL and REDIS_URL if those are set, which must then be empty and disposable. `faults` starts its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import cycle
from pathlib import Path
from typing import Any

import av
import django
import httpx
import numpy as np
import psutil
from websockets.sync.client import connect

from benchmarks.processes import memory_mb
from inference.judge import Judge
from inference.mot import read_detections
from inference.scene import Scene
from inference.settings import Settings
from inference.tracking.replay import DetectionTracker

# The tests' own servers. They have no annotations, so they are imported out of mypy's sight.
vlm, servers, streams = (import_module(f"tests.support.{name}") for name in ("mock_vlm", "processes", "streams"))

WARM_UP_SHARE = 1 / 3
RECOVERY_TARGET_S = 30


@dataclass
class Platform:
    server: psutil.Popen
    url: str
    key: dict[str, str]
    rtsp_url: str
    asked_at: list[float]  # When the stand-in VLM, which answers at once, got each request.


@contextmanager
def platform(cameras: int) -> Iterator[Platform]:
    asked_at: list[float] = []

    def reply(request: object) -> Any:
        asked_at.append(time.time())
        return vlm.answer()

    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), servers.free_port()
        from vibes_site.paths import models_dir

        models_dir().mkdir(parents=True, exist_ok=True)
        (folder / "models").symlink_to(models_dir())
        os.environ.update(
            VIBES_DATA_DIR=str(folder),
            VIBES_VLM_URL=stack.enter_context(vlm.mock_vlm(reply)).url,
            VIBES_CAMERAS_PER_WORKER=str(cameras),
            DJANGO_SETTINGS_MODULE="vibes_site.settings",
        )
        server = psutil.Popen([sys.executable, "-m", "vibes_site", "serve", "--port", port], stdout=subprocess.DEVNULL)
        stack.callback(server.wait)
        stack.callback(server.terminate)
        django.setup()
        from accounts import keys
        from jobs.selectors import workers

        servers.wait_for(servers.listening(port))
        servers.wait_for(lambda: httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=300, trust_env=False).is_success)
        servers.wait_for(lambda: workers().count() == 3)
        key = {"Authorization": f"Bearer {keys.issue(name='benchmark', role='administrator')[1]}"}
        yield Platform(server, f"127.0.0.1:{port}", key, stack.enter_context(streams.mediamtx(folder)).url, asked_at)


def latency(clip: Path, runs: int) -> None:
    """Each run is a new camera, to which the clip is published once."""
    with platform(1) as site:
        from cameras import services
        from events.models import Finding
        from events.records import from_json
        from inference.evidence import event_window

        arrivals: dict[int, float] = {}
        delays_s: dict[str, list[float]] = defaultdict(list)
        with connect(f"ws://{site.url}/ws/events/", additional_headers=site.key, proxy=None) as socket:

            def listen() -> None:
                for message in map(json.loads, socket):
                    if message.get("kind") == "opened":
                        arrivals[message["event"]["id"]] = time.time()

            threading.Thread(target=listen, daemon=True).start()
            for run in range(runs):
                url = f"{site.rtsp_url}/{run}"
                camera = services.add_camera(name=url, url=streams.with_login(url))
                servers.wait_for(camera.outages.filter(state="offline").exists)
                sent = _publish(clip, url)
                print(f"Run {run + 1}: {camera.events.count()} events. {_coverage(camera, sent)}")
                services.change_camera(camera, enabled=False)
                for finding in Finding.objects.filter(event__camera=camera).select_related("event").order_by("id"):
                    if not finding.footage or finding.footage_start_s is None:
                        continue
                    # The stored packets tell which of those that we sent was second 0 of the event.
                    offset_s = _position_s(Path(finding.footage.path), sent) - finding.footage_start_s
                    print(f"Run {run + 1}: {finding.category} at {finding.alert_s + offset_s:.1f} s of the clip")
                    if (arrived_at := arrivals.pop(finding.event_id, None)) is not None:
                        delays_s["alert"].append(arrived_at - _sent_at(sent, finding.alert_s + offset_s))
                    last_at = _sent_at(sent, event_window(from_json(finding.framed))[1] + offset_s)
                    if later := [at for at in site.asked_at if at >= last_at]:
                        site.asked_at.remove(later[0])
                        delays_s["explanation"].append(later[0] - last_at)
        print(f"Deciding frame sent to websocket message: {_spread(delays_s['alert'])}")
        print(f"Last keyframe sent to VLM request: {_spread(delays_s['explanation'])}")


Sent = list[tuple[float, float, bytes]]  # Each packet's time in the clip, when it left, and its last bytes.


def _publish(clip: Path, url: str) -> Sent:
    sent: Sent = []
    with av.open(str(clip)) as source, av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as target:
        video = source.streams.video[0]
        stream, started_at = target.add_stream_from_template(video), time.time()
        for packet in source.demux(video):
            if packet.dts is not None and packet.pts is not None:
                time.sleep(max(0, started_at + float(packet.dts * packet.time_base) - time.time()))
                sent.append((float(packet.pts * packet.time_base), time.time(), bytes(packet)[-32:]))
                packet.stream = stream
                target.mux(packet)
    return sent


def _coverage(camera: Any, sent: Sent) -> str:
    """A watcher that joins late or skips frames may miss a faint incident, and this shows that it did either."""
    from cameras.models import Health

    joined_at = camera.outages.filter(state="offline").earliest("id").ended_at
    if joined_at is None:
        return "The watcher never saw the stream."
    rate_hz = Health.objects.get(pk=camera.pk).rate_hz
    return f"Watched from {joined_at.timestamp() - sent[0][1]:.1f} s on, lately at {rate_hz:g} frames a second."


def _position_s(footage: Path, sent: Sent) -> float:
    with av.open(str(footage)) as container:
        ending = bytes(next(container.demux()))[-32:]
    return next(time_s for time_s, _, tail in sent if tail == ending)


def _sent_at(sent: Sent, time_s: float) -> float:
    return min(sent, key=lambda packet: abs(packet[0] - time_s))[1]


def faults(outage_s: float) -> None:
    """The tests' scenarios, one after the other. Exits with 1 if any recovery misses the target."""
    from vibes_site.paths import data_dir, models_dir

    scenarios = import_module("tests.support.faults")
    models_dir().mkdir(parents=True, exist_ok=True)
    os.environ["VIBES_DATA_DIR"] = str(data_dir())
    for name in ("DATABASE_URL", "REDIS_URL", "VIBES_S3_BUCKET"):
        os.environ.pop(name, None)
    recoveries_s: dict[str, float] = {}
    for scenario in (scenarios.embedded, partial(scenarios.cluster, outage_s=outage_s)):
        # The processes' logs go to standard error.
        with redirect_stdout(sys.stderr), ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            clip, url = scenarios.write_stop(folder / "stop.mp4"), stack.enter_context(streams.mediamtx(folder)).url
            camera = stack.enter_context(streams.publisher(clip, f"{url}/road", "-stream_loop", "-1"))
            recoveries_s |= scenario(stack, camera, folder, {})
    print("Seconds from the fault's end until the road is seen again, or for Redis and the VLM, until work goes on:")
    for fault, took_s in recoveries_s.items():
        print(f"  {fault:32}{took_s:6.1f}")
    sys.exit(max(recoveries_s.values()) > RECOVERY_TARGET_S)


def load(clip: Path, cameras: int, minutes: float) -> None:
    with platform(cameras) as site, ExitStack() as stack:
        from django.test import Client

        from accounts.models import User
        from cameras import selectors, services
        from events.models import Event

        # One publisher for all, so that the stand-in cameras take little of the processor.
        stack.enter_context(streams.publisher(clip, f"{site.rtsp_url}/road", "-stream_loop", "-1"))
        for number in range(cameras):
            services.add_camera(name=f"Camera {number}", url=streams.with_login(f"{site.rtsp_url}/road"))
        browser = Client()
        browser.force_login(User.objects.create_user("benchmark"))
        cookies = {name: morsel.value for name, morsel in browser.cookies.items()}
        console = stack.enter_context(httpx.Client(cookies=cookies, trust_env=False, timeout=60, follow_redirects=True))
        servers.wait_for(lambda: all(selectors.health_of(camera).rate_hz for camera in selectors.cameras()))
        samples: dict[str, list[float]] = defaultdict(list)
        sizes_mb: dict[str, list[float]] = defaultdict(list)
        started_s = time.monotonic()
        while (elapsed_s := time.monotonic() - started_s) < 60 * minutes:
            page_s = console.get(f"http://{site.url}/").raise_for_status().elapsed.total_seconds()
            if elapsed_s > 60 * minutes * WARM_UP_SHARE:
                states = [selectors.health_of(camera) for camera in selectors.cameras()]
                samples["page"].append(page_s)
                samples["rate"] += [state.rate_hz for state in states]
                samples["behind"] += [state.overloaded or state.fault for state in states]
                for child in site.server.children():
                    sizes_mb[child.cmdline()[-1]].append(memory_mb([child]))
                sizes_mb["web"].append(memory_mb([site.server]))
                samples["all"].append(memory_mb([site.server, *site.server.children(recursive=True)]))
                samples["cpu"].append(psutil.cpu_percent())
            time.sleep(1)
        rates = samples["rate"]
        print(f"{cameras} cameras for {minutes:g} minutes, of which the first third is warm-up")
        print(f"Frames a second: median {np.median(rates):.1f}, 5th percentile {np.percentile(rates, 5):.1f}")
        print(f"Events: {dict(Counter(Event.objects.values_list('category', flat=True)))}")
        print(f"Overloaded or blind: {np.mean(samples['behind']):.1%} of the time")
        print(f"The machine's processor: {np.mean(samples['cpu'][1:]):.0f}% busy")
        print(f"The console's first page: {_spread(samples['page'])}")
        for role, sizes in sizes_mb.items():
            print(f"Memory of the {role} process: {_growth(sizes)}")
        print(f"Memory of all processes, with decoders: {_growth(samples['all'])}")


def replay(files: Sequence[Path], hours: float, fps: float, size_px: tuple[int, int]) -> None:
    """The files, round and round, as one camera on one clock."""
    settings, scene = Settings(), Scene()
    scene.begin(size_px)
    tracker, judge = DetectionTracker(settings), Judge(scene, settings, size_px)
    origin_s, sizes_mb = 0.0, []
    for path in cycle(files):
        frames = read_detections(path, fps, size_px)
        for time_s, found in frames:
            if sightings := tracker.see(origin_s + time_s, found):
                judge.step(sightings)
        origin_s += frames.duration_s + 5
        if origin_s > 3600 * hours * WARM_UP_SHARE:
            sizes_mb.append(memory_mb([psutil.Process()]))
        if origin_s > 3600 * hours:
            break
    print(f"Memory over {origin_s / 3600:.1f} hours, of which the first third is warm-up: {_growth(sizes_mb)}")


def _growth(sizes_mb: Sequence[float]) -> str:
    tenth = max(1, len(sizes_mb) // 10)
    first, last = np.median(sizes_mb[:tenth]), np.median(sizes_mb[-tenth:])
    return f"{first:.0f} MB to {last:.0f} MB ({last / first - 1:+.1%})"


def _spread(times_s: Sequence[float]) -> str:
    if not times_s:
        return "no sample"
    median, high, most = np.percentile(times_s, [50, 95, 100]) * 1000
    return f"median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {most:.0f} ms, of {len(times_s)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    one = commands.add_parser("latency", help="from RTSP to the websocket, and to the VLM's door")
    one.add_argument("clip", type=Path, help="H.264, with an incident")
    one.add_argument("--runs", type=int, default=20)
    one.set_defaults(run=latency)
    broken = commands.add_parser("faults", help="the time to recover from each fault, embedded and in a cluster")
    broken.add_argument("--outage", dest="outage_s", type=float, default=60, help="seconds (default: %(default)s)")
    broken.set_defaults(run=faults)
    many = commands.add_parser("load", help="frame rates, console response and memory with many cameras")
    many.add_argument("clip", type=Path)
    many.add_argument("--cameras", type=int, default=8)
    many.add_argument("--minutes", type=float, default=45)
    many.set_defaults(run=load)
    long = commands.add_parser("replay", help="the engine's memory over replayed detections")
    long.add_argument("files", type=Path, nargs="+")
    long.add_argument("--hours", type=float, default=24)
    long.add_argument("--fps", type=float, default=10)
    long.add_argument("--frame-size", dest="size_px", type=int, nargs=2, default=(640, 540), metavar=("W", "H"))
    long.set_defaults(run=replay)
    options = vars(parser.parse_args())
    if "size_px" in options:
        options["size_px"] = tuple(options["size_px"])
    options.pop("run")(**options)


if __name__ == "__main__":
    main()
