"""Deleting by age and by bytes, holding for a case, and erasing. Only files that a row names are ever deleted."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from accounts.errors import ConflictError
from cameras.kinds import WATCH_CAMERA
from cameras.models import Camera, Clip, Likeness, Minute, Outage, Retention, TrackBatch
from events import clips, services
from events.models import Event, Finding, Review
from jobs.services import cancel

logger = logging.getLogger(__name__)

BATCH = 100  # Events in one transaction, during which no alert can be written.
DROPPED = "The evidence was deleted early to stay within the storage limit."
_HELD = ~Q(hold_reference="") | Q(clip__hold_reference__gt="")
_CONFIRMED = Q(review=Review.CONFIRMED)


def hold(subject: Event | Clip, reference: str) -> None:
    """Keep it, whatever its age, until it is released. A held clip keeps its events, and a held event its clip."""
    if not 0 < len(reference := reference.strip()) <= 100:
        raise ValidationError({"hold_reference": "Give the case's reference, in at most 100 characters."})
    # Otherwise the end of the second case would lift the hold of the first.
    if subject.hold_reference not in ("", reference):
        raise ConflictError(f"It is held already, for {subject.hold_reference!r}. An administrator can lift that hold.")
    _set_hold(subject, reference)


def release(subject: Event | Clip) -> None:
    _set_hold(subject, "")


@transaction.atomic
def erase_event(event: Event) -> None:
    """With its evidence and its copies in the change log. Each erasure refuses what is held."""
    _erase(Event.objects.filter(pk=event.pk))


@transaction.atomic
def erase_clip(clip: Clip) -> None:
    _refuse_held(clip.events.all(), Clip.objects.filter(pk=clip.pk))
    clips.remove_clip(clip)


def erase_camera(camera: Camera) -> None:
    """With all its events and clips. To keep those, disable it."""
    _refuse_held(camera.events.all(), camera.clips.all())
    Camera.objects.filter(pk=camera.pk).update(enabled=False)
    cancel(WATCH_CAMERA, [camera.pk])
    for clip in camera.clips.all():
        erase_clip(clip)
    for batch in _batches(camera.events.all()):
        _erase(batch)
    camera.delete()


def erase_demo() -> bool:
    """Returns False if there was no demo."""
    demos = list(Camera.objects.filter(synthetic=True))
    for camera in demos:
        erase_camera(camera)
    return bool(demos)


def precious(events: QuerySet[Event]) -> QuerySet[Event]:
    """Those that somebody has asked to keep."""
    return events.filter(_HELD | _CONFIRMED)


def set_policy(**fields: float) -> Retention:
    policy = Retention.current()
    for name, value in fields.items():
        setattr(policy, name, value)
    policy.full_clean()
    policy.save()
    return policy


def media_bytes() -> int:
    evidence = Finding.objects.aggregate(total=Sum("evidence_bytes", default=0))["total"]
    return evidence + Clip.objects.aggregate(total=Sum(F("size_bytes") + F("rendition_bytes"), default=0))["total"]


def sweep() -> None:
    policy, now = Retention.current(), timezone.now()
    old, old_confirmed = (now - timedelta(days=days) for days in (policy.days, max(policy.days, policy.confirmed_days)))
    # One that still goes on at a watched camera would be raised again at the next restart.
    going_on = Q(end_s=None, clip=None, camera__enabled=True)
    expired = Event.objects.filter(created_at__lt=old).filter(~_CONFIRMED | Q(created_at__lt=old_confirmed))
    for batch in _batches(expired.exclude(_HELD).exclude(going_on)):
        services.remove_events(batch)
    for clip in _loose_clips().filter(created_at__lt=old, events=None):
        clips.remove_clip(clip)
    TrackBatch.objects.filter(ended_at__lt=now - timedelta(hours=policy.track_hours)).delete()
    Minute.objects.filter(at__lt=now - timedelta(days=policy.history_days)).delete()
    Outage.objects.filter(ended_at__lt=now - timedelta(days=policy.history_days)).delete()
    Likeness.objects.exclude(event_key__in=Event.objects.filter(end_s=None).values("key")).delete()
    _shrink(media_bytes() - round(policy.media_gb * 1e9))


def _shrink(excess_bytes: int) -> None:
    """Oldest first, and what an operator confirmed last. An event outlives its evidence, and a clip its file."""
    for confirmed in (False, True):
        while excess_bytes > 0 and (oldest := _oldest_media(confirmed)):
            excess_bytes -= _drop_file(oldest) if isinstance(oldest, Clip) else _drop_evidence(oldest)
    if excess_bytes > 0:
        logger.warning("Media is %s MB over its limit, but the rest is held or in use.", excess_bytes // 10**6)


def _oldest_media(confirmed: bool) -> Clip | Finding | None:
    events = Event.objects.exclude(_HELD).exclude(end_s=None, clip=None)
    files = _loose_clips().filter(size_bytes__gt=0).exclude(events__hold_reference__gt="")
    if not confirmed:
        events, files = events.exclude(_CONFIRMED), files.exclude(events__review=Review.CONFIRMED)
    findings = Finding.objects.filter(evidence_bytes__gt=0, event__in=events).select_related("event")
    found: list[tuple[datetime, Clip | Finding]] = [(clip.created_at, clip) for clip in files.order_by("id")[:1]]
    found += [(finding.event.created_at, finding) for finding in findings.order_by("id")[:1]]
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _drop_evidence(finding: Finding) -> int:
    with services.changing(finding.pk) as row:
        if Event.objects.filter(_HELD, pk=row.event_id).exists():
            return 0
        for field in services.EVIDENCE:
            services.delete_file_on_commit(getattr(row, field).name)
            setattr(row, field, "")
        row.evidence_bytes, row.evidence_problem = 0, DROPPED
    return finding.evidence_bytes


@transaction.atomic
def _drop_file(clip: Clip) -> int:
    if not _loose_clips().filter(pk=clip.pk).update(file="", size_bytes=0, rendition="", rendition_bytes=0):
        return 0
    services.delete_file_on_commit(clip.file.name)
    services.delete_file_on_commit(clip.rendition.name)
    return clip.size_bytes + clip.rendition_bytes


def _loose_clips() -> QuerySet[Clip]:
    return Clip.objects.filter(hold_reference="").exclude(state__in=Clip.IN_PROGRESS)


def _batches(events: QuerySet[Event]) -> Iterator[QuerySet[Event]]:
    """The caller deletes each. A batch keeps the filter, so a hold that was placed meanwhile still counts."""
    while ids := list(events.values_list("pk", flat=True)[:BATCH]):
        yield events.filter(pk__in=ids)


def _erase(events: QuerySet[Event]) -> None:
    _refuse_held(events, Clip.objects.none())
    Likeness.objects.filter(event_key__in=events.values("key")).delete()
    services.remove_events(events)


def _refuse_held(events: QuerySet[Event], held_clips: QuerySet[Clip]) -> None:
    if events.filter(_HELD).exists() or held_clips.exclude(hold_reference="").exists():
        raise ValidationError("It is held for a case, or holds something that is. Release that first.")


def _set_hold(subject: Event | Clip, reference: str) -> None:
    if isinstance(subject, Event):
        services.update_event(subject.pk, hold_reference=reference)
    else:
        Clip.objects.filter(pk=subject.pk).update(hold_reference=reference)
    subject.hold_reference = reference
