from django.urls import reverse
from rest_framework import serializers

from cameras.models import Camera, Clip
from events.models import Change, Event, Finding, Lane

MAX_ID = 2**63 - 1


class CameraSerializer(serializers.ModelSerializer[Camera]):
    class Meta:
        model = Camera
        fields = ["id", "name", "synthetic", "created_at"]


class ClipSerializer(serializers.ModelSerializer[Clip]):
    event_count = serializers.IntegerField()

    class Meta:
        model = Clip
        fields = [
            "id", "name", "size_bytes", "camera", "created_at", "state", "fully_judged", "problems", "event_count",
            "analysed_s", "duration_s", "width_px", "height_px", "detector", "detector_notice", "started_at",
            "finished_at",
        ]  # fmt: skip


class UploadSerializer(serializers.Serializer[None]):
    # An empty file is taken, so that it fails in the list of clips like any other that is not video.
    file = serializers.FileField(allow_empty_file=True)


class FindingSerializer(serializers.ModelSerializer[Finding]):
    storyboard = serializers.SerializerMethodField()
    comparison = serializers.SerializerMethodField()

    class Meta:
        model = Finding
        fields = [
            "category", "phase", "alert_s", "start_s", "end_s", "box", "score", "hindsight", "measured",
            "storyboard", "comparison", "evidence_problem", "verdict", "verdict_due", "verdict_problem",
            "vlm_model", "vlm_category", "vlm_vehicles", "vlm_description",
        ]  # fmt: skip

    def get_storyboard(self, finding: Finding) -> str | None:
        return reverse("evidence", args=[finding.pk, "storyboard"]) if finding.storyboard else None

    def get_comparison(self, finding: Finding) -> str | None:
        return reverse("evidence", args=[finding.pk, "comparison"]) if finding.comparison else None


class EventSerializer(serializers.ModelSerializer[Event]):
    synthetic = serializers.BooleanField(source="camera.synthetic", default=False)
    findings = FindingSerializer(many=True)

    class Meta:
        model = Event
        fields = [
            "id", "version", "clip", "camera", "synthetic", "created_at", "category", "severity", "lane", "verdict",
            "description", "alert_s", "start_s", "end_s", "findings",
        ]  # fmt: skip


class EventFilterSerializer(serializers.Serializer[None]):
    clip = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    camera = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    lane = serializers.ChoiceField(Lane.choices, required=False)


class ChangeSerializer(serializers.ModelSerializer[Change]):
    cursor = serializers.IntegerField(source="id")

    class Meta:
        model = Change
        fields = ["cursor", "kind", "at", "event_id", "event"]


class CursorSerializer(serializers.Serializer[None]):
    """Needs the log's `latest` cursor in its context."""

    cursor = serializers.IntegerField(required=False, min_value=0)

    def validate_cursor(self, cursor: int) -> int:
        # Waiting for the log to reach it would hide real changes.
        if cursor > self.context["latest"]:
            raise serializers.ValidationError("This cursor is past the end of the log, so it is from another database.")
        return cursor
