"""Events, their review, their statistics and the change log."""

from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.api.base import View, filtered_by
from accounts.api.errors import Refusal
from accounts.api.pagination import NewestFirst
from accounts.models import Role, Scope
from cameras.api.serializers import TrailSerializer
from cameras.models import validate_time_zone
from events import changes, records, retention, review, selectors, statistics
from events.api.holds import Holdable
from events.api.queries import CursorSerializer, EventFilterSerializer
from events.api.shapes import ChangeSerializer, EventSerializer
from events.feeds import export
from events.models import Action, Event, choices
from events.streaming import stream
from inference.records import Category


class VersionSerializer(serializers.Serializer[None]):
    version = serializers.IntegerField(help_text="The version that you decided on. Any other gets 409.")


class DismissSerializer(VersionSerializer):
    reason = serializers.CharField(source="text", max_length=review.LONGEST_TEXT[Action.Kind.DISMISS])


class RecategoriseSerializer(VersionSerializer):
    category = serializers.ChoiceField(choices(Category), source="text")


class ReferenceSerializer(VersionSerializer):
    reference = serializers.CharField(
        source="text", allow_blank=True, max_length=review.LONGEST_TEXT[Action.Kind.REFERENCE]
    )


class NoteSerializer(serializers.Serializer[None]):
    text = serializers.CharField(max_length=review.LONGEST_TEXT[Action.Kind.NOTE])


class ActionSerializer(serializers.ModelSerializer[Action]):
    class Meta:
        model = Action
        fields = ["id", "kind", "at", "actor", "text", "undone"]


class MotionSerializer(serializers.Serializer[Any]):
    category = serializers.CharField()
    readings = serializers.ListField(child=serializers.DictField(child=serializers.FloatField(allow_null=True)))
    trails = TrailSerializer(many=True, help_text="The subject first. Empty until the evidence window has passed.")


class LatestAlertFirst(NewestFirst):
    ordering = ("-alert_at", "-id")


def reviewing(kind: Action.Kind, body: type[serializers.Serializer[None]] = VersionSerializer) -> Callable[..., Any]:
    def handler(view: "EventView", request: Request, pk: str) -> Response:
        given = view.body(body)
        return view.answer(review.act(view.access, int(pk), kind, given.get("version"), given.get("text", "")))

    handler.__name__ = kind.value
    return extend_schema(request=body, summary=kind.label)(action(["POST"], True, write_role=Role.OPERATOR)(handler))


@filtered_by(EventFilterSerializer)
class EventView(mixins.ListModelMixin, mixins.RetrieveModelMixin, Holdable):
    scope = Scope.EVENTS
    serializer_class = EventSerializer
    pagination_class = LatestAlertFirst

    acknowledge = reviewing(Action.Kind.ACKNOWLEDGE)
    release = reviewing(Action.Kind.RELEASE)
    confirm = reviewing(Action.Kind.CONFIRM)
    dismiss = reviewing(Action.Kind.DISMISS, DismissSerializer)
    recategorise = reviewing(Action.Kind.RECATEGORISE, RecategoriseSerializer)
    note = reviewing(Action.Kind.NOTE, NoteSerializer)
    reference = reviewing(Action.Kind.REFERENCE, ReferenceSerializer)
    close = reviewing(Action.Kind.CLOSE)
    reopen = reviewing(Action.Kind.REOPEN)
    undo = reviewing(Action.Kind.UNDO)

    def get_queryset(self) -> QuerySet[Event]:
        return selectors.events(self.access, **self.query(EventFilterSerializer) if self.action == "list" else {})

    def destroy(self, request: Request, pk: str) -> Response:
        """Erase the event with its evidence."""
        return self.erase(retention.erase_event)

    @extend_schema(responses=ActionSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def history(self, request: Request, pk: str) -> Response:
        return Response(ActionSerializer(self.get_object().actions.all(), many=True).data)

    @extend_schema(responses=MotionSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def tracks(self, request: Request, pk: str) -> Response:
        """For each finding, the tracks involved and the subject's motion against the band of normal."""
        rows = [
            {"category": category, "readings": readings, "trails": records.from_json(framed).trails if framed else []}
            for category, readings, framed in self.get_object().findings.values_list("category", "readings", "framed")
        ]
        return Response(MotionSerializer(rows, many=True).data)

    @extend_schema(parameters=[EventFilterSerializer], responses={(200, "text/csv"): str})
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        rows = selectors.matching(self.access, self.query(EventFilterSerializer))
        audit.record(self.access, "events.export", query=request.query_params.urlencode()[:1000])
        response = stream(request, export.table(rows), "text/csv; charset=utf-8")
        response["Content-Disposition"] = 'attachment; filename="events.csv"'
        return response


class StatisticsQuerySerializer(EventFilterSerializer):
    time_zone = serializers.CharField(default="UTC", validators=[validate_time_zone], help_text="Of hours and days.")


class CountsSerializer(serializers.Serializer[Any]):
    events = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    dismissed = serializers.IntegerField()


class CategoryCountsSerializer(CountsSerializer):
    category = serializers.CharField()


class CameraCountsSerializer(CountsSerializer):
    camera = serializers.IntegerField(allow_null=True)
    name = serializers.CharField(allow_null=True)
    dismissed_share = serializers.FloatField()


class HourCountsSerializer(CountsSerializer):
    hour = serializers.IntegerField()


class DayCountsSerializer(CountsSerializer):
    day = serializers.DateField()


class StatisticsSerializer(CountsSerializer):
    since = serializers.DateTimeField()
    until = serializers.DateTimeField()
    acknowledged = serializers.IntegerField()
    mean_acknowledge_s = serializers.FloatField(allow_null=True)
    longest_acknowledge_s = serializers.FloatField(allow_null=True)
    by_category = CategoryCountsSerializer(many=True)
    by_camera = CameraCountsSerializer(many=True)
    by_hour = HourCountsSerializer(many=True)
    by_day = DayCountsSerializer(many=True)


class ChangePageSerializer(serializers.Serializer[None]):
    cursor = serializers.IntegerField(help_text="Send this next.")
    latest = serializers.IntegerField(help_text="The end of the log. There is more to read while `cursor` is less.")
    results = ChangeSerializer(many=True)


class SummaryView(View):
    scope = Scope.EVENTS

    @extend_schema(parameters=[StatisticsQuerySerializer], responses=StatisticsSerializer)
    def statistics(self, request: Request) -> Response:
        """Of live cameras and the last 7 days, unless told otherwise."""
        filters = self.query(StatisticsQuerySerializer)
        summary = statistics.summarise(self.access, ZoneInfo(filters.pop("time_zone")), **filters)
        return Response(StatisticsSerializer(summary).data)

    @extend_schema(parameters=[CursorSerializer], responses=ChangePageSerializer)
    def change_log(self, request: Request) -> Response:
        """Changes after the cursor, oldest first. With no cursor, from the oldest that is kept."""
        latest = changes.latest_cursor()
        query = CursorSerializer(data=request.query_params, context={"latest": latest})
        query.is_valid(raise_exception=True)
        cursor = query.validated_data["cursor"] if "cursor" in query.validated_data else changes.oldest_cursor()
        try:
            page = changes.entries_after(cursor)
        except changes.CursorExpiredError:
            advice = "Note `latest` from /api/v1/changes/, read /api/v1/events/ afresh, then go on from that cursor."
            raise Refusal(410, f"Changes after this cursor have expired. {advice}") from None
        cursor = page[-1].cursor if page else cursor
        results = [entry.data for entry in page if entry.is_for(self.access)]
        return Response({"cursor": cursor, "latest": max(latest, cursor), "results": results})
