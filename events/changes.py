"""The change log: appended in the transaction of each change to an event, and read from a cursor."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Max

from accounts.access import Access
from events.api.shapes import ChangeSerializer, event_data
from events.models import Change, Event, LogHorizon
from events.webhooks import outbox

PAGE = 200
LOCK_ID = int.from_bytes(b"vibeslog")


class CursorExpiredError(Exception):
    """Entries after the cursor are gone, so its holder must read the events afresh."""


@dataclass(frozen=True)
class Entry:
    cursor: int
    group: str | None
    data: dict[str, Any]

    def is_for(self, access: Access) -> bool:
        # A removal holds an id and nothing else, and its camera may be gone.
        return self.data["kind"] == Change.Kind.REMOVED or access.sees(self.group)


@contextmanager
def writing() -> Iterator[None]:
    """A transaction in which events may change. Writers take turns, each until it commits.

    PostgreSQL hands out ids before the commit, so without turns a later id could become visible first
    and a cursor would pass over the earlier one. SQLite has one writer at a time already.
    To rule out deadlock, lock a job's row before entering here, never after.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK_ID])
        yield


def append(kind: Change.Kind, event: Event) -> None:
    """Call inside `writing()`."""
    change = Change.objects.create(kind=kind, event_id=event.pk, camera_id=event.camera_id, event=event_data(event))
    outbox.add_change(change, event)


def append_removals(event_ids: Sequence[int]) -> None:
    """Call inside `writing()`. The events' earlier entries go too, since they hold copies."""
    Change.objects.filter(event_id__in=event_ids).delete()
    removals = [Change(kind=Change.Kind.REMOVED, event_id=event_id) for event_id in event_ids]
    outbox.add_removals(Change.objects.bulk_create(removals))


def expire(before: datetime) -> None:
    with writing():
        if last := Change.objects.filter(at__lt=before).aggregate(last=Max("id"))["last"]:
            Change.objects.filter(id__lte=last).delete()
            LogHorizon.objects.update_or_create(pk=1, defaults={"cursor": last})


def oldest_cursor() -> int:
    return LogHorizon.objects.values_list("cursor", flat=True).first() or 0


def latest_cursor() -> int:
    return Change.objects.aggregate(latest=Max("id"))["latest"] or oldest_cursor()


def entries_after(cursor: int) -> list[Entry]:
    """The next page of changes, oldest first. Raises `CursorExpiredError`."""
    rows = list(Change.objects.filter(id__gt=cursor).annotate(group=F("camera__group")).order_by("id")[:PAGE])
    # After the read, so that an expiry in between cannot pass unnoticed.
    if cursor < oldest_cursor():
        raise CursorExpiredError
    return [
        Entry(row.pk, row.group, data) for row, data in zip(rows, ChangeSerializer(rows, many=True).data, strict=True)
    ]
