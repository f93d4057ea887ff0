"""Past events and their statistics. Both pages keep their filters in the URL."""

from datetime import UTC, tzinfo
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone

from accounts.access import of_user
from cameras.models import validate_time_zone
from events import selectors
from events.api.queries import EventFilterSerializer
from events.statistics import rank_cameras, summarise
from frontend.views.pages import camera_names, page_of


def index(request: HttpRequest) -> HttpResponse:
    filters, context = _filters(request)
    if filters is not None:
        rows = selectors.events(of_user(request), **filters).order_by("-alert_at", "-id")
        context["page"] = page_of(request, rows.prefetch_related(None))
    return render(request, "frontend/history.html", context)


def statistics(request: HttpRequest) -> HttpResponse:
    filters, context = _filters(request)
    if filters is not None:
        access = of_user(request)
        summary = summarise(access, _zone(request), **{name: value for name, value in filters.items() if value})
        by_hour = {row["hour"]: row["events"] for row in summary["by_hour"]}
        context |= {
            "summary": summary,
            "categories": sorted(summary["by_category"], key=lambda row: -row["events"]),
            "hours": [(hour, by_hour.get(hour, 0)) for hour in range(24)],
            "busiest_hour": max(by_hour.values(), default=1),
            "rows": rank_cameras(access, filters, summary),
            "zone": _zone(request),
        }
    return render(request, "frontend/statistics.html", context)


def _filters(request: HttpRequest) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """The API's own filters, or None if one is wrong, and what the form needs. Times are in the user's zone."""
    given = QueryDict(mutable=True)
    for name, values in request.GET.lists():
        if name != "page" and (filled := [value for value in values if value]):
            given.setlist(name, filled)
    query = EventFilterSerializer(data=given)
    with timezone.override(_zone(request)):
        valid = query.is_valid()
    filters = dict(query.validated_data) if valid else None
    for name in ("since", "until"):
        if filters and name in filters:
            given[name] = filters[name].isoformat()
    context = {"problems": query.errors, "api_query": given.urlencode(), "cameras": camera_names(of_user(request))}
    return filters, context


def _zone(request: HttpRequest) -> tzinfo:
    try:
        validate_time_zone(name := unquote(request.COOKIES.get("vibes_zone", "")))
    except ValidationError:
        return UTC
    return ZoneInfo(name)
