"""What an operator watches."""

import time
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from accounts.access import of_user
from cameras import selectors as cameras
from cameras.models import Clip
from events import changes, selectors
from events.api.shapes import EventSerializer
from events.models import Lane, State
from frontend.words import WORDS

MOST_CARDS = 300


@never_cache
def index(request: HttpRequest) -> HttpResponse:
    # Read before the events: the socket may then repeat a change, but cannot miss one.
    cursor = changes.latest_cursor()
    access, context = of_user(request), _lanes(request)
    # A refresh of the notes leaves the cards alone, since the socket keeps those current.
    events = [] if "X-Refresh" in request.headers else selectors.lane(access, context["lane"])[:MOST_CARDS]
    context |= {
        "cursor": cursor,
        "events": EventSerializer(events, many=True).data,  # type: ignore[arg-type]
        "most_cards": MOST_CARDS,
        "has_cameras": cameras.visible(access).filter(enabled=True).exclude(url="").exists(),
        "busy_clips": selectors.clips(access).filter(state__in=Clip.IN_PROGRESS).order_by("id"),
        "unjudged_clips": selectors.clips(access).exclude(problems=[]),
    }
    return render(request, "frontend/incidents.html", context)


def lanes(request: HttpRequest) -> HttpResponse:
    return render(request, "frontend/parts/lanes.html", _lanes(request))


@never_cache
def pulse(request: HttpRequest) -> HttpResponse:
    """What is wrong with the watch. Asking renews the session, so an open console does not expire."""
    if request.session.get("renewed_hour") != (hour := int(time.time() // 3600)):
        request.session["renewed_hour"] = hour
    return render(request, "frontend/parts/pulse.html")


def handover(request: HttpRequest) -> HttpResponse:
    cursor, access = changes.latest_cursor(), of_user(request)
    open_events = selectors.events(access, state=State.OPEN, lane=[Lane.QUEUE]).prefetch_related(None)
    among = list(cameras.visible(access).exclude(url=""))
    context = {
        "cursor": cursor,
        "events": open_events.order_by("-severity", "id")[:MOST_CARDS],
        "open_count": open_events.count(),
        "mutes": selectors.mutes(access).order_by("expires_at"),
        "disabled": [camera for camera in among if not camera.enabled],
        "contraflows": [camera for camera in among if camera.in_contraflow],
    }
    return render(request, "frontend/handover.html", context)


def _lanes(request: HttpRequest) -> dict[str, Any]:
    if (lane := request.GET.get("lane", Lane.QUEUE.value)) not in Lane.values:
        raise Http404
    counts = selectors.lane_counts(of_user(request))
    rows = [(name, label, counts.get(name, 0)) for name, label in WORDS["lane"].items()]
    return {"lane": lane, "lanes": rows, "lane_count": counts.get(lane, 0)}
