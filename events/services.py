"""Every write to an event. Each one sums up the findings again and appends to the change log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from cameras.models import Clip
from events import changes, records, rules
from events.kinds import CUT_EVIDENCE, EXPLAIN
from events.models import Change, Event, Finding
from inference.records import Event as Record
from inference.records import Phase
from jobs.services import enqueue

PHASES = list(Phase)
MEASUREMENTS = ("phase", "severity", "alert_s", "start_s", "end_s", "box", "score", "hindsight")


def record_event(clip: Clip, record: Record) -> None:
    """Store one report of the engine. A phase that is stored already, as in a rerun, changes nothing."""
    data = records.to_json(record)
    with changes.writing():
        event, _ = Event.objects.get_or_create(
            key=f"clip-{clip.pk}-{record.incident}", defaults={"clip": clip, "camera_id": clip.camera_id}
        )
        finding = event.findings.filter(category=record.category).first()
        if finding is None:
            finding = Finding(event=event, category=record.category.value)
        elif PHASES.index(record.phase) <= PHASES.index(Phase(finding.phase)):
            return
        for name in MEASUREMENTS:
            setattr(finding, name, data[name])
        finding.measured = record.description
        if record.phase == Phase.FRAMED:
            finding.framed = data
        finding.save()
        _publish(event)
        if record.phase == Phase.FRAMED:
            enqueue(CUT_EVIDENCE, finding.pk)


@contextmanager
def changing(finding_id: int) -> Iterator[Finding]:
    """Yields the finding as it is now, then saves and publishes what the caller changed."""
    with changes.writing():
        finding = Finding.objects.select_related("event__clip").get(pk=finding_id)
        yield finding
        finding.save()
        _publish(finding.event)


def attach_evidence(finding_id: int, storyboard_jpeg: bytes, comparison_jpeg: bytes, *, ask_vlm: bool) -> None:
    with changing(finding_id) as finding:
        stem = f"evidence/{finding.event.key}-{finding.category}"
        finding.storyboard = _replace_file(f"{stem}-storyboard.jpg", storyboard_jpeg)
        finding.comparison = _replace_file(f"{stem}-comparison.jpg", comparison_jpeg)
        finding.evidence_problem = ""
        finding.verdict_due = ask_vlm
        if ask_vlm:
            enqueue(EXPLAIN, finding.pk)


def abandon_evidence(clip_id: int) -> None:
    """Say so on each finding whose evidence window the analysis did not reach."""
    for finding_id in Finding.objects.filter(event__clip=clip_id, phase=Phase.OPENED).values_list("pk", flat=True):
        with changing(finding_id) as finding:
            finding.evidence_problem = "The analysis failed before the evidence was cut."


def remove_events(clip: Clip) -> None:
    """Jobs that are left for the findings end by themselves, on finding their subject gone."""
    with changes.writing():
        for names in Finding.objects.filter(event__clip=clip).values_list("storyboard", "comparison"):
            for name in names:
                delete_file_on_commit(name)
        changes.append_removals(list(clip.events.values_list("pk", flat=True)))
        clip.events.all().delete()


def delete_file_on_commit(name: str | None) -> None:
    if name:
        transaction.on_commit(partial(default_storage.delete, name), robust=True)


def _replace_file(name: str, content: bytes) -> str:
    # An attempt that died before its commit may have left this file.
    default_storage.delete(name)
    return default_storage.save(name, ContentFile(content))


def _publish(event: Event) -> None:
    assessment = rules.assess(list(event.findings.defer("framed")), event.clip.length_s)
    if event.version == 0:
        kind = Change.Kind.OPENED
    elif rules.escalates(event.category, event.severity, assessment):
        kind = Change.Kind.ESCALATED
    else:
        kind = Change.Kind.UPDATED
    for name, value in asdict(assessment).items():
        setattr(event, name, value)
    event.version += 1
    event.save()
    changes.append(kind, event)
