"""Which events a feed holds, and how each stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from accounts.access import Access
from events import selectors
from events.models import Event, Lane, Review, Source, State
from inference.records import Verdict

# What has ended or was cancelled stays this long, so that a reader who polls sees it.
LINGER = timedelta(hours=1)
# A wrong-way driver who has left the picture is still on the road.
CONFIRMED_OUTLASTS = timedelta(minutes=15)


@dataclass(frozen=True)
class Item:
    event: Event
    cancelled: bool

    @property
    def start(self) -> datetime:
        return self.event.started_at or self.event.alert_at

    @property
    def end(self) -> datetime | None:
        """It may lie ahead."""
        event = self.event
        if self.cancelled:
            return event.closed_at or event.updated_at
        seen = None if event.end_s is None else event.ended_at or event.alert_at
        if seen and event.review == Review.CONFIRMED:
            seen += CONFIRMED_OUTLASTS
        return min(filter(None, (seen, event.closed_at)), default=None)

    @property
    def status(self) -> str:
        if self.cancelled:
            return "cancelled"
        return "ended" if self.end and self.end <= timezone.now() else "active"

    @property
    def probability(self) -> str:
        if self.event.review == Review.CONFIRMED:
            return "certain"
        return "probable" if self.event.verdict == Verdict.CONFIRMED and not self.cancelled else "riskOf"


def items(access: Access, *, unconfirmed: bool = False, **filters: Any) -> Iterator[Item]:
    rows = selectors.matching(access, filters | {"source": filters.get("source") or [Source.LIVE]})
    rows = rows.filter(Q(was_confirmed=True) | Q(was_queued=True) if unconfirmed else Q(was_confirmed=True))
    rows = rows.filter(Q(updated_at__gte=timezone.now() - LINGER) | Q(state=State.OPEN, end_s=None))
    for batch in selectors.in_batches(rows):
        for event in batch:
            queued = unconfirmed and event.lane == Lane.QUEUE and event.review != Review.DISMISSED
            yield Item(event, cancelled=not queued and event.review != Review.CONFIRMED)
