"""The change log: appended in the transaction of each change to an event, and read from a cursor."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Max

from events.api.serializers import ChangeSerializer, EventSerializer
from events.models import Change, Event

PAGE = 200
LOCK_ID = int.from_bytes(b"vibeslog")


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
    Change.objects.create(kind=kind, event_id=event.pk, event=EventSerializer(event).data)


def append_removals(event_ids: Sequence[int]) -> None:
    """Call inside `writing()`. The events' earlier entries go too, since they hold copies."""
    Change.objects.filter(event_id__in=event_ids).delete()
    Change.objects.bulk_create(Change(kind=Change.Kind.REMOVED, event_id=event_id) for event_id in event_ids)


def latest_cursor() -> int:
    return Change.objects.aggregate(latest=Max("id", default=0))["latest"]


def after(cursor: int) -> list[dict[str, Any]]:
    """The next page of changes, oldest first."""
    return list(ChangeSerializer(Change.objects.filter(id__gt=cursor).order_by("id")[:PAGE], many=True).data)
