"""Counts of events, for any filter that the list of events takes."""

from datetime import UTC, timedelta, tzinfo
from typing import Any

from django.db.models import Avg, Count, F, Max, Q
from django.db.models.functions import ExtractHour, TruncDate
from django.utils import timezone

from accounts.access import Access
from events import selectors
from events.models import Review, Source

DEFAULT_SPAN = timedelta(days=7)


def summarise(access: Access, time_zone: tzinfo = UTC, **filters: Any) -> dict[str, Any]:
    """Of live cameras and the last week, unless the filters say otherwise."""
    until = filters.get("until") or timezone.now()
    span = {"since": filters.get("since") or until - DEFAULT_SPAN, "until": until}
    rows = selectors.matching(access, {"source": [Source.LIVE]} | filters | span)
    counts = {
        "events": Count("id"),
        "confirmed": Count("id", filter=Q(review=Review.CONFIRMED)),
        "dismissed": Count("id", filter=Q(review=Review.DISMISSED)),
    }

    def by(*fields: str, **expressions: Any) -> list[dict[str, Any]]:
        return list(rows.values(*fields, **expressions).annotate(**counts).order_by(*fields, *expressions))

    wait = F("acknowledged_at") - F("alert_at")
    totals = rows.aggregate(**counts, acknowledged=Count("acknowledged_at"), mean=Avg(wait), longest=Max(wait))
    waits = {f"{name}_acknowledge_s": _seconds(totals.pop(name)) for name in ("mean", "longest")}
    cameras = by("camera", name=F("camera__name"))
    return (span | totals | waits) | {
        "by_category": by("category"),
        "by_camera": [row | {"dismissed_share": row["dismissed"] / row["events"]} for row in cameras],
        "by_hour": by(hour=ExtractHour("alert_at", tzinfo=time_zone)),
        "by_day": by(day=TruncDate("alert_at", tzinfo=time_zone)),
    }


def _seconds(wait: timedelta | None) -> float | None:
    return None if wait is None else wait.total_seconds()
