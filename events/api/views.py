from typing import cast

from django.db.models import QuerySet
from rest_framework import mixins, status, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from cameras.models import Camera, Clip
from events import changes, clips, selectors
from events.api import serializers
from events.models import Event


class CameraViewSet(viewsets.ReadOnlyModelViewSet[Camera]):
    queryset = Camera.objects.all()
    serializer_class = serializers.CameraSerializer


class ClipViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Clip]):
    queryset = selectors.clips()
    serializer_class = serializers.ClipSerializer
    parser_classes = [MultiPartParser]

    def create(self, request: Request) -> Response:
        upload = serializers.UploadSerializer(data=request.data)
        upload.is_valid(raise_exception=True)
        clip = clips.add_clip(upload.validated_data["file"], cast(User, request.user))
        return Response(self.get_serializer(self.get_queryset().get(pk=clip.pk)).data, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: Clip) -> None:
        clips.remove_clip(instance)


class EventViewSet(viewsets.ReadOnlyModelViewSet[Event]):
    serializer_class = serializers.EventSerializer

    def get_queryset(self) -> QuerySet[Event]:
        filters = serializers.EventFilterSerializer(data=self.request.query_params)
        filters.is_valid(raise_exception=True)
        return selectors.events().filter(**filters.validated_data)


class ChangeViewSet(viewsets.ViewSet):
    def list(self, request: Request) -> Response:
        query = serializers.CursorSerializer(data=request.query_params, context={"latest": changes.latest_cursor()})
        query.is_valid(raise_exception=True)
        cursor = query.validated_data.get("cursor", 0)
        page = changes.after(cursor)
        return Response({"cursor": page[-1]["cursor"] if page else cursor, "results": page})
