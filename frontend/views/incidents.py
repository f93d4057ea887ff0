from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.access import of_user
from cameras.models import Clip
from events import changes, selectors
from events.models import Lane
from frontend.views.pages import page_of


def queue(request: HttpRequest) -> HttpResponse:
    lane = request.GET.get("lane", Lane.QUEUE)
    if lane not in Lane.values:
        raise Http404
    # Read before the events: the socket may then repeat a change, but cannot miss one.
    cursor = changes.latest_cursor()
    access = of_user(request)
    counts = selectors.lane_counts(access)
    context = {
        "cursor": cursor,
        "lane": lane,
        "lanes": [(value, label, counts.get(value, 0)) for value, label in Lane.choices],
        "page": page_of(request, selectors.lane(access, lane)),
        "busy_clips": selectors.clips(access).filter(state__in=Clip.IN_PROGRESS).order_by("id"),
        "unjudged_clips": selectors.clips(access).exclude(problems=[]),
    }
    return render(request, "frontend/incidents.html", context)


def detail(request: HttpRequest, event_id: int) -> HttpResponse:
    cursor = changes.latest_cursor()
    event = get_object_or_404(selectors.events(of_user(request)), pk=event_id)
    return render(request, "frontend/incident.html", {"cursor": cursor, "event": event})
