"""The label file and the judging sheet as rows of text, and CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from inference import tables
from inference.errors import InputError
from inference.reasoning.text import plain_line

MAX_ROWS = 100_000


@dataclass(frozen=True, slots=True)
class Row:
    """A column that the file lacks reads as empty."""

    where: str
    decimal_mark: str
    cells: dict[str, object]

    def __getitem__(self, column: str) -> str:
        return str(self.cells.get(column, ""))

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def wrong(self, column: str, expected: str) -> InputError:
        return self.error(f"{column} is {repr(self[column][:60]) if self[column] else 'empty'}. {expected}")

    def number(self, column: str, unit: str) -> float:
        cell = self.cells.get(column, "")
        if not isinstance(cell, str | int | float):
            raise self.wrong(column, "The spreadsheet has made it a date or a time of day. Type a plain number.")
        text = tables.plain_figures(self[column]).removesuffix(unit).strip()
        try:
            found = tables.number(text, self.decimal_mark if isinstance(cell, str) else None)
        except ValueError as error:
            raise self.wrong(column, str(error)) from None
        if found is None or found < 0:
            raise self.wrong(column, "It must be a number such as 24.5, not below 0.")
        return found


def read_rows(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), numbers: Sequence[str] = ()
) -> list[Row]:
    """The rows under the header, less empty ones. `numbers` are the columns that show the decimal mark."""
    try:
        with path.open("rb") as file:
            data = file.read(tables.MAX_BYTES + 1)
        table = tables.read_table(data, {name: name for name in (*required, *optional)}, required, MAX_ROWS)
    except OSError as error:
        raise InputError(f"{path.name}: cannot be opened: {error.strerror}.") from None
    except tables.TableError as error:
        raise InputError(f"{path.name}{f', row {error.row}' if error.row else ''}: {error.cause}") from None
    mark = table.decimal_mark(numbers)
    return [Row(f"{path.name}, row {row}", mark, cells) for row, cells in table.rows]


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Never replaces a file. Excel needs the byte-order mark to read UTF-8."""
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        # Quoted throughout, so that a spreadsheet which splits at semicolons starts no new cell inside a text.
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(inert, row) for row in rows)


def inert(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    text = plain_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
