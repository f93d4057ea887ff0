from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.api.base import TimeField, VisibleField
from cameras import selectors
from cameras.models import Camera, Clip, Minute, Outage, SavedScene, State


class HealthSerializer(serializers.Serializer[selectors.Status]):
    state = serializers.ChoiceField(State.choices)
    fault = serializers.BooleanField(help_text="The road is not being seen.")
    cause = serializers.CharField()
    since = serializers.DateTimeField(allow_null=True)
    frame_age_s = serializers.FloatField(allow_null=True)
    rate_hz = serializers.FloatField()
    overloaded = serializers.BooleanField()
    view = serializers.IntegerField(allow_null=True)


# One for every camera in a list: making a serializer costs more than using it.
_HEALTH = HealthSerializer()


class CameraSerializer(serializers.ModelSerializer[Camera]):
    # Not the model's own field, whose check of uniqueness `cameras.services` makes.
    name = serializers.CharField(max_length=200)
    username = serializers.CharField(write_only=True, required=False, allow_blank=True, max_length=500)
    password = serializers.CharField(
        write_only=True, required=False, allow_blank=True, max_length=500, trim_whitespace=False
    )
    sensitivity = serializers.DictField(child=serializers.CharField(), required=False)
    has_credentials = serializers.BooleanField(read_only=True)
    contraflow = serializers.CharField(read_only=True)
    health = serializers.SerializerMethodField()

    class Meta:
        model = Camera
        read_only_fields = ["synthetic", "contraflow_until"]
        fields = [
            "id", "name", "road", "kilometre_post", "latitude", "longitude", "time_zone", "group", "url", "username",
            "password", "has_credentials", "verify_tls", "enabled", "sensitivity", "contraflow", "contraflow_until",
            "synthetic", "created_at", "health",
        ]  # fmt: skip

    @extend_schema_field(HealthSerializer)
    def get_health(self, camera: Camera) -> dict[str, Any]:
        return _HEALTH.to_representation(selectors.health_of(camera))

    def to_representation(self, camera: Camera) -> dict[str, Any]:
        data = super().to_representation(camera)
        # The address of a camera inside the network is of use only to whoever maintains it.
        return data if self.context["view"].access.administers else data | {"url": ""}


class CameraFilterSerializer(serializers.Serializer[None]):
    group = serializers.CharField(required=False)
    road = serializers.CharField(required=False)
    search = serializers.CharField(required=False, source="name__icontains", help_text="Part of the name.")


class CoverageSerializer(serializers.Serializer[None]):
    coverage = serializers.DictField(child=serializers.IntegerField(), help_text="Cameras in each state.")


class AvailabilitySerializer(serializers.Serializer[None]):
    availability = serializers.FloatField(
        allow_null=True, help_text="The share of the time that lay in no outage. Null for a disabled camera."
    )


class SpanSerializer(serializers.Serializer[None]):
    since = TimeField()
    until = TimeField()


class OutageSerializer(serializers.ModelSerializer[Outage]):
    class Meta:
        model = Outage
        fields = ["id", "state", "cause", "started_at", "ended_at"]


class MinuteSerializer(serializers.ModelSerializer[Minute]):
    class Meta:
        model = Minute
        fields = ["at", "seen_s", "vehicles", "pace"]


class SceneSerializer(serializers.ModelSerializer[SavedScene]):
    class Meta:
        model = SavedScene
        fields = ["view", "arrows", "saved_at"]


class TrailSerializer(serializers.Serializer[Any]):
    track = serializers.IntegerField(source="track_id")
    kind = serializers.CharField(source="kind.noun")
    times_s = serializers.ListField(child=serializers.FloatField())
    boxes = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="Left, top, right, bottom, in pixels."
    )


class LiveTrailSerializer(serializers.Serializer[Any]):
    origin_at = serializers.DateTimeField(help_text="Second 0 of `times_s`.")
    trail = TrailSerializer()


class ClipSerializer(serializers.ModelSerializer[Clip]):
    event_count = serializers.IntegerField()
    fully_judged = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Clip
        fields = [
            "id", "name", "size_bytes", "camera", "recorded_at", "created_at", "state", "fully_judged", "problems",
            "event_count", "analysed_s", "duration_s", "width_px", "height_px", "detector", "detector_notice",
            "started_at", "finished_at", "hold_reference",
        ]  # fmt: skip


def camera_field(**options: Any) -> VisibleField:
    return VisibleField("group", queryset=Camera.objects.all(), **options)


class UploadSerializer(serializers.Serializer[None]):
    # An empty file is taken, so that it fails in the list of clips like any other that is not video.
    file = serializers.FileField(allow_empty_file=True)
    camera = camera_field(required=False, allow_null=True)
    recorded_at = TimeField(required=False, allow_null=True, help_text="When the first frame was filmed.")


class ImportSerializer(serializers.Serializer[None]):
    file = serializers.FileField(help_text="CSV in UTF-8, or .xlsx.")
    store = serializers.BooleanField(default=False, help_text="Without it, this is a preview.")


class ImportRowSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField()
    action = serializers.ChoiceField(["add", "change", "unchanged", "error"])
    camera = serializers.DictField()
    problems = serializers.DictField(source="errors", child=serializers.ListField(child=serializers.CharField()))


class ImportOutcomeSerializer(serializers.Serializer[Any]):
    stored = serializers.BooleanField(help_text="False for a preview, and if any row has a problem.")
    ignored_columns = serializers.ListField(child=serializers.CharField())
    rows = ImportRowSerializer(many=True)
