"""The query strings of the API."""

from rest_framework import serializers

from accounts.api.base import IdField, TimeField, list_of, names
from events.models import Lane, Review, Source, State, choices
from inference.records import Category, Severity, Verdict


class EventFilterSerializer(serializers.Serializer[None]):
    """Repeat a parameter to allow several values."""

    camera = serializers.ListField(child=IdField(), required=False, max_length=200)
    group = names()
    road = names()
    clip = IdField(required=False)
    source = list_of(Source.choices)  # type: ignore[assignment]
    category = list_of(choices(Category))
    min_severity = serializers.ChoiceField(choices(Severity), required=False)
    verdict = list_of(choices(Verdict))
    lane = list_of(Lane.choices)
    review = list_of(Review.choices)
    state = serializers.ChoiceField(State.choices, required=False)
    reference = serializers.CharField(required=False, max_length=100)
    since = TimeField(required=False, help_text="Alerts raised at or after this time.")
    until = TimeField(required=False, help_text="Alerts raised before this time.")
    search = serializers.CharField(
        required=False, max_length=100, help_text="Part of the description, reference, camera's name or road."
    )


class FeedSerializer(serializers.Serializer[None]):
    unconfirmed = serializers.BooleanField(default=False, help_text="Also what is in the queue and not yet confirmed.")
    source = list_of(Source.choices, help_text="`live` unless given.")  # type: ignore[assignment]
    group = names()
    road = names()


class CursorSerializer(serializers.Serializer[None]):
    """Needs the log's `latest` cursor in its context."""

    cursor = serializers.IntegerField(required=False, min_value=0)

    def validate_cursor(self, cursor: int) -> int:
        # Waiting for the log to reach it would hide real changes.
        if cursor > self.context["latest"]:
            raise serializers.ValidationError("This cursor is past the end of the log, so it is from another database.")
        return cursor


class OfCameraSerializer(serializers.Serializer[None]):
    camera = IdField(required=False)
