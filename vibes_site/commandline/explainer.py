"""Evidence and verdicts, made on other threads while the analysis goes on."""

import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from inference import evidence
from inference.errors import InputError
from inference.evaluation.results import Finding
from inference.evidence.subject import box_at, subject_trail
from inference.reasoning import Explanation
from inference.records import SEVERITY, Category, Event

if TYPE_CHECKING:
    from inference.reasoning import Reasoner


class Explainer:
    """Serves one input. With no `video`, or neither `folder` nor `reasoner`, events keep their measured description."""

    def __init__(self, video: Path | None, folder: Path | None, reasoner: "Reasoner | None", began: float) -> None:
        self.problems: list[str] = []
        self._video = video if folder or reasoner else None
        self._folder, self._reasoner, self._began = folder, reasoner, began
        self._threads = ThreadPoolExecutor(reasoner.settings.concurrency if reasoner else 1)
        self._jobs: dict[tuple[int, Category], Future[Finding]] = {}

    def begin(self, event: Event) -> None:
        if self._video and (event.incident, event.category) not in self._jobs:
            self._jobs[event.incident, event.category] = self._threads.submit(self._explain, self._video, event)

    def findings(self, events: Iterable[Event]) -> list[Finding]:
        """Waits for each event's explanation. A category that only the VLM saw becomes a finding of its own."""
        findings = {(event.incident, event.category): self._finding(event) for event in events}
        for finding in list(findings.values()):
            if category := finding.explanation.category:
                findings.setdefault((finding.event.incident, category), _renamed(finding, category))
        return sorted(findings.values(), key=lambda finding: (finding.event.alert_s, finding.event.incident))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _finding(self, event: Event) -> Finding:
        self.begin(event)
        if job := self._jobs.get((event.incident, event.category)):
            try:
                finding = job.result()
            except (InputError, OSError) as error:
                self.problems.append(f"No evidence for incident {event.incident}: {error}")
            else:
                if finding.explanation.description == finding.event.description:
                    # What was measured has grown since the evidence was cut.
                    finding = replace(finding, explanation=replace(finding.explanation, description=event.description))
                return replace(finding, event=event)
        return Finding(event, Explanation.unverified(event.description))

    def _explain(self, video: Path, event: Event) -> Finding:
        cut = evidence.cut_evidence(video, event)
        finding = Finding(event, Explanation.unverified(event.description))
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            storyboard = self._folder / f"{event.incident}-{event.category}-storyboard.jpg"
            comparison = self._folder / f"{event.incident}-{event.category}-comparison.jpg"
            storyboard.write_bytes(cut.storyboard_jpeg)
            comparison.write_bytes(cut.comparison_jpeg)
            finding = replace(finding, storyboard=storyboard, comparison=comparison)
        if self._reasoner:
            explanation = self._reasoner.explain(event, cut.storyboard_jpeg, cut.comparison_jpeg)
            finding = replace(finding, explanation=explanation, explained_s=time.perf_counter() - self._began)
        return replace(finding, last_keyframe_s=cut.keyframes_s[-1])


def _renamed(finding: Finding, category: Category) -> Finding:
    """Dated to the last keyframe, which the VLM needed."""
    event = finding.event
    alert_s = max(event.alert_s, finding.last_keyframe_s)
    left, top, right, bottom = box_at(subject_trail(event), alert_s).tolist()
    renamed = replace(
        event,
        category=category,
        severity=max(event.severity, SEVERITY[category]),
        alert_s=alert_s,
        end_s=max(event.end_s, alert_s),
        box=(left, top, right - left, bottom - top),
    )
    return replace(finding, event=renamed, renamed=True)
