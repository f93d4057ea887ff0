"""Cameras in bulk: every row is checked, and either all are stored or none is."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts import audit
from accounts.access import Access
from accounts.models import Role, Scope
from cameras import administration, services, sheets
from cameras.models import Camera
from inference.errors import InputError
from inference.evaluation.spreadsheet import keyword

HEADINGS = {
    "name": "name camera camera_name",
    "road": "road route road_name road_number highway motorway",
    "kilometre_post": "kilometre_post kilometer_post kilometrepost kilometre kilometer km km_post kp chainage",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "time_zone": "time_zone timezone tz",
    "group": "group camera_group",
    "url": "url stream stream_url stream_address rtsp_url",
    "username": "username user user_name",
    "password": "password",
    "enabled": "enabled active",
}
COLUMNS = {heading: column for column, headings in HEADINGS.items() for heading in headings.split()}
NUMBERS = ("kilometre_post", "latitude", "longitude")
SHOWN = ("name", "road", *NUMBERS, "time_zone", "group", "url", "enabled")
TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "on"), True) | dict.fromkeys(("false", "no", "n", "0", "off"), False)

_NUMBER = re.compile(r"[+-]?(\d{1,6}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_CHAINAGE = re.compile(r"(?:km?\s*)?(\d{1,5})\s*\+\s*(\d{3})", re.IGNORECASE | re.ASCII)
_HEMISPHERES = {"latitude": "NS", "longitude": "EW"}


@dataclass
class Row:
    """`camera` is as it would be stored, less its credentials."""

    row: int
    action: str = "error"
    camera: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    stored: bool
    rows: list[Row]
    ignored_columns: list[str]


def import_cameras(access: Access, data: bytes, *, store: bool) -> Outcome:
    """A row whose name exists changes that camera, and its empty cells change nothing."""
    access.require(Role.ADMINISTRATOR, Scope.CAMERAS)
    try:
        sheet = sheets.read(data, COLUMNS, required="name")
    except InputError as error:
        raise ValidationError({"file": str(error)}) from None
    if not sheet.rows:
        raise ValidationError({"file": "There is no row under the header."})
    mark, known = _decimal_mark(sheet), {camera.name: camera for camera in access.limit(Camera.objects.all(), "group")}
    first_rows: dict[str, int] = {}
    existing = {camera.group for camera in known.values()}
    groups = {_plain(group): group for group in existing}
    rows, writes = [], []
    for number, cells in sheet.rows:
        row, fields = Row(number), {}
        rows.append(row)
        for column, cell in cells.items():
            try:
                fields[column] = _value(column, cell, mark)
            except ValueError as error:
                row.errors[column] = [str(error)]
        name = fields.get("name", "")
        if name and first_rows.setdefault(name.casefold(), number) != number:
            row.errors["name"] = [f"Row {first_rows[name.casefold()]} has this name too."]
        group = fields.get("group", "")
        # Groups decide who sees a camera, so `North` and `north` must not quietly become two.
        if group and group not in existing and (usual := groups.setdefault(_plain(group), group)) != group:
            row.errors["group"] = [f"{group!r} is nearly the group {usual!r}. Spell them alike."]
        if list(cells) == ["name"] and not row.errors:
            row.errors["row"] = ["The row has a name and nothing else. If it is a remark, remove it."]
        _check(access, row, known.get(name) or Camera(), fields)
        writes.append((known.get(name), fields))
    stored = store and not any(row.errors for row in rows)
    if stored:
        with transaction.atomic():
            for row, (camera, fields) in zip(rows, writes, strict=True):
                if row.action != "unchanged":
                    administration.save_camera(access, camera, **fields)
            audit.record(access, "camera.import", rows=len(rows))
    return Outcome(stored, rows, sheet.ignored_columns)


def _plain(text: str) -> str:
    return keyword(unicodedata.normalize("NFKC", text))


def _check(access: Access, row: Row, camera: Camera, fields: dict[str, Any]) -> None:
    before = [getattr(camera, name) for name in (*SHOWN, "credentials")]
    try:
        services.prepare_camera(camera, **fields)
        administration.check_group(access, camera.group)
    except ValidationError as error:
        # A coordinate that could not be read is not also missing.
        found = {"row" if name == "__all__" else name: texts for name, texts in error.message_dict.items()}
        row.errors = {name: texts for name, texts in found.items() if name != "row" or not row.errors} | row.errors
    row.camera = {name: getattr(camera, name) for name in SHOWN}
    if not row.errors:
        changed = before != [getattr(camera, name) for name in (*SHOWN, "credentials")]
        row.action = "add" if camera.pk is None else "change" if changed else "unchanged"


def _value(column: str, cell: Any, mark: str) -> Any:
    if not isinstance(cell, str | int | float):
        raise ValueError("The spreadsheet has turned this into a date or a time. Format the column as text.")
    if column in NUMBERS:
        return _number(column, cell, mark) if isinstance(cell, str) else float(cell)
    text = str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
    if column != "password":
        text = re.sub("[\u00a0\u202f\u3000]", " ", text)
    if re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise ValueError("The cell holds a line break, a tab or a hidden character. In CSV, look for an open quote.")
    if column == "enabled":
        if text.lower() not in TRUTHS:
            raise ValueError(f"{text[:40]!r} is neither yes nor no.")
        return TRUTHS[text.lower()]
    return _time_zones().get(text.lower().replace(" ", "_"), text) if column == "time_zone" else text


def _number(column: str, cell: str, mark: str) -> float:
    text, sign = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").removeprefix("'"), 1
    if column == "kilometre_post":
        if chainage := _CHAINAGE.fullmatch(text):
            return float(f"{chainage[1]}.{chainage[2]}")
        text = re.sub(r"(?i)^km\s*|\s*km$|(?<=\d) (?=\d{3}\b)", "", text)
        if (grouped := _THOUSANDS.fullmatch(text)) and grouped[1] != mark:
            raise ValueError(f"{cell!r} may be thousands or decimals. Write it as in K12+345, or with no separator.")
    elif match := re.fullmatch(rf"(?i)([\d.,]+)\s*°?\s*([{_HEMISPHERES[column]}])", text):
        text, sign = match[1], -1 if match[2].upper() in "SW" else 1
    else:
        text = text.removesuffix("°")
    if not _NUMBER.fullmatch(text):
        example = "12.4 or K12+400" if column == "kilometre_post" else "48.8566, in decimal degrees"
        raise ValueError(f"{cell[:40]!r} is not a number such as {example}.")
    return sign * float(text.replace(",", "."))


def _decimal_mark(sheet: sheets.Sheet) -> str:
    """As the file's unambiguous numbers show it. With none, a file with commas between its cells uses points."""
    marks = {
        mark
        for _, cells in sheet.rows
        for column in NUMBERS
        if isinstance(cell := cells.get(column), str) and (column != "kilometre_post" or not _THOUSANDS.fullmatch(cell))
        for mark in ".,"
        if mark in cell
    }
    return marks.pop() if len(marks) == 1 else "." if not marks and sheet.delimiter == "," else ""


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
