"""The script in the docs, against a real server."""

import os
import subprocess
import sys
from pathlib import Path

from inference.synthetic import Road, Stop
from tests.conftest import SHARED
from tests.support.processes import PATIENCE_S, serve, vibes

SCRIPT = Path(__file__).parents[2] / "docs" / "integrate.py"
YOLO = SHARED / "models" / "yolo11n.pt"


def test_the_documented_script_gets_from_a_key_to_a_confirmed_event(tmp_path):
    video = tmp_path / "stop.mp4"
    Road(duration_s=30, size_px=(640, 360), incidents=[Stop(at_s=15, distance_m=60)]).write_video(video)
    with serve(folder=tmp_path, **{"VIBES_DETECTOR": YOLO} if YOLO.exists() else {}) as server:
        command = [sys.executable, SCRIPT, server.url, video]
        with vibes("key", "Example", "--role", "administrator", folder=tmp_path) as maker:
            environment = os.environ | {"VIBES_KEY": maker.printed(r"(vibes_\S{43})\n"), "NO_PROXY": "127.0.0.1"}
        run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE_S)
    assert run.returncode == 0, run.stderr
    assert "is confirmed in the changes feed" in run.stdout
    assert (tmp_path / "storyboard.jpg").read_bytes().startswith(b"\xff\xd8")
