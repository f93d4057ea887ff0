"""A CSV file or an Excel workbook as rows of cells, under the header that names the columns."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import openpyxl

from inference.errors import InputError
from inference.evaluation.spreadsheet import keyword

MAX_BYTES = 5 * 10**6
MAX_UNPACKED_BYTES = 50 * 10**6
MAX_ROWS = 5000
MAX_COLUMNS = 100
# Formatting alone makes Excel keep rows, so far more may be empty.
MAX_LINES = 1_048_576
HEADER_WITHIN = 20

Line = tuple[int, list[Any]]


@dataclass(frozen=True)
class Sheet:
    """`rows` holds each row's number, as a spreadsheet shows it, and its cells by column."""

    rows: list[tuple[int, dict[str, Any]]]
    ignored_columns: list[str]
    delimiter: str = ""


def read(data: bytes, columns: Mapping[str, str], required: str) -> Sheet:
    """`columns` maps each accepted heading, as a `keyword`, to its column. Raises `InputError`."""
    if len(data) > MAX_BYTES:
        raise InputError(f"The file is over the limit of {MAX_BYTES // 10**6} MB.")
    readings = _worksheets(data) if data.startswith(b"PK\x03\x04") else _delimited(data)
    best: tuple[int, str, list[Any], Iterator[Line]] | None = None
    for delimiter, lines in readings:
        for _, cells in islice(lines, HEADER_WITHIN):
            found = {columns.get(_heading(cell)) for cell in cells} - {None}
            # One heading alone may be a title, or a line split at the wrong mark.
            if required in found and len(found) > 1:
                if best is None or len(found) > best[0]:
                    best = len(found), delimiter, cells, lines
                break
    if best is None:
        raise InputError(
            f"No header row was found. It needs a column {required!r} and at least one other that is known."
        )
    _, delimiter, header, lines = best
    names = [columns.get(_heading(cell)) for cell in header]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"Two columns both mean {twice[0]}. Remove or rename one.")
    ignored = [str(cell) for cell, name in zip(header, names, strict=True) if cell != "" and not name]
    return Sheet(list(_rows(lines, header, names)), ignored, delimiter)


def _rows(lines: Iterator[Line], header: list[Any], names: list[str | None]) -> Iterator[tuple[int, dict[str, Any]]]:
    filled = ((number, cells) for number, cells in lines if any(cell != "" for cell in cells) and cells != header)
    for count, (number, cells) in enumerate(filled, 1):
        if count > MAX_ROWS:
            raise InputError(f"The file has over {MAX_ROWS:,} rows. Split it.")
        if any(cell != "" for cell in cells[len(header) :]):
            raise InputError(
                f"Row {number} has more cells than the header. Put a text that holds the separator in quotes."
            )
        yield number, {name: cell for name, cell in zip(names, cells, strict=False) if name and cell != ""}


def _heading(cell: Any) -> str:
    """Less a remark in brackets, as in `Latitude (WGS 84)`, unless that is a unit which would change the meaning."""
    return keyword(re.sub(r"\((?!\s*(m|mi|miles?)\s*\)).*?\)", "", str(cell)))


def _numbered(rows: Iterable[Iterable[Any]]) -> Iterator[Line]:
    for number, cells in enumerate(rows, 1):
        if number > MAX_LINES:
            raise InputError(f"The file has over {MAX_LINES:,} lines.")
        yield number, [_clean(cell) for cell in cells]


def _clean(cell: Any) -> Any:
    return unicodedata.normalize("NFC", cell).strip() if isinstance(cell, str) else "" if cell is None else cell


def _delimited(data: bytes) -> Iterator[tuple[str, Iterator[Line]]]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError('This is neither UTF-8 text nor an .xlsx workbook. Save it as "CSV UTF-8" or .xlsx.') from None
    if "\0" in text:
        raise InputError('This is not UTF-8 text. Save it as "CSV UTF-8" or .xlsx.')
    for delimiter in ",;\t|":
        yield delimiter, _numbered(_csv_rows(text, delimiter))


def _csv_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num}: check the quotes ({error}).") from None


def _worksheets(data: bytes) -> Iterator[tuple[str, Iterator[Line]]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked_bytes = sum(part.file_size for part in archive.infolist())
        if unpacked_bytes > MAX_UNPACKED_BYTES:
            raise InputError(
                f"The workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save the one sheet alone."
            )
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    except InputError:
        raise
    except Exception:
        # openpyxl passes on whatever its parsers raise.
        raise InputError('This is not an .xlsx workbook, or it is damaged. Save it as .xlsx or "CSV UTF-8".') from None
    for sheet in sheets:
        if sheet.sheet_state == "visible":
            yield "", _numbered(_sheet_rows(sheet))


def _sheet_rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    # Some programs state the sheet's size wrongly, and rows past it would be dropped.
    sheet.reset_dimensions()
    try:
        yield from (row[:MAX_COLUMNS] for row in sheet.iter_rows(values_only=True))
    except Exception:
        raise InputError(f"The sheet {sheet.title!r} is damaged.") from None
