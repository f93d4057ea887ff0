"""Chores that the scheduler starts at intervals. One may be missed or run twice at once, so each must bear that."""

from dataclasses import dataclass

from django.utils.module_loading import import_string


@dataclass(frozen=True)
class Chore:
    function: str
    every_s: float


CHORES: dict[str, Chore] = {}


def register(name: str, function: str, every_s: float) -> None:
    """`function` is a dotted path, imported only by the worker that runs it."""
    CHORES[name] = Chore(function, every_s)


def run(name: str) -> None:
    import_string(CHORES[name].function)()
