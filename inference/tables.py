"""Tables that people fill in with a spreadsheet, saved as CSV or as an Excel workbook."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from inference.errors import InputError

MAX_BYTES = 5 * 10**6
MAX_UNPACKED_BYTES = 50 * 10**6
MAX_COLUMNS = 100
# Formatting alone makes Excel keep rows, so far more may be empty.
MAX_LINES = 1_048_576
HEADER_WITHIN = 20
TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "on"), True) | dict.fromkeys(("false", "no", "n", "0", "off"), False)

_SAVE_AS = 'Save it as "CSV UTF-8" or .xlsx.'
_NUMBER = re.compile(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})?((?!\1)[.,]\d*)?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_FAILED_FORMULA = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!|NAME\?)")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')

Line = tuple[int, list[Any]]


class TableError(InputError):
    """The caller adds the file's name. `row` counts as a spreadsheet does."""

    def __init__(self, cause: str, row: int | None = None) -> None:
        super().__init__(f"Row {row}: {cause}" if row else cause)
        self.cause, self.row = cause, row


@dataclass(frozen=True)
class Table:
    """`rows` holds each row's number and its filled cells by column. A workbook's may be numbers or dates."""

    rows: list[tuple[int, dict[str, Any]]]
    ignored_columns: list[str]
    delimiter: str

    def decimal_mark(self, columns: Collection[str], small: Collection[str] = ()) -> str:
        """As its unambiguous numbers show it, or else a point where commas part the cells. Empty if it is not known.

        Numbers in the `small` columns never reach a thousand."""
        marks = {
            found[-1]
            for _, cells in self.rows
            for column in columns
            if isinstance(cell := cells.get(column), str)
            and (figures := re.search(r"\d{0,9}[.,][\d.,]+", plain_figures(cell)))
            and (column in small or not _AMBIGUOUS.fullmatch(figures[0]))
            and (found := re.findall("[.,]", figures[0]))
        }
        return marks.pop() if len(marks) == 1 else "." if not marks and self.delimiter == "," else ""


def keyword(text: str) -> str:
    """`Wrong way` and `wrong-way` are both `wrong_way`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def plain_figures(text: str) -> str:
    """In ASCII where it can be, and less the apostrophe that keeps a spreadsheet from changing a cell."""
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").removeprefix("'")


def number(text: str, decimal_mark: str | None) -> float | None:
    """None if it is no number. `1,234` raises `ValueError` unless that is the `decimal_mark`, or none is needed."""
    if unclear := _AMBIGUOUS.fullmatch(text):
        if decimal_mark not in (None, unclear[1]):
            raise ValueError("That may be thousands or decimals. Write it with no separator, or with four decimals.")
    elif decimal_mark is not None and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_table(data: bytes, columns: Mapping[str, str], required: Sequence[str], max_rows: int) -> Table:
    """`columns` maps each accepted heading, as a `keyword`, to its column. Raises `TableError`."""
    if len(data) > MAX_BYTES:
        raise TableError(f"The file is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    header = _Header(columns, required)
    delimiter, cells, lines = _in_workbook(data, header) if data.startswith(b"PK\x03\x04") else _in_text(data, header)
    names = header.names(cells)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise TableError(f"Two columns both mean {twice[0]}. Remove or rename one.")
    rows = list(islice(_rows(lines, cells, names), max_rows + 1))
    if not rows:
        raise TableError("There is no row under the header.")
    if len(rows) > max_rows:
        raise TableError(f"The file has over {max_rows:,} rows. Split it.")
    ignored = [str(cell) for cell, name in zip(cells, names, strict=True) if cell != "" and not name]
    return Table(rows, ignored, delimiter)


class _Header:
    """Knows a header when it sees one, and remembers the nearest miss."""

    def __init__(self, columns: Mapping[str, str], required: Sequence[str]) -> None:
        self._columns, self._required = columns, required
        self._nearest: set[str | None] = set()

    def names(self, cells: list[Any]) -> list[str | None]:
        return [self._columns.get(keyword(str(cell))) or self._columns.get(_less_remark(str(cell))) for cell in cells]

    def is_in(self, cells: list[Any]) -> bool:
        found = set(self.names(cells[:MAX_COLUMNS])) - {None}
        self._nearest = max(self._nearest, found, key=len)
        # One heading alone may be a title, or a line split at the wrong mark.
        return len(found) > 1 and found >= set(self._required)

    def absence(self) -> TableError:
        if len(self._nearest) > 1:
            return TableError(f"The header lacks {', '.join(c for c in self._required if c not in self._nearest)}.")
        wanted = ", ".join(self._required) + (" and another known column" if len(self._required) == 1 else "")
        return TableError(f"No header in the first {HEADER_WITHIN} rows names {wanted}.")


def _less_remark(heading: str) -> str:
    """As in `Latitude (WGS 84)`. A unit that would change the meaning stays."""
    return keyword(re.sub(r"(?i)\((?!\s*(m|mi|miles?|%)\s*\))[^()]*\)", "", heading))


def _rows(lines: Iterator[Line], header: list[Any], names: list[str | None]) -> Iterator[tuple[int, dict[str, Any]]]:
    for row, cells in lines:
        if cells == header or all(cell == "" for cell in cells):
            continue
        if any(cell != "" for cell in cells[len(header) :]):
            raise TableError("It has more cells than the header. Put a text that holds the separator in quotes.", row)
        named = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell != ""}
        for name, cell in named.items():
            if isinstance(cell, str) and _FAILED_FORMULA.fullmatch(cell):
                raise TableError(f"The formula for {name} gave {cell}. Mend it, or type the value.", row)
        yield row, named


def _numbered(rows: Iterable[Iterable[Any]], first: int = 1) -> Iterator[Line]:
    for row, cells in enumerate(rows, first):
        if row > MAX_LINES:
            raise TableError(f"The file has over {MAX_LINES:,} lines.")
        yield row, [_clean(cell) for cell in cells]


def _clean(cell: Any) -> Any:
    return unicodedata.normalize("NFC", cell).strip() if isinstance(cell, str) else "" if cell is None else cell


def _in_text(data: bytes, header: _Header) -> tuple[str, list[Any], Iterator[Line]]:
    """The delimiter, the header's cells and the lines under it."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise TableError(f"This is neither UTF-8 text nor an .xlsx workbook. {_SAVE_AS}") from None
    if "\0" in text:
        raise TableError(f"This is not plain UTF-8 text: it holds a NUL character. {_SAVE_AS}")
    found = []
    for delimiter in ",;\t|":
        file = io.StringIO(text, newline=None)
        # Leniently, since a title may hold anything and the delimiter may be the wrong one.
        for row, cells in islice(_numbered(_csv_rows(file, delimiter, 1, strict=False)), HEADER_WITHIN):
            if header.is_in(cells):
                rest = _csv_rows(file, delimiter, row + 1, strict=True)
                found.append((delimiter, cells, _numbered(rest, row + 1)))
                break
    if not found:
        raise header.absence()
    return max(found, key=lambda reading: len(set(header.names(reading[1]))))


