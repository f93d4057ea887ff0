"""An event and a change as every outlet gives them: REST, the websocket and webhooks."""

from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from events.models import Change, Event, Finding

UNKNOWN = "unknown"
POSITIONS = {True: "lane", False: "shoulder", None: UNKNOWN}


def light_findings() -> "Prefetch[Any]":
    return Prefetch("findings", Finding.objects.defer("framed", "readings"))


@extend_schema_field({"type": "string", "nullable": True, "description": "A path on this server, once it is cut."})
class EvidenceField(serializers.ReadOnlyField):
    def __init__(self) -> None:
        super().__init__(source="*")

    def to_representation(self, finding: Finding) -> str | None:
        name = str(self.field_name)
        return reverse(f"evidence-{name}", args=[finding.pk]) if getattr(finding, name) else None


class FindingSerializer(serializers.ModelSerializer[Finding]):
    box = serializers.ListField(child=serializers.FloatField(), help_text="Left, top, width and height, in pixels.")
    vlm_vehicles = serializers.ListField(child=serializers.CharField())
    storyboard = EvidenceField()
    comparison = EvidenceField()
    video = EvidenceField()
    footage = EvidenceField()

    class Meta:
        model = Finding
        fields = [
            "category", "phase", "alert_s", "start_s", "end_s", "box", "score", "hindsight", "measured", "silenced_by",
            "storyboard", "comparison", "video", "video_start_s", "footage",
            "evidence_problem", "verdict", "verdict_due", "verdict_problem",
            "vlm_model", "vlm_category", "vlm_vehicles", "vlm_description",
        ]  # fmt: skip


class LocationSerializer(serializers.Serializer[Event]):
    camera_name = serializers.CharField(source="camera.name", allow_null=True)
    road = serializers.CharField(source="camera.road", allow_null=True)
    kilometre_post = serializers.FloatField(source="camera.kilometre_post", allow_null=True)
    latitude = serializers.FloatField(source="camera.latitude", allow_null=True)
    longitude = serializers.FloatField(source="camera.longitude", allow_null=True)
    located_by = serializers.SerializerMethodField(help_text="Always `camera`: the vehicle may be far from the post.")
    carriageway = serializers.SerializerMethodField(help_text="The name given to its flow, or `unknown`.")
    position = serializers.SerializerMethodField(help_text="`lane`, `shoulder` or `unknown`.")
    view = serializers.IntegerField()
    flow = serializers.CharField(help_text="The way its carriageway runs in the picture. Empty if it is not known.")

    def get_located_by(self, event: Event) -> str:
        return "camera"

    def get_carriageway(self, event: Event) -> str:
        return event.carriageway or UNKNOWN

    def get_position(self, event: Event) -> str:
        return POSITIONS[event.in_lane]


class EventSerializer(serializers.ModelSerializer[Event]):
    synthetic = serializers.BooleanField(source="camera.synthetic", default=False)
    started_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True, help_text="When the camera saw it end.")
    location = LocationSerializer(source="*")
    findings = FindingSerializer(many=True)

    class Meta:
        model = Event
        fields = [
            "id", "version", "source", "clip", "camera", "synthetic", "category", "severity", "lane", "verdict",
            "description", "location", "out_of_view", "state", "review", "taken_by", "waiting_since", "overdue",
            "dismiss_reason", "reference", "hold_reference", "created_at", "updated_at", "alert_at", "started_at",
            "ended_at", "acknowledged_at", "closed_at", "alert_s", "start_s", "end_s", "findings",
        ]  # fmt: skip


@extend_schema_field(EventSerializer)
class StoredEventField(serializers.JSONField):
    """An event that was serialised when it changed."""


class ChangeSerializer(serializers.ModelSerializer[Change]):
    cursor = serializers.IntegerField(source="id")
    event = StoredEventField(allow_null=True)

    class Meta:
        model = Change
        fields = ["cursor", "kind", "at", "event_id", "event"]


def event_data(event: Event) -> dict[str, Any]:
    prefetch_related_objects([event], light_findings())
    return EventSerializer(event).data
