"""The steps of upload.js."""

from rest_framework import serializers
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import TimeField
from accounts.models import Role, Scope
from cameras.api.serializers import camera_field
from events import pieces
from frontend.views.actions import ConsoleView


class KeySerializer(serializers.Serializer[None]):
    key = serializers.CharField(max_length=1000)


class BeginSerializer(KeySerializer):
    size_bytes = serializers.IntegerField(min_value=0)


class PieceSerializer(KeySerializer):
    offset = serializers.IntegerField(min_value=0)
    piece = serializers.FileField()


class FinishSerializer(BeginSerializer):
    name = serializers.RegexField(r"[^./]", max_length=255)
    camera = camera_field(required=False)
    recorded_at = TimeField(required=False)


class Uploads(ConsoleView):
    scope = Scope.CLIPS
    write_role = Role.OPERATOR
    parser_classes = [JSONParser, MultiPartParser]

    def begin(self, request: Request) -> Response:
        return Response({"offset": pieces.begin(self.access, **self.body(BeginSerializer))})

    def piece(self, request: Request) -> Response:
        return Response({"offset": pieces.add(self.access, **self.body(PieceSerializer))})

    def finish(self, request: Request) -> Response:
        return Response({"id": pieces.finish(self.access, **self.body(FinishSerializer)).pk}, 201)

    def discard(self, request: Request) -> Response:
        pieces.discard(self.access, **self.body(KeySerializer))
        return Response(status=204)
