"""The engine's reports on a stream as stored events, including those that an earlier watcher left open."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from uuid import uuid4

import numpy as np
from django.utils import timezone

from cameras.models import Camera, Health, Likeness
from events import records, services
from events.models import Event, Finding
from events.work.watching import likeness
from events.work.watching.footage import Archivist, expect_evidence
from events.work.watching.scribe import Scribe
from inference.boxes import covered
from inference.records import SEEING, Category, Condition, Phase
from inference.records import Event as Record
from inference.video import Frame

LEAD_S = 60.0  # An event's second 0 lies this long before it, which keeps its times small on a stream of months.
CLEAR_AFTER_S = 30.0
SAME_PLACE = 0.4  # The share of either box that the other covers.
LASTING = (Category.STOPPED_VEHICLE, Category.CONGESTION)


@dataclass
class _Incident:
    key: str
    origin_at: datetime
    origin_s: float  # The same moment on the stream's clock.


@dataclass
class _Open:
    """A finding that has not ended. An inherited one has no `number` until this watcher's engine reports it too."""

    key: str
    origin_at: datetime
    category: Category
    box: Sequence[float]
    view: int
    flow: str
    number: int | None = None
    inherited: bool = False
    pixels: bytes | None = None
    unseen_s: float = 0.0


class Ledger:
    """Lives as long as one `Analysis`. Make it where the database may be read; after that it only uses `scribe`."""

    def __init__(self, camera: Camera, scribe: Scribe, archivist: Archivist) -> None:
        self._camera, self._scribe, self._archivist = camera, scribe, archivist
        self._incidents: dict[int, _Incident] = {}
        self._open: list[_Open] = []
        self._out_of_view: dict[str, bool] = {}
        self._inherit()

    def record(self, record: Record, frame: Frame) -> None:
        now = timezone.now()
        known = next((o for o in self._open if (o.number, o.category) == (record.incident, record.category)), None)
        if known is None and (known := self._match(record)):
            known.number = record.incident
            origin_s = frame.time_s - (now - known.origin_at).total_seconds()
            self._incidents.setdefault(record.incident, _Incident(known.key, known.origin_at, origin_s))
        if known and known.inherited:
            # Its alert, times and evidence are stored already. Only its end is news.
            if record.phase is Phase.ENDED:
                self._end(known, now - timedelta(seconds=frame.time_s - float(record.end_s)))
            return
        if record.incident not in self._incidents:
            origin_s = float(min(record.start_s, record.alert_s)) - LEAD_S
            origin_at = now - timedelta(seconds=frame.time_s - origin_s)
            self._incidents[record.incident] = _Incident(f"camera-{self._camera.pk}-{uuid4().hex}", origin_at, origin_s)
        incident = self._incidents[record.incident]
        stored = records.rebased(record, incident.origin_s)
        pixels = None
        if record.phase is Phase.OPENED:
            place = record.box, record.site.view, record.site.flow or ""
            self._open.append(_Open(incident.key, incident.origin_at, record.category, *place, record.incident))
            if record.category is Category.STOPPED_VEHICLE:
                pixels = likeness.take(frame, record.box)
        elif record.phase is Phase.ENDED and known:
            self._open.remove(known)
        self._scribe.write(partial(self._store, incident, stored, frame.luma.shape, pixels), urgent=True)
        self._archivist.follow(incident.key, stored, incident.origin_s, frame.time_s)
        self._forget_old(frame.time_s)

    def look(self, frame: Frame, seen_s: float, condition: Condition, view: int) -> None:
        """Call about once a second, with the time that was seen since the last call."""
        away = {o.key: o.view != view or condition is Condition.VIEW_CHANGED for o in self._open}
        for key, before in (dict.fromkeys(away, False) | self._out_of_view).items():
            if away.get(key, False) != before:
                self._scribe.write(partial(_mark, key, not before), urgent=True)
        self._out_of_view = away
        # Losing sight clears nothing: only time in which its own view is seen without it counts.
        for left in [o for o in self._open if o.number is None and o.view == view and condition in SEEING]:
            there = left.pixels is not None and likeness.still_there(frame, left.box, left.pixels)
            left.unseen_s = 0.0 if there else left.unseen_s + seen_s
            if left.unseen_s > CLEAR_AFTER_S:
                self._end(left, timezone.now() - timedelta(seconds=CLEAR_AFTER_S))

    def _inherit(self) -> None:
        pixels = dict(self._camera.likenesses.values_list("event_key", "pixels"))
        last_seen = Health.objects.filter(pk=self._camera.pk).values_list("frame_at", flat=True).first()
        unended = Finding.objects.filter(event__camera=self._camera, event__clip=None).exclude(phase=Phase.ENDED)
        for row in unended.select_related("event").defer("framed", "readings"):
            event, category = row.event, Category(row.category)
            left = _Open(event.key, event.origin_at or event.created_at, category, row.box, row.view, row.flow)
            left.inherited = True
            if category is Category.STOPPED_VEHICLE and event.key in pixels:
                left.pixels = bytes(pixels[event.key])
            self._open.append(left)
            self._out_of_view[event.key] = event.out_of_view
            # What moves cannot be told from the next one like it, which must get an alert of its own.
            if category not in LASTING:
                self._end(left, last_seen or event.created_at)

    def _match(self, record: Record) -> _Open | None:
        if record.phase is not Phase.OPENED:
            return None
        for left in self._open:
            if left.number is None and (left.category, left.view) == (record.category, record.site.view):
                if record.category is Category.CONGESTION and left.flow and record.site.flow:
                    if left.flow == record.site.flow:
                        return left
                elif same_place(left.box, record.box):
                    return left
        return None

    def _end(self, finding: _Open, at: datetime) -> None:
        self._open.remove(finding)
        end_s = (at - finding.origin_at).total_seconds()
        self._scribe.write(partial(_end, finding.key, finding.category, end_s), urgent=True)

    def _forget_old(self, now_s: float) -> None:
        """An incident that has ended may still reach another category, but not an hour later."""
        going_on = {o.number for o in self._open}
        for number in [n for n, old in self._incidents.items() if n not in going_on and now_s - old.origin_s > 3600]:
            del self._incidents[number]

    def _store(self, incident: _Incident, record: Record, shape: tuple[int, ...], pixels: bytes | None) -> None:
        # Only an alert may create an event: one that an administrator has erased stays erased.
        event = Event.objects.filter(key=incident.key, findings__category=record.category)
        if record.phase is not Phase.OPENED and not event.exists():
            return
        finding = services.record_live_event(
            self._camera, incident.key, record, incident.origin_at, (shape[1], shape[0])
        )
        if finding and record.phase is Phase.OPENED:
            expect_evidence(finding)
        if pixels:
            Likeness.objects.update_or_create(
                event_key=incident.key, defaults={"camera": self._camera, "pixels": pixels}
            )
        if (record.phase, record.category) == (Phase.ENDED, Category.STOPPED_VEHICLE):
            Likeness.objects.filter(event_key=incident.key).delete()


def same_place(first: Sequence[float], second: Sequence[float]) -> bool:
    one, other = (np.array([[left, top, left + wide, top + high]]) for left, top, wide, high in (first, second))
    return bool(max(covered(one, other).item(), covered(other, one).item()) > SAME_PLACE)


def _mark(key: str, out_of_view: bool) -> None:
    with suppress(Event.DoesNotExist):
        services.update_event(Event.objects.get(key=key).pk, out_of_view=out_of_view)


def _end(key: str, category: Category, end_s: float) -> None:
    if category is Category.STOPPED_VEHICLE:
        Likeness.objects.filter(event_key=key).delete()
    with (
        suppress(Finding.DoesNotExist),
        services.changing(Finding.objects.get(event__key=key, category=category).pk) as row,
    ):
        row.phase, row.end_s = Phase.ENDED.value, max(end_s, row.alert_s)
