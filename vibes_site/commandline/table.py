"""An input's result for a person at a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from inference.evaluation.results import InputResult
from inference.reasoning.text import plain_line
from inference.records import Severity
from vibes_site.commandline.wording import clock, outcome

_STYLES = {Severity.CRITICAL: "bold red", Severity.URGENT: "red", Severity.WARNING: "yellow", Severity.NOTICE: ""}


def print_result(result: InputResult, console: Console) -> None:
    took = f" Took {result.elapsed_s:.1f} s." if result.read else ""
    console.print(Text.assemble((plain_line(result.source), "bold"), f": {outcome(result)}{took}"), soft_wrap=True)
    for problem in result.problems:
        console.print(f"  {plain_line(problem)}", style="yellow", soft_wrap=True)
    if not result.findings:
        return
    headings = [Column(heading, no_wrap=True) for heading in ("#", "Alert", "Category", "Verdict")]
    table = Table(*headings, Column("Description", overflow="fold"), box=box.SIMPLE_HEAD)
    for finding in result.findings:
        event = finding.event
        span = f"{clock(event.start_s)} to {clock(event.end_s)}{', found in hindsight' if event.hindsight else ''}"
        table.add_row(
            str(event.incident),
            clock(event.alert_s),
            Text(f"{event.category}\n{event.severity.name.lower()}", style=_STYLES[event.severity]),
            finding.explanation.verdict.value,
            f"{plain_line(finding.explanation.description)}\n{span}",
        )
    console.print(table)
