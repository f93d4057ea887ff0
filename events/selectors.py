"""Reads that the pages and the API share, each in a fixed number of queries."""

from django.db.models import Count, Prefetch, QuerySet

from cameras.models import Clip
from events.models import Event, Finding


def events() -> QuerySet[Event]:
    findings = Prefetch("findings", Finding.objects.defer("framed"))
    return Event.objects.select_related("clip__camera", "camera").prefetch_related(findings)


def clips() -> QuerySet[Clip]:
    return Clip.objects.select_related("camera").annotate(event_count=Count("events")).order_by("-id")
