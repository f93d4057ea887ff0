"""The clips that the benchmarks time, made with ffmpeg from the evaluation footage."""

import subprocess
from pathlib import Path

_X264 = "-c:v libx264 -preset veryfast"
# Each is a file of the footage, and the options that it is encoded with, if any.
RECIPES = {
    "sparse": ("hwy_sichuan_shoulder_stop_far.mp4", ""),
    "dense": ("normal_detrac_mvi_40191.mp4", f"-vf fps=10,scale=1920:1080 {_X264} -b:v 4M -g 20 -bf 0"),
    "30fps": ("normal_us_freeway_curve_720p.mp4", ""),
    "4k": ("normal_istanbul_jam_1080p.mp4", f"-vf fps=25,scale=3840:2160 {_X264} -b:v 16M -g 50 -bf 0"),
    "h265": ("int_ramp_side_impact_1080.mp4", "-c:v libx265 -preset ultrafast -b:v 3M -x265-params log-level=none"),
}


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments], check=True)


def standard_clip(name: str, data: Path, scratch: Path) -> Path:
    file, options = RECIPES[name]
    source, made = data / "data" / "footage" / file, scratch / f"{name}.mp4"
    if options and not made.exists():
        ffmpeg("-i", source, "-an", *options.split(), made)
    return made if options else source
