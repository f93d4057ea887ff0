"""Remakes one clip as cameras and recorders deliver video, and checks that each variant gives the clip's incidents."""

import json
import math
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from benchmarks.clips import ffmpeg
from benchmarks.processes import analyze
from inference.video import Video

WITHIN_S = 1.0
CLEAN = "clean.mp4"
H264 = "-c:v libx264 -preset ultrafast -crf 18 -bf 2 -g 50"
H265 = "-c:v libx265 -preset ultrafast -crf 18 -x265-params log-level=none"
SOUND = "-f lavfi -i anullsrc=r=8000:cl=mono -shortest"
COVER = f"-f lavfi -i color=s=2000x2000:d=1:r=1 -map 1 -map 0:v {H264} -c:v:0 mjpeg -bf:v:0 0"
# A mean of the neighbouring pictures, since a real camera at a higher rate does not repeat them.
FASTER = "-vf framerate={}:scene=100"
# ffmpeg's options after the input. Several are the halves of one recording, and their files are joined.
VARIANTS: dict[str, str | tuple[str, str]] = {
    CLEAN: H264,
    **{f"h264.{suffix}": H264 for suffix in ("mov", "mkv", "avi", "ts", "flv", "asf")},
    "mpeg2.mpg": "-r 30 -c:v mpeg2video -q:v 2 -bf 2",
    "h265.mp4": H265,
    "mpeg4.avi": "-c:v mpeg4 -q:v 2 -bf 2",
    "mjpeg.avi": "-c:v mjpeg -q:v 3",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 20 -b:v 0",
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 20",
    "raw.h264": H264,
    "raw.h265": f"{H265} -f hevc",
    "recorder-h264.mp4": f"{H264} -f vob",
    "recorder-h265.mp4": f"{H265} -f vob",
    "wrong-extension.avi": f"{H264} -f mp4",
    "UPPER-CASE.MP4": H264,
    "川 高速 K12+300.mp4": H264,
    "variable-rate.mkv": f"-vf \"select='lt(mod(t,4),2)+mod(n,3)'\" -fps_mode vfr {H264}",
    "late-start.ts": f"{H264} -output_ts_offset 50000",
    "late-start.mkv": f"{H264} -output_ts_offset 50000",
    "clock-wraps.ts": f"{H264} -output_ts_offset 95440",
    "clock-resets.ts": (f"{H264} -output_ts_offset 500", H264),
    "clock-leaps.ts": (H264, f"{H264} -output_ts_offset 3600"),
    "clock-leaps.mkv": f"-vf \"setpts='PTS+gte(T,{{half_s}})*3600/TB'\" -fps_mode passthrough {H264}",
    "interlaced.ts": f"{FASTER.format(50)},interlace=lowpass=off -flags +ildct+ilme {H264}",
    "wide-pixels.mp4": f"-vf scale=2*trunc(iw*3/8):ih {H264}",
    "rotated.mp4": f"-vf transpose=clock {H264} -bsf:v h264_metadata=display_orientation=insert:rotate=90",
    "grey.mkv": f"-pix_fmt gray {H264}",
    "10-bit.mp4": f"-pix_fmt yuv420p10le {H264}",
    "odd-size.mkv": f"-vf format=yuv444p,crop=iw-1:ih-1:0:0 {H264}",
    "size-change.ts": (H264, f"-vf scale=2*trunc(iw*3/4):-2 {H264} -output_ts_offset {{half_s}}"),
    "5-fps.mp4": f"-vf fps=5 {H264}",
    **{f"{fps}-fps.mp4": f"{FASTER.format(fps)} {H264}" for fps in (15, 25, 60)},
    "sound-first.mkv": f"{SOUND} -map 1 -map 0:v -c:a pcm_alaw {H264}",
    "cover-art.mp4": f"{COVER} -disposition:v:0 attached_pic",
    "cover-first.mkv": COVER,
}
# Matroska's clock is kept, as a player keeps it, so what follows its leap is that much later.
KEPT_LEAP_S = {"clock-leaps.mkv": 3600}

Line = dict[str, Any]


def make(clip: Path, seconds: float, path: Path) -> None:
    recipe = VARIANTS[path.name]
    parts = (recipe,) if isinstance(recipe, str) else recipe
    scratch, content, part_s = path.with_stem("unfinished"), b"", seconds / len(parts)
    for number, options in enumerate(parts):
        source = ["-ss", str(number * part_s), "-t", str(part_s), "-i", str(clip)]
        output = [*shlex.split(options.format(half_s=seconds / 2)), str(scratch)]
        ffmpeg(*source, *output)
        content += scratch.read_bytes()
    scratch.write_bytes(content)
    scratch.rename(path)


def centre_px(event: Line) -> tuple[float, float]:
    left, top, width, height = event["box"]
    return left + width / 2, top + height / 2


def alike(event: Line, clean: Line, leap_s: float) -> bool:
    """The same category, about as soon, and no further from the clean box's centre than that box is large."""
    return (
        event["category"] == clean["category"]
        and any(abs(event["alert_s"] - shift_s - clean["alert_s"]) <= WITHIN_S for shift_s in (0, leap_s))
        and math.dist(centre_px(event), centre_px(clean)) <= max(clean["box"][2:])
    )


def main(argv: list[str] | None = None) -> int:
    parser = ArgumentParser(prog="python -m benchmarks.formats", description=__doc__)
    parser.add_argument("clip", type=Path, help="a video of an incident, with even sides")
    parser.add_argument("--detector", required=True, help="as VIBES_DETECTOR")
    parser.add_argument("--cache", type=Path, required=True, help="a folder in which the variants are kept")
    parser.add_argument("--seconds", type=float, default=40, help="how much of the clip to use (%(default)s)")
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=VARIANTS, metavar="NAME", help="some variants")
    options = parser.parse_args(argv)

    seconds = round(min(options.seconds, Video(options.clip).duration_s or math.inf), 1)
    folder = options.cache / f"{options.clip.stem}-{seconds:g}s"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / name for name in dict.fromkeys([CLEAN, *options.only])]
    for path in paths:
        if not path.exists():
            make(options.clip, seconds, path)
    lines = [json.loads(line) for line in analyze(*paths, detector=options.detector).output.splitlines()]
    results = [[line for line in lines if line["source"] == str(path)] for path in paths]
    *expected, _ = results[0]
    if not expected:
        sys.exit("The clean clip gives no incident, so there is nothing to compare.")

    same = 0
    for path, (*events, closing) in zip(paths, results, strict=True):
        leap_s = KEPT_LEAP_S.get(path.name, 0)
        agrees = len(events) == len(expected) and all(any(alike(e, c, leap_s) for e in events) for c in expected)
        same += agrees
        found = "; ".join(
            "{} at {:.1f} s, ({:.0f}, {:.0f})".format(event["category"], event["alert_s"], *centre_px(event))
            for event in events
        )
        verdict = "same" if agrees else "DIFFERS"
        print(f"{verdict:8}{path.name:22}{closing['analysed_s']:7.1f} s  {found or 'nothing'}", *closing["problems"])
    print(f"{same - 1} of {len(paths) - 1} variants give the clean clip's incidents.")
    return int(same < len(paths))


if __name__ == "__main__":
    sys.exit(main())
