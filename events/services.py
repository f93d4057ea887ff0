"""Every write to an event. Each one sums up the findings again and appends to the change log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from math import isfinite
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from cameras.models import Camera, Clip
from events import changes, provenance, records, rules
from events.kinds import CUT_EVIDENCE
from events.models import Change, Event, Finding, Lane, Review, Source, State
from events.road import Road, spot
from inference.records import Event as Record
from inference.records import Phase, Reading
from jobs.services import enqueue

PHASES = list(Phase)
MEASUREMENTS = ("phase", "severity", "box", "score", "hindsight")
TIMES = ("alert_s", "start_s", "end_s")
EVIDENCE = ("storyboard", "comparison", "video", "footage")


def record_event(clip: Clip, record: Record) -> Finding | None:
    """Store one report on a clip. Zones and mutes do not apply: a clip's views are not its camera's."""
    source = Source.DEMO if clip.synthetic else Source.CLIP
    with changes.writing():
        event, _ = Event.objects.get_or_create(
            key=f"clip-{clip.pk}-{record.incident}",
            defaults={"clip": clip, "camera_id": clip.camera_id, "source": source, "origin_at": clip.recorded_at},
        )
        finding = _record(event, record)
        if finding and record.phase == Phase.FRAMED:
            enqueue(CUT_EVIDENCE, finding.pk)
        return finding


def record_live_event(
    camera: Camera, key: str, record: Record, origin_at: datetime, size_px: tuple[int, int]
) -> Finding | None:
    """Store one report on a stream. `origin_at` is the time of its second 0. The caller sees to the evidence."""
    defaults = {
        "camera": camera,
        "source": Source.DEMO if camera.synthetic else Source.LIVE,
        "origin_at": origin_at,
        "alert_at": origin_at + timedelta(seconds=record.alert_s),
    }
    with changes.writing():
        event, _ = Event.objects.get_or_create(key=key, defaults=defaults)
        return _record(event, record, (origin_at - (event.origin_at or origin_at)).total_seconds(), size_px)


def _record(event: Event, record: Record, shift_s: float = 0, size_px: tuple[int, int] | None = None) -> Finding | None:
    """A phase that is stored already, as in a rerun, changes nothing and returns None."""
    data = records.to_json(record)
    finding = event.findings.filter(category=record.category).first()
    if finding is None:
        finding = Finding(event=event, category=record.category.value, provenance=provenance.of(event, size_px))
    elif PHASES.index(record.phase) <= PHASES.index(Phase(finding.phase)):
        return None
    before = _assess(event)
    for name in MEASUREMENTS:
        setattr(finding, name, data[name])
    for name in TIMES:
        setattr(finding, name, data[name] + shift_s)
    finding.measured, finding.spot = record.description, spot(record.box, size_px) if size_px else None
    finding.view, finding.flow = int(record.site.view), record.site.flow or ""
    finding.in_lane = None if record.site.in_lane is None else bool(record.site.in_lane)
    finding.readings = [_reading(reading, shift_s) for reading in record.readings] or finding.readings
    road = road_of(event)
    if finding.pk is None:
        finding.silenced_by = road.silencer(finding)
    if record.phase == Phase.FRAMED:
        finding.framed = data
    finding.save()
    _publish_findings(event, before, road)
    return finding


def _reading(reading: Reading, shift_s: float) -> dict[str, float | None]:
    """JSON has no NaN or infinity."""
    values = asdict(reading) | {"time_s": reading.time_s + shift_s}
    return {name: None if value is None or not isfinite(value) else float(value) for name, value in values.items()}


def update_event(event_id: int, **fields: Any) -> None:
    """For what is neither measured nor reviewed, such as `out_of_view`. No difference, no change."""
    with changes.writing():
        event = Event.objects.get(pk=event_id)
        if any(getattr(event, name) != value for name, value in fields.items()):
            for name, value in fields.items():
                setattr(event, name, value)
            publish(event, Change.Kind.UPDATED)


@receiver(post_save, sender=Camera)
def lose_sight(instance: Camera, **kwargs: object) -> None:
    """Nothing will see the events of a disabled camera end. Its next watcher takes the mark off."""
    if not instance.live:
        for event_id in instance.events.filter(clip=None, end_s=None).values_list("pk", flat=True):
            update_event(event_id, out_of_view=True)


def apply_road(camera_id: int) -> None:
    """Bring what still goes on into line with the camera's zones, mutes and names as they are now."""
    with changes.writing():
        road = Road.of(camera_id)
        for event in Event.objects.filter(camera=camera_id, clip=None, state=State.OPEN, end_s=None):
            before, findings = _assess(event), _findings(event)
            changed = [row for row in findings if not row.ended and row.silenced_by != road.silencer(row)]
            for finding in changed:
                finding.silenced_by = road.silencer(finding)
                finding.save(update_fields=["silenced_by"])
            lead = rules.leading(findings, event.footage_s)
            if changed or (event.carriageway, event.in_lane) != (road.carriageway(lead), road.in_lane(lead)):
                _publish_findings(event, before, road)


