from collections.abc import Iterator

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from accounts.api.base import View
from accounts.models import Scope
from events.api.queries import FeedSerializer
from events.feeds import datex, geojson, publishing
from events.streaming import stream


class FeedView(View):
    """Events from live cameras that an operator confirmed, with those that ended or were cancelled in the last hour."""

    scope = Scope.FEEDS

    @extend_schema(parameters=[FeedSerializer], responses={(200, "application/xml"): str})
    def datex(self, request: Request) -> HttpResponseBase:
        return stream(request, datex.publication(self._items()), "application/xml")

    @extend_schema(parameters=[FeedSerializer], responses={(200, "application/geo+json"): dict})
    def geojson(self, request: Request) -> HttpResponseBase:
        return stream(request, geojson.collection(self._items()), "application/geo+json")

    def _items(self) -> Iterator[publishing.Item]:
        return publishing.items(self.access, **self.query(FeedSerializer))
