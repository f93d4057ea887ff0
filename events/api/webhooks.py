from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import IdField, TimeField, View, list_of, names
from accounts.models import Role, Scope
from events.models import Attempt, Delivery, Lane, Source, Topic, Webhook, choices
from events.webhooks import services
from inference.records import Category, Severity, Verdict

NO_STORE = {"Cache-Control": "no-store"}


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    topics = list_of(Topic.choices, allow_empty=False, help_text="All unless given.")
    sources = list_of(Source.choices, allow_empty=False, help_text="`live` unless given.")
    lanes = list_of(Lane.choices, help_text="`queue` unless given.")
    cameras = serializers.ListField(child=IdField(), required=False, max_length=5000)
    camera_groups = names()
    categories = list_of(choices(Category))
    verdicts = list_of(choices(Verdict))
    min_severity = serializers.ChoiceField(choices(Severity), required=False)
    failing_since = serializers.DateTimeField(read_only=True, allow_null=True)

    class Meta:
        model = Webhook
        fields = [
            "id", "name", "url", "enabled", "topics", "sources", "lanes", "cameras", "camera_groups", "categories",
            "verdicts", "min_severity", "created_at", "failing_since",
        ]  # fmt: skip


class SecretSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="The signing secret, shown only this once.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]


class AttemptSerializer(serializers.ModelSerializer[Attempt]):
    class Meta:
        model = Attempt
        fields = ["at", "status", "problem", "duration_s"]


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    class Meta:
        model = Delivery
        fields = ["id", "message_id", "type", "subject", "state", "queued_at", "due_at", "failures"]


class DeliveryDetailSerializer(DeliverySerializer):
    attempts = AttemptSerializer(many=True)

    class Meta(DeliverySerializer.Meta):
        fields = [*DeliverySerializer.Meta.fields, "body", "attempts"]


class DeliveryFilterSerializer(serializers.Serializer[None]):
    state = serializers.ChoiceField(Delivery.State.choices, required=False)
    subject = serializers.CharField(required=False, help_text="Such as `event 12`.")


class ReplaySerializer(serializers.Serializer[None]):
    delivery = IdField(required=False)
    since = TimeField(required=False)


class ReplayedSerializer(serializers.Serializer[None]):
    replayed = serializers.IntegerField()


class ReceiversView(mixins.RetrieveModelMixin, View):
    scope = Scope.WEBHOOKS
    read_role = Role.ADMINISTRATOR


class DeliveryView(ReceiversView):
    queryset = Delivery.objects.all()
    serializer_class = DeliveryDetailSerializer


class WebhookView(mixins.ListModelMixin, ReceiversView):
    queryset = Webhook.objects.all()
    serializer_class: Any = WebhookSerializer

    @extend_schema(responses={201: SecretSerializer})
    def create(self, request: Request) -> Response:
        webhook, secret = services.add_webhook(self.access, **self.body(WebhookSerializer))
        return Response({**WebhookSerializer(webhook).data, "secret": secret}, 201, headers=NO_STORE)

    def partial_update(self, request: Request, pk: str) -> Response:
        webhook = self.get_object()
        return self.answer(services.change_webhook(self.access, webhook, **self.changes(webhook)))

    def destroy(self, request: Request, pk: str) -> Response:
        services.remove_webhook(self.access, self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses=SecretSerializer)
    @action(["POST"], detail=True)
    def secret(self, request: Request, pk: str) -> Response:
        """Replace the signing secret."""
        secret = services.renew_secret(self.access, webhook := self.get_object())
        return Response({**WebhookSerializer(webhook).data, "secret": secret}, headers=NO_STORE)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(["POST"], detail=True, serializer_class=DeliverySerializer)
    def test(self, request: Request, pk: str) -> Response:
        """Send a signed test message. Its delivery shows how that went."""
        return self.answer(services.send_test(self.access, self.get_object()), 202)

    @extend_schema(request=ReplaySerializer, responses={202: ReplayedSerializer})
    @action(["POST"], detail=True)
    def replay(self, request: Request, pk: str) -> Response:
        """Send again one message, or all since a time, or else all that were given up."""
        return Response(
            {"replayed": services.replay(self.access, self.get_object(), **self.body(ReplaySerializer))}, 202
        )

    @extend_schema(parameters=[DeliveryFilterSerializer], responses=DeliverySerializer(many=True))
    @action(detail=True, serializer_class=DeliverySerializer)
    def deliveries(self, request: Request, pk: str) -> Response:
        return self.page(self.get_object().deliveries.defer("body").filter(**self.query(DeliveryFilterSerializer)))
