"""Running each measurement in a process of its own."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Finished(NamedTuple):
    output: str
    peak_mb: float


def run_python(*arguments: str | Path, **variables: str) -> Finished:
    """Ends the benchmark if the process fails. No VLM is connected, whatever the environment says."""
    command = [sys.executable, *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("VIBES_VLM_")}
    with subprocess.Popen(command, env=environment | variables, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {shlex.join(command)[:300]}")
    return Finished(output, usage.ru_maxrss * _MAXRSS_BYTES / 1e6)


def analyze(*arguments: str | Path, detector: str | Path) -> Finished:
    return run_python("-m", "vibes_site", "analyze", "--jsonl", *arguments, VIBES_DETECTOR=str(detector))


def detector_in(data: Path) -> Path:
    return data / "models" / "yolo11n.pt"
