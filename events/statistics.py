"""Counts of events, for any filter that the list of events takes."""

from collections.abc import Mapping
from datetime import UTC, timedelta, tzinfo
from typing import Any

from django.db.models import Avg, Count, F, Max, Q
from django.db.models.functions import ExtractHour, TruncDate
from django.utils import timezone

from accounts.access import Access
from cameras import selectors as camera_selectors
from events import selectors
from events.models import Review, Source

DEFAULT_SPAN = timedelta(days=7)
# A camera is called noisy when at least this many of its alerts, and this share of them, were dismissed.
NOISY_DISMISSALS, NOISY_SHARE = 3, 0.5
NO_EVENTS = {"events": 0, "confirmed": 0, "dismissed": 0, "dismissed_share": None}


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


def rank_cameras(access: Access, filters: Mapping[str, Any], summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The noisiest first. Only those that the filters let through, since any other would seem to have been quiet."""
    lookups = {"camera": "pk__in", "group": "group__in", "road": "road__in"}
    given = {lookup: filters[name] for name, lookup in lookups.items() if filters.get(name)}
    cameras = list(camera_selectors.visible(access).filter(**given))
    available = camera_selectors.availabilities(cameras, summary["since"], summary["until"])
    counted = {row["camera"]: row for row in summary["by_camera"]}
    rows = []
    for camera in cameras:
        row = NO_EVENTS | counted.get(camera.pk, {}) | {"camera": camera, "availability": available[camera.pk]}
        rows.append(row | {"noisy": row["dismissed"] >= NOISY_DISMISSALS and row["dismissed_share"] >= NOISY_SHARE})
    return sorted(rows, key=lambda row: (not row["noisy"], -row["dismissed"], -row["events"]))


def _seconds(wait: timedelta | None) -> float | None:
    return None if wait is None else wait.total_seconds()
