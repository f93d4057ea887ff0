"""Reads that the pages and the API share, each in a fixed number of queries."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from accounts.access import Access
from cameras.models import Camera, Clip
from events.api.shapes import light_findings
from events.models import Event, Lane, Mute, State

BATCH = 500
LOOKUPS = {
    "camera": "camera__in",
    "clip": "clip",
    "source": "source__in",
    "category": "category__in",
    "min_severity": "severity__gte",
    "verdict": "verdict__in",
    "lane": "lane__in",
    "review": "review__in",
    "state": "state",
    "reference": "reference",
    "since": "alert_at__gte",
    "until": "alert_at__lt",
}


def matching(access: Access, filters: Mapping[str, Any]) -> QuerySet[Event]:
    """Bare rows. `filters` has the names of `LOOKUPS`, `group`, `road` and `search`."""
    given = {LOOKUPS[name]: value for name, value in filters.items() if name in LOOKUPS and value not in ("", [])}
    rows = Event.objects.filter(**given)
    of_camera = {f"{name}__in": filters[name] for name in ("group", "road") if filters.get(name)}
    if of_camera or access.groups:
        # Ids, not a join: where few cameras match, PostgreSQL would read every event in search of a full page.
        cameras = access.limit(Camera.objects.filter(**of_camera), "group")
        rows = rows.filter(camera__in=list(cameras.values_list("pk", flat=True)))
    if text := filters.get("search"):
        # Ids, not a subquery, so that PostgreSQL can combine the indexes.
        named = Camera.objects.filter(Q(name__icontains=text) | Q(road__icontains=text)).values_list("pk", flat=True)
        rows = rows.filter(Q(description__icontains=text) | Q(reference__icontains=text) | Q(camera__in=list(named)))
    return rows


def events(access: Access, **filters: Any) -> QuerySet[Event]:
    return matching(access, filters).select_related("clip__camera", "camera").prefetch_related(light_findings())


def lane(access: Access, name: str) -> QuerySet[Event]:
    """What is open in one lane, gravest first. The lanes that need no operator also keep what has lapsed."""
    return events(access, lane=[name]).filter(closed_at=None).order_by("-severity", "-id")


def lane_counts(access: Access) -> dict[str, int]:
    return dict(matching(access, {}).filter(closed_at=None).values_list("lane").annotate(Count("id")))


def unacknowledged(access: Access) -> QuerySet[Event]:
    waiting = events(access, state=State.OPEN, lane=[Lane.QUEUE]).exclude(waiting_since=None)
    return waiting.order_by("-severity", "waiting_since")


def mutes(access: Access) -> QuerySet[Mute]:
    """Those in force and those that are planned."""
    return access.limit(Mute.objects.unexpired()).select_related("camera", "zone")


def clips(access: Access) -> QuerySet[Clip]:
    count = Event.objects.filter(clip=OuterRef("pk")).values("clip").annotate(count=Count("id")).values("count")
    rows = access.limit(Clip.objects.select_related("camera"))
    return rows.annotate(event_count=Coalesce(Subquery(count), 0)).order_by("-id")


def in_batches(rows: QuerySet[Event]) -> Iterator[list[Event]]:
    """Oldest first, with no cursor or transaction left open in between: the reader may be slow."""
    last = 0
    while batch := list(rows.select_related("camera").filter(pk__gt=last).order_by("id")[:BATCH]):
        yield batch
        last = batch[-1].pk
