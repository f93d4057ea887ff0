from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.errors import ConflictError
from accounts.models import Role, Scope
from cameras import trails
from cameras.api.serializers import ClipSerializer, TrailSerializer, UploadSerializer
from cameras.models import Clip
from events import clips, retention, selectors, uploads
from events.api.holds import Holdable
from inference.detections import Kind

LONGEST_KEY = 200


class ClipView(mixins.ListModelMixin, mixins.RetrieveModelMixin, Holdable):
    scope = Scope.CLIPS
    write_role = Role.OPERATOR
    serializer_class: Any = ClipSerializer
    parser_classes = [JSONParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Clip]:
        return selectors.clips(self.access)

    @extend_schema(
        request={"multipart/form-data": UploadSerializer},
        parameters=[OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER)],
        responses={201: ClipSerializer, 200: ClipSerializer},
    )
    def create(self, request: Request) -> Response:
        """Upload a clip for analysis. A repeat with the same key gets the first clip, and 200."""
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > LONGEST_KEY or not key.isprintable():
            raise ValidationError({"Idempotency-Key": [f"Use at most {LONGEST_KEY} printable characters."]})
        clip, new = uploads.upload(self.access, key=key, **self.body(UploadSerializer))
        return self.answer(self.get_queryset().get(pk=clip.pk), 201 if new else 200)

    def destroy(self, request: Request, pk: str) -> Response:
        """Erase the clip with its events. This is for administrators."""
        self.access.require(Role.ADMINISTRATOR)
        return self.erase(retention.erase_clip)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop the analysis, and keep what it found."""
        if not clips.cancel_clip(clip := self.get_object()):
            raise ConflictError("The analysis has ended already.")
        audit.record(self.access, "clip.cancel", clip)
        return self.answer(self.get_object())

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Analyse a failed or cancelled clip again."""
        clips.retry_clip(clip := self.get_object())
        audit.record(self.access, "clip.retry", clip)
        return self.answer(self.get_object())

    @extend_schema(responses=TrailSerializer(many=True))
    @action(detail=True, serializer_class=TrailSerializer)
    def tracks(self, request: Request, pk: str) -> Response:
        rows = self.paginate_queryset(self.get_object().tracks.all())
        found = [trails.unpack(row.number, Kind(row.kind), bytes(row.points)) for row in rows]
        return self.get_paginated_response(TrailSerializer(found, many=True).data)
