"""Ready-made detections in MOTChallenge's text format."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from inference.detections import Bools, Detections, Floats, Ints, Kind
from inference.errors import InputError
from inference.tables import HEADER_WITHIN, keyword

MAX_TEXT_BYTES = 256 * 2**20
MAX_FRAMES = 10_000_000
_FORMAT = "frame,id,left,top,width,height,confidence,class"
_BOX_COLUMNS, _COLUMNS = 6, 8
_HEADER = re.compile(
    r"frame\w*,\w*id,(bb_)?(left|x),(bb_)?(top|y),(bb_)?(width|w),(bb_)?(height|h)"
    r"(,(conf|confidence|score)(,(class\w*|cls|x)(,.*)?)?)?"
)
_NUMBER_FIRST = re.compile(r'\s*"?\s*[+-]?\.?\d[\d.e+]*"?\s*[,;\t ]\s*"?[+-]?\d', re.IGNORECASE)
_CORNER_PLACES = 10  # Boxes in this many places are not by accident all larger than their way from the corner.


@dataclass(frozen=True, slots=True)
class DetectionFile:
    """Iterates as `(time_s, Detections)` for every frame. Frame `i` has rows `starts[i]` to `starts[i + 1]`."""

    detections: Detections
    starts: Ints
    fps: float

    @property
    def duration_s(self) -> float:
        return (len(self.starts) - 1) / self.fps

    def __iter__(self) -> Iterator[tuple[float, Detections]]:
        nothing = Detections.empty()
        for index, (start, end) in enumerate(pairwise(self.starts.tolist())):
            yield index / self.fps, self.detections[start:end] if end > start else nothing


def read_detections(path: Path, fps: float, size_px: tuple[int, int]) -> DetectionFile:
    """Reads a `.txt` or `.txt.gz` file of road users, with boxes clipped to the picture. Raises `InputError`."""
    if not 0 < fps < np.inf:
        raise InputError(f"{path.name}: the frame rate must be above zero, not {fps}.")
    lines = _read_lines(path)
    _drop_heading(lines, path.name)
    rows = _parse(lines, path.name)
    blank = (rows[:, 2:_BOX_COLUMNS] == -1).all(axis=1)
    _validate(rows, blank, size_px, lines, path.name)

    frame_count = int(rows[:, 0].max())
    rows = rows[~blank & np.isin(rows[:, 7], list(Kind))]
    if not len(rows) and not blank.all():
        raise InputError(f"{path.name}: no box has a road user's class. Use COCO's numbers (2 is a car), or -1.")
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    boxes = np.clip(np.hstack((rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6])), 0, size_px * 2)
    visible = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    scores = np.where(rows[:, 6] == -1, 1.0, rows[:, 6])
    detections = Detections(boxes, scores, rows[:, 7].astype(np.int64))[visible]
    return DetectionFile(detections, np.searchsorted(rows[visible, 0], np.arange(1, frame_count + 2)), fps)


def _read_lines(path: Path) -> list[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_BYTES + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name}: this is not UTF-8 text.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path.name}: the file is cut short, damaged or not gzip.") from error
    except OSError as error:
        raise InputError(f"{path.name}: cannot be opened: {error.strerror}.") from error
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"{path.name}: over {MAX_TEXT_BYTES // 2**20} MiB of text. Split the file.")
    # A spreadsheet pads short and empty rows with its delimiter.
    return [line.rstrip(",; \t") for line in text.split("\n")]


def _drop_heading(lines: list[str], name: str) -> None:
    """Blanks a title and a header. One that names other columns is refused, since they would be misread."""
    first = next((index for index, line in enumerate(lines[:HEADER_WITHIN]) if _NUMBER_FIRST.match(line)), 0)
    for index, line in enumerate(lines[:first]):
        cells = re.split("[,;\t]", line)
        if len(cells) < _BOX_COLUMNS and re.match(r"(?i)\W*frame", line):
            cells = line.lstrip("# ").split()
        if len(cells) >= _BOX_COLUMNS and not _HEADER.fullmatch(",".join(map(keyword, cells))):
            raise _line_error(lines, 0, name, f"the columns must be {_FORMAT}, in that order")
        lines[index] = ""


def _parse(lines: list[str], name: str) -> Floats:
    """(n, 8), a row for each line that is not blank. The first line shows the delimiter."""
    content = list(filter(None, lines))
    if not content:
        raise InputError(f"{name}: the file is empty.")
    spaced = len(content[0].split()) >= _BOX_COLUMNS and not re.search(r",\s|\s,", content[0])
    delimiter = ";" if ";" in content[0] else "\t" if spaced and "\t" in content[0] else None if spaced else ","
    if delimiter != ",":
        content = [line.replace(",", ".") for line in content]
    # The longest line decides, so that a short first one does not hide the scores and classes of the rest.
    longest = max(line.count(delimiter) + 1 if delimiter else len(line.split()) for line in content)
    columns = min(max(longest, _BOX_COLUMNS), _COLUMNS)

    def load(part: list[str]) -> Floats | None:
        try:
            return np.loadtxt(part, delimiter=delimiter, usecols=range(columns), ndmin=2, comments=None, quotechar='"')
        except ValueError:
            return None

    rows = load(content)
    if rows is None:
        # Bisection finds the line without relying on the wording of NumPy's error.
        good, bad = 0, len(content)
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (good, middle) if load(content[good:middle]) is None else (middle, bad)
        raise _line_error(lines, good, name, f"expected {columns} plain numbers or more ({_FORMAT})")
    return np.pad(rows, ((0, 0), (0, _COLUMNS - columns)), constant_values=-1)


def _validate(rows: Floats, blank: Bools, size_px: tuple[int, int], lines: list[str], name: str) -> None:
    frame, _, left, top, width, height, score, kind = rows.T
    if not blank.all() and (rows[~blank, 2:_BOX_COLUMNS] <= 1).all():
        raise InputError(f"{name}: no box is over one pixel in size. Give pixels, not fractions of the picture.")
    if ((width > left) & (height > top))[~blank].all() and len(np.unique(left)) > _CORNER_PLACES:
        raise InputError(f"{name}: columns 5 and 6 look like the right and bottom edges. Give width and height.")
    # A tracker's boxes may drift a little way out of the picture; one far outside means a wrong size.
    outside = (left > 1.1 * size_px[0]) | (top > 1.1 * size_px[1])
    with np.errstate(invalid="ignore"):
        faults = {
            "every value must be a finite number": ~np.isfinite(rows).all(axis=1),
            f"frames are whole numbers from 1 to {MAX_FRAMES:,}": (frame < 1) | (frame > MAX_FRAMES) | (frame % 1 != 0),
            "a box cannot have a negative width or height": ~blank & ((width < 0) | (height < 0)),
            f"the box lies outside a {size_px[0]}x{size_px[1]} picture; check the frame size": outside,
            "the confidence must be from 0 to 1, or -1 for none": (score != -1) & ((score < 0) | (score > 1)),
            "the class must be a COCO class number, or -1 for none": (kind % 1 != 0) | (kind < -1),
        }
    for cause, faulty in faults.items():
        if faulty.any():
            raise _line_error(lines, int(faulty.argmax()), name, cause)


def _line_error(lines: list[str], row: int, name: str, cause: str) -> InputError:
    number = [number for number, line in enumerate(lines, 1) if line][row]
    return InputError(f"{name}, line {number}: {cause}. It reads {lines[number - 1][:80]!r}.")
