"""Writes that only the console makes. They refuse as the API does, and are no part of its schema."""

from base64 import b64encode

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.api.base import View
from accounts.models import Role, Scope
from cameras import services
from cameras.api.serializers import camera_field
from cameras.models import Camera, Retention
from events import labels, retention, road_services, selectors
from events.models import Miss


class ConsoleView(View):
    schema = None


class TrialSerializer(serializers.Serializer[None]):
    url = serializers.CharField(max_length=2000)
    username = serializers.CharField(required=False, max_length=500)
    password = serializers.CharField(required=False, max_length=500, trim_whitespace=False)
    verify_tls = serializers.BooleanField(default=True)
    of = camera_field(required=False)


class MissSerializer(serializers.ModelSerializer[Miss]):
    class Meta:
        model = Miss
        fields = ["category", "start_s", "end_s", "note"]


class RetentionSerializer(serializers.ModelSerializer[Retention]):
    class Meta:
        model = Retention
        fields = ["days", "confirmed_days", "track_hours", "history_days", "media_gb"]


class CameraActions(ConsoleView):
    scope = Scope.CAMERAS

    def try_address(self, request: Request) -> Response:
        trial = services.try_address(**self.body(TrialSerializer))
        picture = f"data:image/jpeg;base64,{b64encode(trial.jpeg).decode()}"
        facts = {name: getattr(trial, name) for name in ("problem", "width_px", "height_px", "codec")}
        return Response(facts | {"picture": picture})

    def forget(self, request: Request, pk: int) -> Response:
        road_services.forget_road(self.access, self.access.limit(Camera.objects.all(), "group").get(pk=pk))
        return Response(status=204)


class ClipActions(ConsoleView):
    scope = Scope.CLIPS
    write_role = Role.OPERATOR

    def mark_miss(self, request: Request, pk: int) -> Response:
        labels.mark_miss(self.access, selectors.clips(self.access).get(pk=pk), **self.body(MissSerializer))
        return Response(status=204)

    def remove_miss(self, request: Request, pk: int) -> Response:
        labels.remove_miss(self.access, self.access.limit(Miss.objects.all(), "clip__camera__group").get(pk=pk))
        return Response(status=204)


class SiteActions(ConsoleView):
    scope = Scope.ACCOUNTS

    def set_retention(self, request: Request) -> Response:
        retention.set_policy(**(fields := self.body(RetentionSerializer)))
        audit.record(self.access, "retention.set", **fields)
        return Response(status=204)
