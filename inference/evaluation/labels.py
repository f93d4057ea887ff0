"""The label file: which clips to analyse, and what happens in each."""

import math
import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from inference.evaluation.spreadsheet import Row, read_rows
from inference.records import Category, Event
from inference.tables import keyword, plain_figures

NORMAL, IGNORE = "none", "ignore"
EARLY_S, LATE_S = 1.0, 3.0
EARLY_FOR_STOP_S = 5.0  # A vehicle is visibly stopping before it stands.
_TIMES, _PLACE = ("start_s", "end_s"), ("x", "y", "radius_px")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:[.,]\d+)?)", re.ASCII)


@dataclass(frozen=True, slots=True)
class Label:
    """With no `category`, a stretch that is not scored. `place` is a circle: x, y and radius in pixels."""

    category: Category | None
    start_s: float
    end_s: float
    place: tuple[float, ...] | None = None
    details: str = field(default="", compare=False)

    @property
    def span_s(self) -> tuple[float, float]:
        """When an alert may be about this."""
        if self.category is None:
            return self.start_s, self.end_s
        early_s = EARLY_FOR_STOP_S if self.category is Category.STOPPED_VEHICLE else EARLY_S
        return self.start_s - early_s, self.end_s + LATE_S

    def covers(self, event: Event) -> bool:
        """Whether the alert is at this time and place, under any category."""
        first_s, last_s = self.span_s
        left, top, width, height = event.box
        near = not self.place or math.dist((left + width / 2, top + height / 2), self.place[:2]) <= self.place[2]
        return near and first_s <= event.alert_s <= last_s


@dataclass(frozen=True, slots=True)
class Clip:
    """`name` is the file as the labels give it. Clips of one `camera` share a learned scene."""

    name: str
    path: Path
    camera: str = ""
    labels: tuple[Label, ...] = ()

    @property
    def incidents(self) -> list[Label]:
        return [label for label in self.labels if label.category]


def read_labels(path: Path) -> list[Clip]:
    """Clips in the order of their first rows. Raises `InputError`."""
    rows_by_file: dict[Path, list[Row]] = {}
    for row in read_rows(path, ("file", "category", *_TIMES), (*_PLACE, "camera", "details"), (*_TIMES, *_PLACE)):
        rows_by_file.setdefault(_file(row, path), []).append(row)
    return [_clip(file, rows) for file, rows in rows_by_file.items()]


def _file(row: Row, labels: Path) -> Path:
    if not row["file"]:
        raise row.wrong("file", "Name the clip in every row.")
    # A file that came from a Mac spells its accents as two characters.
    for form in ("NFC", "NFD"):
        file = labels.parent / unicodedata.normalize(form, row["file"].replace("\\", "/"))
        if os.path.isfile(file):  # noqa: PTH113 - `Path.is_file` raises on a name that is too long.
            return file.resolve()
    raise row.wrong("file", f"There is no such file. A relative name starts from the folder of {labels.name}.")


def _clip(path: Path, rows: list[Row]) -> Clip:
    camera, labels, called_normal = "", list[Label](), False
    for row in rows:
        camera = camera or row["camera"].casefold()
        if row["camera"].casefold() not in ("", camera):
            raise row.wrong("camera", f"An earlier row gives this file the camera {camera!r}.")
        if keyword(row["category"]) == NORMAL:
            if row["start_s"] or row["end_s"]:
                raise row.error(f"`{NORMAL}` stands for the whole file, so leave start_s and end_s empty.")
            called_normal = True
        elif (label := _label(row)) in labels:
            raise row.error("this repeats an earlier row. Give two incidents at the same time each its own place.")
        else:
            labels.append(label)
        if called_normal and any(label.category for label in labels):
            raise row.error(f"{row['file']} is labelled both `{NORMAL}` and with an incident.")
    return Clip(rows[0]["file"], path, camera, tuple(labels))


def _label(row: Row) -> Label:
    category = keyword(row["category"])
    if category not in (*Category, IGNORE):
        raise row.wrong("category", f"It must be one of {', '.join((*Category, NORMAL, IGNORE))}.")
    start_s, end_s = _seconds(row, "start_s"), _seconds(row, "end_s")
    if end_s < start_s:
        raise row.wrong("end_s", f"That is before start_s, {row['start_s']}.")
    place = None
    if given := [column for column in _PLACE if row[column]]:
        if len(given) < len(_PLACE):
            raise row.error("a place needs all of x, y and radius_px.")
        place = tuple(row.number(column, "px") for column in _PLACE)
        if place[2] < 1:
            raise row.wrong("radius_px", "Give the place in pixels, with a radius of 1 or more.")
    details = " ".join(row["details"].split())
    return Label(None if category == IGNORE else Category(category), start_s, end_s, place, details)


def _seconds(row: Row, column: str) -> float:
    clock = _CLOCK.fullmatch(plain_figures(row[column]))
    # A workbook keeps a typed 2:10 as ten past two.
    if not clock or not isinstance(row.cells[column], str):
        return row.number(column, "s")
    if int(clock[1] or 0) >= 24 and clock[3] == "00":
        raise row.wrong(column, f"A spreadsheet makes that of a typed {clock[1]}:{clock[2]}. Write it in seconds.")
    return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
