"""The paper's Detail Accuracy, which takes a person: the sheet that they fill in, and its score."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from inference.errors import InputError
from inference.evaluation.spreadsheet import read_rows, write_rows
from inference.evaluation.windows import Predicted
from inference.tables import TRUTHS, keyword

COLUMNS = ("variant", "file", "start_s", "category", "details", "reported", "description", "storyboard", "correct")


def write_sheet(variants: Mapping[str, Sequence[Predicted]], folder: Path) -> Path:
    """A row for each variant and incident. One that was missed or misnamed cannot be correct, and says so already."""
    rows: list[Sequence[str]] = [COLUMNS]
    for variant, clips in variants.items():
        for predicted in clips:
            for label, hit in predicted.hits():
                truth = (predicted.clip.name, f"{label.start_s:.2f}", str(label.category), label.details)
                said = (hit.category, hit.description, str(hit.storyboard or "")) if hit else ("", "", "")
                rows.append((variant, *truth, *said, "" if hit and hit.category is label.category else "no"))
    # An earlier sheet may hold hours of judging.
    paths = (folder / ("judging.csv" if number == 1 else f"judging-{number}.csv") for number in count(1))
    path = next(path for path in paths if not path.exists())
    write_rows(path, rows)
    return path


def read_sheet(path: Path) -> dict[str, list[bool]]:
    """Each variant's judgements. Raises `InputError`, also while a row is not yet judged."""
    judged: dict[str, list[bool]] = {}
    for row in read_rows(path, ("variant", "category", "reported", "correct")):
        if (correct := TRUTHS.get(row["correct"].lower())) is None:
            raise row.wrong("correct", "Write yes or no in every row.")
        if correct and keyword(row["reported"]) != keyword(row["category"]):
            raise row.wrong("correct", "An incident that was missed or given another category must stay no.")
        judged.setdefault(row["variant"], []).append(correct)
    if len({len(judgements) for judgements in judged.values()}) > 1 or "" in judged:
        counts = ", ".join(f"{variant!r} has {len(judgements)}" for variant, judgements in judged.items())
        raise InputError(f"{path.name}: each variant needs its name and the same number of rows, but {counts}.")
    return judged