def road_of(event: Event) -> Road:
    return Road.of(event.camera_id) if event.camera_id and not event.clip_id else Road()


@contextmanager
def changing(finding_id: int) -> Iterator[Finding]:
    """Yields the finding as it is now, then saves and publishes what the caller changed."""
    with changes.writing():
        finding = Finding.objects.select_related("event__clip").get(pk=finding_id)
        before = _assess(finding.event)
        yield finding
        finding.save()
        _publish_findings(finding.event, before)


def abandon_evidence(clip_id: int) -> None:
    """Say so on each finding whose evidence window the analysis did not reach."""
    for finding_id in Finding.objects.filter(event__clip=clip_id, phase=Phase.OPENED).values_list("pk", flat=True):
        with changing(finding_id) as finding:
            finding.evidence_problem = "The analysis failed before the evidence was cut."


def remove_events(events: QuerySet[Event]) -> None:
    """Jobs that are left for the findings end by themselves, on finding their subject gone."""
    with changes.writing():
        ids = list(events.values_list("pk", flat=True))
        for names in Finding.objects.filter(event__in=ids).values_list(*EVIDENCE):
            for name in names:
                delete_file_on_commit(name)
        changes.append_removals(ids)
        Event.objects.filter(pk__in=ids).delete()


def delete_file_on_commit(name: str | None) -> None:
    if name:
        transaction.on_commit(partial(default_storage.delete, name), robust=True)


def publish(event: Event, kind: Change.Kind) -> None:
    """Work out the fields that follow from the others, save, and log. Call inside `changes.writing()`."""
    now = timezone.now()
    confirmed = event.review == Review.CONFIRMED
    assessment = rules.overruled(
        rules.assess(_findings(event), event.footage_s), event.reviewed_category, confirmed=confirmed
    )
    for name, value in asdict(assessment).items():
        setattr(event, name, value)
    queued = event.lane == Lane.QUEUE
    # What never needed an operator does not wait for one to close it.
    lapsed = not queued and event.review == Review.NEW and event.end_s is not None
    event.state = State.CLOSED if event.closed_at or lapsed else State.OPEN
    if not queued or event.state == State.CLOSED:
        event.waiting_since = None
    elif kind == Change.Kind.ESCALATED or event.review == Review.NEW:
        event.waiting_since = event.waiting_since or now
    event.overdue &= event.waiting_since is not None
    event.was_queued |= queued
    event.was_confirmed |= confirmed
    event.version += 1
    event.updated_at = now
    event.save()
    changes.append(kind, event)


def _findings(event: Event) -> list[Finding]:
    return list(event.findings.defer("framed", "readings"))


def _assess(event: Event) -> rules.Assessment | None:
    return rules.assess(_findings(event), event.footage_s) if event.version else None


def _publish_findings(event: Event, before: rules.Assessment | None, road: Road | None = None) -> None:
    """With `road`, the event's site is worked out again too."""
    findings = _findings(event)
    if road:
        lead = rules.leading(findings, event.footage_s)
        event.view, event.flow = lead.view, lead.flow
        event.carriageway, event.in_lane = road.carriageway(lead), road.in_lane(lead)
    if before is None:
        publish(event, Change.Kind.OPENED)
    elif rules.escalates(before, rules.assess(findings, event.footage_s)):
        # What an operator decided, they decided about something milder.
        event.closed_at, event.reviewed_category, event.overdue = None, "", False
        if event.review == Review.DISMISSED:
            event.review, event.dismiss_reason, event.taken_by = Review.NEW, "", ""
        event.actions.update(before=None)
        publish(event, Change.Kind.ESCALATED)
    else:
        publish(event, Change.Kind.UPDATED)
