"""A list of cameras in a spreadsheet: its headings, and what its cells mean."""

import re
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from inference import tables

MAX_BYTES = tables.MAX_BYTES
MAX_ROWS = 5000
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
NUMBERS = ("kilometre_post", "latitude", "longitude")

_COLUMNS = {heading: column for column, headings in HEADINGS.items() for heading in headings.split()}
_CHAINAGE = re.compile(r"(?:km?\s*)?(\d{1,5})\s*\+\s*(\d{3})", re.IGNORECASE | re.ASCII)
_HEMISPHERES = {"latitude": "NS", "longitude": "EW"}


def read(data: bytes) -> tuple[tables.Table, str]:
    """The table and its decimal mark. Raises `InputError`."""
    table = tables.read_table(data, _COLUMNS, ["name"], MAX_ROWS)
    return table, table.decimal_mark(NUMBERS, small=_HEMISPHERES)


def value(column: str, cell: Any, decimal_mark: str) -> Any:
    """Raises `ValueError` with a sentence for the user."""
    if not isinstance(cell, str | int | float):
        raise ValueError("The spreadsheet has turned this into a date or a time. Format the column as text.")
    if column in NUMBERS:
        return _number(column, cell, decimal_mark) if isinstance(cell, str) else float(cell)
    text = str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
    if column != "password":
        text = re.sub("[\u00a0\u202f\u3000]", " ", text)
    if re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise ValueError("The cell holds a line break, a tab or a hidden character. In CSV, look for an open quote.")
    if column == "enabled":
        if text.lower() not in tables.TRUTHS:
            raise ValueError(f"{text[:40]!r} is neither yes nor no.")
        return tables.TRUTHS[text.lower()]
    return _time_zones().get(text.lower().replace(" ", "_"), text) if column == "time_zone" else text


def _number(column: str, cell: str, decimal_mark: str) -> float:
    text, sign = tables.plain_figures(cell), 1
    if column == "kilometre_post":
        if chainage := _CHAINAGE.fullmatch(text):
            return float(f"{chainage[1]}.{chainage[2]}")
        found = tables.number(re.sub(r"(?i)^km ?| ?km$", "", text), decimal_mark)
    else:
        if match := re.fullmatch(rf"(?i)([\d.,]+) ?°? ?([{_HEMISPHERES[column]}])", text):
            text, sign = match[1], -1 if match[2].upper() in "SW" else 1
        found = tables.number(text.removesuffix("°"), None)
    if found is None:
        example = "12.4 or K12+400" if column == "kilometre_post" else "48.8566, in decimal degrees"
        raise ValueError(f"{cell[:40]!r} is not a number such as {example}.")
    return sign * found


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
