"""A live event's own packets, stored at the alert and again as they grow, so that they outlive the watcher."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import partial

from django.db import transaction

from events import records, services, storage
from events.kinds import CUT_EVIDENCE, CUT_VIDEO
from events.models import Finding
from events.work.cut_video import AFTER_S, BEFORE_S
from events.work.watching.scribe import Scribe
from inference.evidence import event_window
from inference.records import Event as Record
from inference.records import Phase
from inference.streams.ring import Footage, Ring
from jobs.services import enqueue, hasten

# If the watcher dies or the stream ends, the evidence is cut after this long from what there is.
EVIDENCE_DUE, VIDEO_DUE = timedelta(seconds=20), timedelta(seconds=30)
WAITING_FOOTAGE = 12


class Stage(StrEnum):
    ALERT = "alert"
    WINDOW = "window"
    WHOLE = "whole"


@dataclass(frozen=True)
class _Awaited:
    key: str
    record: Record
    origin_s: float
    until_s: float


def expect_evidence(finding: Finding) -> None:
    """Call in the alert's transaction."""
    enqueue(CUT_EVIDENCE, finding.pk, priority=finding.severity, delay=EVIDENCE_DUE)
    enqueue(CUT_VIDEO, finding.pk, priority=finding.severity, delay=VIDEO_DUE)


class Archivist:
    """Stores on a thread apart from the alerts', so that a slow or full storage never holds one up."""

    def __init__(self, ring: Ring, alerts: Scribe, name: str) -> None:
        self._ring, self._alerts = ring, alerts
        self._files = Scribe(f"The footage of {name}", WAITING_FOOTAGE)
        self._awaited: list[_Awaited] = []

    def follow(self, key: str, record: Record, origin_s: float, now_s: float) -> None:
        """`record` counts its times from `origin_s`."""
        if record.phase is Phase.OPENED:
            self._keep(key, record, origin_s, Stage.ALERT)
        elif record.phase is Phase.FRAMED:
            self._keep(key, record, origin_s, Stage.WINDOW)
            self._awaited.append(_Awaited(key, record, origin_s, now_s + AFTER_S))

    def tick(self, now_s: float) -> None:
        for awaited in self._awaited:
            if awaited.until_s <= now_s:
                self._keep(awaited.key, awaited.record, awaited.origin_s, Stage.WHOLE)
        self._awaited = [awaited for awaited in self._awaited if awaited.until_s > now_s]

    def close(self, limit_s: float) -> None:
        self._files.close(limit_s)

    def _keep(self, key: str, record: Record, origin_s: float, stage: Stage) -> None:
        if footage := self._ring.since(origin_s + event_window(record)[0] - BEFORE_S):
            attach = partial(_attach, key, record, footage, origin_s, stage)
            # Handed over once the alert that is ahead of it has been stored.
            hand_over = partial(self._files.write, attach, (key, record.category, stage))
            self._alerts.write(partial(transaction.on_commit, hand_over), urgent=True)


def _attach(key: str, record: Record, footage: Footage, origin_s: float, stage: Stage) -> None:
    with suppress(Finding.DoesNotExist):
        finding = Finding.objects.select_related("event").get(event__key=key, category=record.category)
        fields = {"framed": records.to_json(record), "footage_start_s": footage.start_s - origin_s}
        try:
            with storage.attaching(finding, {"footage": (f"{stage}.mkv", footage.matroska())}) as row:
                for name, value in fields.items():
                    setattr(row, name, value)
        except storage.StorageError as error:
            with services.changing(finding.pk) as row:
                row.evidence_problem = str(error)
        if stage is not Stage.ALERT:
            hasten(CUT_EVIDENCE if stage is Stage.WINDOW else CUT_VIDEO, finding.pk)
