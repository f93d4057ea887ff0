"""Holding for a case, and erasing."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.api.base import View
from accounts.errors import ConflictError
from accounts.models import Role
from events import retention


class HoldSerializer(serializers.Serializer[None]):
    hold_reference = serializers.CharField(max_length=100, help_text="The case for which it is kept.")


class Erasable(View):
    def erase(self, erase: Callable[[Any], None]) -> Response:
        subject = self.get_object()
        # A deleted row forgets its id.
        was = type(subject)(pk=subject.pk)
        try:
            erase(subject)
        except ValidationError as error:
            raise ConflictError(error.messages[0]) from None
        audit.record(self.access, f"{subject._meta.model_name}.erase", was, name=str(subject))
        return Response(status=204)


class Holdable(Erasable):
    @extend_schema(request=HoldSerializer)
    @action(["POST"], detail=True, write_role=Role.OPERATOR)
    def hold(self, request: Request, pk: str) -> Response:
        """Keep it from retention and erasure. Only an administrator can lift a hold."""
        subject = self.get_object()
        retention.hold(subject, self.body(HoldSerializer)["hold_reference"])
        audit.record(self.access, "hold.place", subject, reference=subject.hold_reference)
        return self.answer(self.get_object())

    @extend_schema(request=None)
    @action(["POST"], detail=True, url_path="lift-hold", write_role=Role.ADMINISTRATOR)
    def lift_hold(self, request: Request, pk: str) -> Response:
        subject = self.get_object()
        retention.release(subject)
        audit.record(self.access, "hold.lift", subject)
        return self.answer(self.get_object())
