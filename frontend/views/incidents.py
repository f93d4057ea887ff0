from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from cameras.models import Clip
from events import changes, selectors
from events.models import Event, Lane
from frontend.views.pages import page_of


def queue(request: HttpRequest) -> HttpResponse:
    lane = request.GET.get("lane", Lane.QUEUE)
    if lane not in Lane.values:
        raise Http404
    # Read before the events: the socket may then repeat a change, but cannot miss one.
    cursor = changes.latest_cursor()
    counts = dict(Event.objects.values_list("lane").annotate(Count("id")))
    context = {
        "cursor": cursor,
        "lane": lane,
        "lanes": [(value, label, counts.get(value, 0)) for value, label in Lane.choices],
        "page": page_of(request, selectors.events().filter(lane=lane).order_by("-severity", "-id")),
        "busy_clips": selectors.clips().filter(state__in=Clip.IN_PROGRESS).order_by("id"),
        "unjudged_clips": selectors.clips().exclude(problems=[]),
    }
    return render(request, "frontend/incidents.html", context)


def detail(request: HttpRequest, event_id: int) -> HttpResponse:
    cursor = changes.latest_cursor()
    event = get_object_or_404(selectors.events(), pk=event_id)
    return render(request, "frontend/incident.html", {"cursor": cursor, "event": event})
