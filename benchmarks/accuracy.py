"""Runs `vibes analyze` over labelled footage and detections, and has the data's own scorer judge the events."""

import json
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import analyze, detector_in, run_python
from inference.mot import read_detections

PARTS = ("footage", "detections")
VIDEO_SUFFIXES = (".mp4", ".avi", ".m4v")


def runs_over(folder: Path, fps: str, frame_size: str) -> list[list[str | Path]]:
    """Each clip starts cold. A camera's detections, in a folder of their own, share a scene in the order of name."""
    if folder.name == "footage":
        return [[path for path in sorted(folder.iterdir()) if path.suffix in VIDEO_SUFFIXES]]
    options = ["--same-camera", "--fps", fps, "--frame-size", frame_size]
    return [[*options, *sorted(camera.glob("*.txt*"))] for camera in sorted(folder.iterdir()) if camera.is_dir()]


def fitted_labels(path: Path, folder: Path, fps: float, size_px: tuple[int, int]) -> Path:
    """The scorer refuses output that covers under 90% of a file's labelled span, even where the file itself ends
    sooner. For such a file, the span is cut to its last frame; its labels stay."""
    clips = json.loads(path.read_text())
    files = {file.name: file for file in path.parent.glob("*/*.txt*")}
    for clip in clips:
        duration_s = read_detections(files[clip["file"]], fps, size_px).duration_s
        if duration_s < 0.9 * clip["scored_s"][1]:
            print(f"{clip['file']} ends at {duration_s} s, but is labelled to {clip['scored_s'][1]} s")
            clip["scored_s"][1] = duration_s
    (fitted := folder / "labels.json").write_text(json.dumps(clips))
    return fitted


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with score.py, data/footage and data/detections")
    parser.add_argument("--only", choices=PARTS, help="one part of the data")
    parser.add_argument("--method", choices=("default", "paper"), default="default")
    parser.add_argument("--detector", help="as VIBES_DETECTOR (the data's models/yolo11n.pt)")
    parser.add_argument("--fps", default="10", help="of the detections (%(default)s)")
    parser.add_argument("--frame-size", default="640x540", help="of the detections (%(default)s)")
    parser.add_argument("--list", action="store_true", help="also list each miss and each false alert")
    parser.add_argument("--out", type=Path, help="keep the events in this folder")
    options = parser.parse_args(argv)
    scorer, detector = options.data / "score.py", options.detector or detector_in(options.data)
    labels = {part: options.data / "data" / part / "labels.json" for part in PARTS if options.only in (None, part)}
    for needed in (scorer, *labels.values()):
        if not needed.is_file():
            parser.error(f"{needed} is missing")

    with TemporaryDirectory() as scratch:
        out = options.out or Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        for part, path in labels.items():
            events = out / f"{part}-{options.method}.jsonl"
            runs = runs_over(path.parent, options.fps, options.frame_size)
            events.write_text("".join(analyze("--method", options.method, *r, detector=detector).output for r in runs))
            width, height = map(int, options.frame_size.split("x"))
            fitted = path if part == "footage" else fitted_labels(path, out, float(options.fps), (width, height))
            scored = run_python(scorer, fitted, events, *(["--list"] if options.list else []))
            print(f"{part}, method {options.method}\n{scored.output}", flush=True)


if __name__ == "__main__":
    main()
