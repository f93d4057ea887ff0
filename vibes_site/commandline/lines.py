"""An input's result as JSON Lines."""

import json
from typing import Any, TextIO

from inference.evaluation.results import Finding, InputResult


def write_lines(result: InputResult, output: TextIO) -> None:
    closing_line = {
        "type": "input",
        "source": result.source,
        "analysed_s": round(result.analysed_s, 3),
        "elapsed_s": round(result.elapsed_s, 3),
        "problems": result.problems,
    }
    for line in (*(_event_line(result.source, finding) for finding in result.findings), closing_line):
        print(json.dumps(line), file=output)
    output.flush()


def _event_line(source: str, finding: Finding) -> dict[str, Any]:
    event = finding.event
    return {
        "type": "event",
        "source": source,
        "incident": int(event.incident),
        "category": event.category,
        "severity": event.severity.name.lower(),
        "alert_s": round(float(event.alert_s), 3),
        "start_s": round(float(event.start_s), 3),
        "end_s": round(float(event.end_s), 3),
        "box": [round(value) for value in event.box],
        "score": round(float(event.score), 2),
        "hindsight": bool(event.hindsight),
        "verdict": finding.explanation.verdict,
        "description": finding.explanation.description,
        "storyboard": finding.storyboard and str(finding.storyboard),
    }