def _csv_rows(file: io.StringIO, delimiter: str, row: int, *, strict: bool) -> Iterator[list[str]]:
    try:
        for cells in csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict):
            yield cells
            row += 1
    except csv.Error as error:
        # An open quote would otherwise swallow the rows after it. With the wrong delimiter, the fault means nothing.
        if strict:
            raise TableError(f"Check the quotes ({error}).", row) from None


def _in_workbook(data: bytes, header: _Header) -> tuple[str, list[Any], Iterator[Line]]:
    found = {}
    for sheet in _visible_sheets(data):
        lines = _numbered(_sheet_rows(sheet))
        if cells := next((cells for _, cells in islice(lines, HEADER_WITHIN) if header.is_in(cells)), None):
            found[sheet.title] = cells, lines
    if not found:
        raise header.absence()
    if len(found) > 1:
        first, second, *_ = found
        raise TableError(f"The sheets {first!r} and {second!r} both hold a table. Join them, or hide all but one.")
    return "", *found.popitem()[1]


def _visible_sheets(data: bytes) -> list[Any]:
    import openpyxl  # Slow to import, and most tables are text.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            fits = sum(part.file_size for part in archive.infolist()) <= MAX_UNPACKED_BYTES
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True) if fits else None
    except Exception:  # openpyxl passes on whatever its parsers raise.
        raise TableError(f"This is not an .xlsx workbook, or it is damaged. {_SAVE_AS}") from None
    if book is None:
        raise TableError(f"The workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save the one sheet alone.")
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _sheet_rows(sheet: Any) -> Iterator[list[Any]]:
    """A cell that is merged down several rows counts for each of them."""
    from openpyxl.utils import column_index_from_string

    # Some programs state the sheet's size wrongly, and rows past it would be dropped.
    sheet.reset_dimensions()
    try:
        # openpyxl shows merges only by loading every cell, which a small file can make take gigabytes.
        with sheet._get_source() as source:
            last_rows = {
                (int(first), column_index_from_string(column.decode()) - 1): int(last)
                for column, first, last in _MERGED.findall(source.read())
            }
        merged: dict[int, tuple[int, Any]] = {}
        for row, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = dict(enumerate(values[:MAX_COLUMNS]))
            merged = {column: held for column, held in merged.items() if row <= held[0]}
            merged |= {c: (last_rows[row, c], value) for c, value in cells.items() if (row, c) in last_rows}
            cells |= {column: value for column, (_, value) in merged.items()}
            yield [cells.get(column) for column in range(max(cells, default=-1) + 1)]
    except Exception:
        raise TableError(f"The sheet {sheet.title!r} is damaged.") from None
