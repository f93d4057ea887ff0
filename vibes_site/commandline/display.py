"""The progress bar and remarks, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rich import progress
from rich.console import Console
from rich.text import Text

from inference.reasoning.text import plain_line
from inference.records import Progress


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit by itself, with the status of an unreadable input.


def plain_console(file: TextIO | None = None) -> Console:
    """Prints strings as they are, so that brackets and colons in a name are not read as markup or emoji."""
    return _Console(file=file, stderr=file is None, markup=False, emoji=False, highlight=False)


class Display:
    """`stage` names the run, where a command makes several."""

    def __init__(self) -> None:
        self.stage = ""
        self._console = plain_console()
        self._noted: set[str] = set()
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[activity]}"),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=None, activity="")

    @contextmanager
    def progress(self, name: str, number: int, count: int) -> Iterator[None]:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(plain_line(f"{self.stage} {number}/{count} {name}"), total=None, activity="")
        with self._bar:
            yield

    def advance(self, report: Progress) -> None:
        self._bar.update(self._task, completed=report.position_s, total=report.duration_s, activity="")

    def activity(self, words: str) -> None:
        self._bar.update(self._task, activity=words)

    def note(self, remark: str | None) -> None:
        """Says a thing once, however often it comes up."""
        if remark and remark not in self._noted:
            self._noted.add(remark)
            self._console.print(Text(plain_line(remark), style="yellow"), soft_wrap=True)
