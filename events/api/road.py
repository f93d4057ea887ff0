"""Zones, mutes, carriageway names and contraflows."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import TimeField, View, VisibleField, filtered_by, list_of
from accounts.models import Role, Scope
from cameras.api import views as cameras
from cameras.api.serializers import camera_field
from cameras.models import Camera
from events import retention, road_services, selectors
from events.api.holds import Erasable
from events.api.queries import OfCameraSerializer
from events.models import Carriageway, Mute, Zone, choices
from inference.records import Category, Flow


def view_field() -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, max_value=10**9, help_text="As in `health.view`.")


class ZoneSerializer(serializers.ModelSerializer[Zone]):
    camera = camera_field()
    view = view_field()
    points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(min_value=0, max_value=1), min_length=2, max_length=2),
        min_length=3,
        max_length=road_services.MOST_POINTS,
        help_text="Corners as [x, y], in shares of the picture's width and height from its top left.",
    )

    class Meta:
        model = Zone
        fields = ["id", "camera", "view", "name", "kind", "points"]


class CarriagewaySerializer(serializers.ModelSerializer[Carriageway]):
    camera = camera_field()
    view = view_field()

    class Meta:
        model = Carriageway
        fields = ["id", "camera", "view", "flow", "name"]
        validators: list[Any] = []


class MuteSerializer(serializers.ModelSerializer[Mute]):
    camera = camera_field()
    zone = VisibleField("camera__group", queryset=Zone.objects.all(), required=False, allow_null=True)
    categories = list_of(choices(Category), help_text="Empty means all but wrong-way driving and collisions.")
    starts_at = TimeField(required=False)
    expires_at = TimeField()

    class Meta:
        model = Mute
        fields = ["id", "camera", "zone", "categories", "reason", "starts_at", "expires_at", "created_by"]
        read_only_fields = ["created_by"]


class ContraflowSerializer(serializers.Serializer[None]):
    change = serializers.ChoiceField([Camera.RELEARN, *(flow.value for flow in Flow)], help_text="The flow to reverse.")
    until = TimeField()
    reason = serializers.CharField(max_length=500)


class CameraView(cameras.CameraView, Erasable):
    def destroy(self, request: Request, pk: str) -> Response:
        """Erase the camera with its events and clips. To keep those, disable it."""
        return self.erase(retention.erase_camera)

    @extend_schema(request=ContraflowSerializer)
    @action(["POST"], detail=True, write_role=Role.OPERATOR)
    def contraflow(self, request: Request, pk: str) -> Response:
        """Reverse one learned flow, or learn the view afresh, until a set time."""
        road_services.plan_contraflow(self.access, self.get_object(), **self.body(ContraflowSerializer))
        return self.answer(self.get_object())

    @extend_schema(request=None)
    @contraflow.mapping.delete
    def end_contraflow(self, request: Request, pk: str) -> Response:
        road_services.end_contraflow(self.access, self.get_object())
        return Response(status=204)


@filtered_by(OfCameraSerializer)
class RoadView(mixins.ListModelMixin, mixins.RetrieveModelMixin, View):
    scope = Scope.CAMERAS

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return self.access.limit(queryset).filter(**self.query(OfCameraSerializer) if self.action == "list" else {})


class LayoutView(RoadView):
    save: Any

    def create(self, request: Request) -> Response:
        fields = self.body(self.get_serializer_class())
        return self.answer(self.save(self.access, self.get_queryset().model(**fields)), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        row = self.get_object()
        for name, value in self.changes(row).items():
            if name == "camera" and value != row.camera:
                raise serializers.ValidationError({"camera": ["It cannot move to another camera."]})
            setattr(row, name, value)
        return self.answer(self.save(self.access, row))

    def destroy(self, request: Request, pk: str) -> Response:
        road_services.remove(self.access, self.get_object())
        return Response(status=204)


class ZoneView(LayoutView):
    queryset = Zone.objects.all()
    serializer_class = ZoneSerializer
    save = staticmethod(road_services.save_zone)


class CarriagewayView(LayoutView):
    queryset = Carriageway.objects.all()
    serializer_class = CarriagewaySerializer
    save = staticmethod(road_services.save_carriageway)


class MuteView(RoadView):
    """Mutes that are in force or planned."""

    write_role = Role.OPERATOR
    serializer_class = MuteSerializer

    def get_queryset(self) -> QuerySet[Mute]:
        return selectors.mutes(self.access)

    def create(self, request: Request) -> Response:
        return self.answer(road_services.add_mute(self.access, **self.body(MuteSerializer)), 201)

    def destroy(self, request: Request, pk: str) -> Response:
        """End the mute now."""
        road_services.end_mute(self.access, self.get_object())
        return Response(status=204)
