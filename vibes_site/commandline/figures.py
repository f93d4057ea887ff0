"""An evaluation's figures as tables of text, for the terminal and for the HTML report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

from inference.evaluation.acceptance import Figures
from inference.evaluation.intervals import Estimate
from inference.reasoning.text import plain_line
from vibes_site.commandline.wording import clock, counted

if TYPE_CHECKING:
    from vibes_site.commandline.trial import Evaluation

LISTED_IN_TERMINAL = 20
_HEADINGS = ("Labelled", "Detected", "Under any\ncategory", "Median\ndelay (s)", "False\nalerts", "False a\ncamera-day")


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    warning: bool = False


def evaluation_sections(evaluation: "Evaluation") -> list[Section]:
    sections = []
    if evaluation.problems:
        title = (
            "Problems" if evaluation.complete else "INCOMPLETE: incidents that could not be analysed count as missed"
        )
        sections.append(Section(title, notes=evaluation.problems, warning=True))
    sections.append(_acceptance(evaluation))
    if len(evaluation.tradeoff) > 1:
        sections.append(
            Section("Detection against false alerts", ("Sensitivity", *_HEADINGS), _rows(evaluation.tradeoff))
        )
    sections.append(_windows(evaluation))
    for title, mistakes in (("Missed", evaluation.missed), ("False alerts", evaluation.false_alerts)):
        if rows := [(each.file, clock(each.time_s), ", ".join(each.categories)) for each in mistakes]:
            sections.append(Section(title, ("File", "At", "Category"), rows))
    return sections


def detail_section(accuracy: Mapping[str, Estimate | None]) -> Section:
    rows = [(name, _share(estimate)) for name, estimate in accuracy.items()]
    return Section("Detail Accuracy", ("Variant", "Correct (95% interval)"), rows)


def print_sections(sections: Iterable[Section], console: Console) -> None:
    for section in sections:
        console.print(section.title, style="bold yellow" if section.warning else "bold", soft_wrap=True)
        if section.rows:
            columns = (Column(heading, overflow="fold") for heading in section.headings)
            table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for row in section.rows[:LISTED_IN_TERMINAL]:
                table.add_row(*("\n".join(map(plain_line, cell.split("\n"))) for cell in row))
            console.print(table)
        if (unlisted := len(section.rows) - LISTED_IN_TERMINAL) > 0:
            console.print(f"And {unlisted} more: --out and --json list them all.")
        for note in section.notes:
            console.print(plain_line(note), soft_wrap=True)
        console.print()


def _acceptance(evaluation: "Evaluation") -> Section:
    result = evaluation.acceptance
    changed = "".join(f", {category}={level}" for category, level in evaluation.sensitivity.items())
    notes = [
        f"Method: {evaluation.method}{changed}. Detector: {', '.join(evaluation.detectors) or 'none'}.",
        f"Ranges are 95% confidence intervals. False alerts were counted over {clock(result.exposed_s)} of footage.",
    ]
    if evaluation.within_s:
        notes.append(f"An alert more than {evaluation.within_s:g} s after an incident's start counts as a miss.")
    if result.false_share:
        notes.append(f"False, as a share of all incidents raised: {_share(result.false_share, ' ')}.")
    if result.detected_in_hindsight:
        notes.append(f"{counted(result.detected_in_hindsight, 'detection')} came in hindsight, with no delay measured.")
    if evaluation.by_vlm:
        notes.append(
            f"The VLM rejected {counted(result.false_rejected, 'false alert')} and "
            f"{counted(result.detections_rejected, 'detection')}. The table counts them all the same."
        )
    categories = {category.replace("_", "\n"): figures for category, figures in result.by_category.items()}
    return Section("Acceptance test", ("Category", *_HEADINGS), _rows({**categories, "all": result.overall}), notes)


def _rows(named: Mapping[str, Figures]) -> list[tuple[str, ...]]:
    return [
        (
            name,
            str(each.labelled),
            _share(each.detection_rate),
            _share(each.noticed_rate),
            _estimate(each.median_delay_s, "{:.1f}".format),
            str(each.false_per_camera_day.count) if each.false_per_camera_day else "-",
            _estimate(each.false_per_camera_day, lambda value: f"{value:.{1 if 0 < value < 100 else 0}f}"),
        )
        for name, each in named.items()
    ]


def _windows(evaluation: "Evaluation") -> Section:
    rows = [
        (
            name,
            _share(each.recall),
            _share(each.event_accuracy),
            "-" if each.mean_latency_s is None else f"{each.mean_latency_s:.2f}",
            "-" if each.throughput is None else f"{each.throughput:.2f}x",
        )
        for name, each in evaluation.windows.items()
    ]
    notes = [
        f"{name}: the VLM gave no verdict on {counted(each.unanswered, 'request')}, counted as no report."
        for name, each in evaluation.windows.items()
        if each.unanswered
    ]
    if not evaluation.by_vlm:
        notes.append("With no VLM these are the trigger's own figures, and not comparable with the paper's.")
    headings = ("Variant", "Recall", "Event Accuracy", "Mean latency (s)", "Throughput")
    return Section("The paper's measures, on 8 s windows", headings, rows, notes)


def _share(estimate: Estimate | None, separator: str = "\n") -> str:
    return _estimate(estimate, lambda value: f"{round(100 * value, 1):g}", "%", separator)


def _estimate(estimate: Estimate | None, show: Callable[[float], str], unit: str = "", separator: str = "\n") -> str:
    if not estimate:
        return "-"
    if estimate.low is None or estimate.high is None:
        return f"{show(estimate.value)}{unit}"
    between = " to " if estimate.low < 0 else "-"
    return f"{show(estimate.value)}{unit}{separator}({show(estimate.low)}{between}{show(estimate.high)})"
