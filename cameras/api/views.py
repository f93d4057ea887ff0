from datetime import timedelta
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import View, filtered_by
from accounts.models import Scope
from cameras import administration, importing, selectors, services
from cameras.api import serializers
from cameras.models import Camera

LONGEST_TRACK_SPAN = timedelta(minutes=10)
MOST_TRAILS = 5000


@filtered_by(serializers.CameraFilterSerializer)
class CameraView(mixins.ListModelMixin, mixins.RetrieveModelMixin, View):
    scope = Scope.CAMERAS
    serializer_class: Any = serializers.CameraSerializer

    def get_queryset(self) -> QuerySet[Camera]:
        filters = self.query(serializers.CameraFilterSerializer) if self.action == "list" else {}
        return selectors.visible(self.access).filter(**filters)

    def create(self, request: Request) -> Response:
        return self.answer(administration.save_camera(self.access, None, **self.body(self.serializer_class)), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        camera = self.get_object()
        return self.answer(administration.save_camera(self.access, camera, **self.changes(camera)))

    @extend_schema(request=serializers.ImportSerializer, responses=serializers.ImportOutcomeSerializer)
    @action(["POST"], detail=False, url_path="import", url_name="import", parser_classes=[MultiPartParser])
    def import_file(self, request: Request) -> Response:
        """Add and change cameras from a spreadsheet: all of its rows, or none."""
        given = self.body(serializers.ImportSerializer)
        outcome = importing.import_cameras(self.access, given["file"].read(), store=given["store"])
        return Response(serializers.ImportOutcomeSerializer(outcome).data)

    @extend_schema(responses=serializers.OutageSerializer(many=True))
    @action(detail=True, serializer_class=serializers.OutageSerializer)
    def outages(self, request: Request, pk: str) -> Response:
        return self.page(selectors.outages(self.get_object()))

    @extend_schema(responses=serializers.MinuteSerializer(many=True))
    @action(detail=True, serializer_class=serializers.MinuteSerializer)
    def minutes(self, request: Request, pk: str) -> Response:
        """Traffic in each minute. One with no entry was not seen."""
        return self.page(selectors.minutes(self.get_object()))

    @extend_schema(parameters=[serializers.SpanSerializer])
    @action(detail=True, serializer_class=serializers.AvailabilitySerializer)
    def availability(self, request: Request, pk: str) -> Response:
        camera, span = self.get_object(), self.query(serializers.SpanSerializer)
        return Response({"availability": selectors.availability(camera, span["since"], span["until"])})

    @action(detail=True, serializer_class=serializers.SceneSerializer)
    def scene(self, request: Request, pk: str) -> Response:
        """The learned road of the present view, with the flows that can be named."""
        if (scene := selectors.learned_road(self.get_object())) is None:
            raise Http404
        return self.answer(scene)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        """The latest picture. A dead camera keeps its last, so read `X-Taken-At`."""
        if (picture := services.present_picture(self.get_object())) is None:
            raise Http404
        headers = {"X-Taken-At": picture.taken_at.isoformat(), "Cache-Control": "no-store"}
        return HttpResponse(bytes(picture.jpeg), content_type="image/jpeg", headers=headers)

    @extend_schema(parameters=[serializers.SpanSerializer], responses=serializers.LiveTrailSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def tracks(self, request: Request, pk: str) -> Response:
        camera, span = self.get_object(), self.query(serializers.SpanSerializer)
        found = list(islice(selectors.recent_tracks(camera, span["since"], span["until"]), MOST_TRAILS + 1))
        if span["until"] - span["since"] > LONGEST_TRACK_SPAN or len(found) > MOST_TRAILS:
            raise ValidationError({"until": [f"Ask for at most 10 minutes and {MOST_TRAILS} tracks at a time."]})
        rows = [{"origin_at": origin_at, "trail": trail} for origin_at, trail in found]
        return Response(serializers.LiveTrailSerializer(rows, many=True).data)


class HealthView(View):
    scope = Scope.CAMERAS
    serializer_class = serializers.CoverageSerializer

    def coverage(self, request: Request) -> Response:
        return Response({"coverage": selectors.coverage(selectors.visible(self.access))})
