"""Running each measurement in a process of its own."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_S = 0.25


class Finished(NamedTuple):
    output: str
    peak_mb: float


def run_python(*arguments: str | Path, **variables: str) -> Finished:
    """Ends the benchmark if the process fails. No VLM is connected, whatever the environment says."""
    command = [sys.executable, *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("VIBES_VLM_")}
    process, peak_mb = psutil.Popen(command, env=environment | variables, stdout=subprocess.PIPE, text=True), 0.0
    while True:
        with suppress(psutil.NoSuchProcess):
            peak_mb = max(peak_mb, memory_mb([process, *process.children(recursive=True)]))
        with suppress(subprocess.TimeoutExpired):
            output = process.communicate(timeout=_SAMPLE_S)[0]
            break
    if process.returncode:
        sys.exit(f"This failed: {shlex.join(command)[:300]}")
    return Finished(output, peak_mb)


def memory_mb(processes: Iterable[psutil.Process]) -> float:
    return sum(process.memory_info().rss for process in processes) / 1e6


def analyze(*arguments: str | Path, detector: str | Path) -> Finished:
    return run_python("-m", "vibes_site", "analyze", "--jsonl", *arguments, VIBES_DETECTOR=str(detector))


def detector_in(data: Path) -> Path:
    return data / "models" / "yolo11n.pt"
