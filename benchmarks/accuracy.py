"""Runs `vibes analyze` over labelled footage and detections, and has the data's own scorer judge the events."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import analyze, detector_in, run_python

PARTS = ("footage", "detections")
VIDEO_SUFFIXES = (".mp4", ".avi", ".m4v")


def runs_over(folder: Path, fps: str, frame_size: str) -> list[list[str | Path]]:
    """Each clip starts cold. A camera's detections, in a folder of their own, share a scene in the order of name."""
    if folder.name == "footage":
        return [[path for path in sorted(folder.iterdir()) if path.suffix in VIDEO_SUFFIXES]]
    options = ["--same-camera", "--fps", fps, "--frame-size", frame_size]
    return [[*options, *sorted(camera.glob("*.txt*"))] for camera in sorted(folder.iterdir()) if camera.is_dir()]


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
            scored = run_python(scorer, path, events, *(["--list"] if options.list else []))
            print(f"{part}, method {options.method}\n{scored.output}", flush=True)


if __name__ == "__main__":
    main()
