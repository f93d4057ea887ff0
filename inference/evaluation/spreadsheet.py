"""CSV files that people fill in with a spreadsheet."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.errors import InputError
from inference.reasoning.text import plain_line

LARGEST_CHARACTERS = 16_000_000
_HEADER_WITHIN_LINES = 20
_NUMBER = re.compile(r"\+?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?0?\d)?", re.ASCII)
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True, slots=True)
class Row:
    """A column that the file lacks reads as empty."""

    where: str
    delimiter: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def wrong(self, column: str, expected: str) -> InputError:
        return self.error(f"{column} is {repr(self[column][:60]) if self[column] else 'empty'}. {expected}")

    def number(self, column: str) -> float:
        text = self[column]
        if not _NUMBER.fullmatch(text):
            raise self.wrong(column, "It must be a number such as 24.5, not below 0 and with no unit.")
        # Where cells end in semicolons, a point groups thousands for some writers and not for others.
        if (grouped := _THOUSANDS.fullmatch(text)) and (grouped[1] == "," or self.delimiter == ";"):
            raise self.wrong(column, "That may be thousands or decimals. Use no separator, or two decimals.")
        return float(text.replace(",", "."))


def keyword(text: str) -> str:
    """`Wrong way` and `wrong-way` are both `wrong_way`."""
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def read_rows(path: Path, required: Collection[str]) -> Iterator[Row]:
    """The rows under the line that names the `required` columns, less empty ones. Raises `InputError`."""
    lines = io.StringIO(_read_text(path)).readlines()
    first, delimiter, columns = _find_header(lines, required, path.name)
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first + 1
    try:
        for values in reader:
            cells = [value.strip() for value in values]
            row = Row(f"{path.name}, line {line}", delimiter, dict(zip(columns, cells, strict=False)))
            if any(cells[len(columns) :]):
                raise row.error(f"more cells than the header has. Put a text that holds {delimiter!r} in quotes.")
            if any(cells):
                yield row
            line = first + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path.name}, line {line}: check the quotes ({error}).") from None


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Never replaces a file. Excel needs the byte-order mark to read UTF-8."""
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        # Quoted throughout, so that a spreadsheet which splits at semicolons starts no new cell inside a text.
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(inert, row) for row in rows)


def inert(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    text = plain_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f'{path.name}: this is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except OSError as error:
        raise InputError(f"{path.name}: cannot be opened: {error.strerror}.") from None
    if len(text) > LARGEST_CHARACTERS:
        raise InputError(f"{path.name}: over {LARGEST_CHARACTERS:,} characters. Split the file.")
    return text


def _find_header(lines: list[str], required: Collection[str], name: str) -> tuple[int, str, list[str]]:
    """Its line number, the delimiter that it uses, and its columns."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for delimiter in ",;\t":
            columns = [keyword(cell) for cell in line.split(delimiter)]
            if set(required) <= set(columns):
                if twice := [column for column in columns if column and columns.count(column) > 1]:
                    raise InputError(f"{name}, line {number}: the column {twice[0]} is named twice.")
                return number, delimiter, columns
    raise InputError(f"{name}: no header line names the columns {', '.join(required)}.")
