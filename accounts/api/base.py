"""The parts from which API views are made."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import exceptions, serializers, viewsets
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import SYSTEM, Access
from accounts.models import Role, Scope

MAX_ID = 2**63 - 1


class JsonErrors(DefaultContentNegotiation):
    """Views that answer with XML, CSV or video are asked for those types, and still refuse in JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class View(viewsets.GenericViewSet[Any]):
    # `Allowed` sets it before any handler runs. Only the schema's generator sees this default.
    access: Access = SYSTEM
    scope: Scope | None = None
    read_role = Role.VIEWER
    write_role = Role.ADMINISTRATOR
    lookup_value_regex = "[0-9]{1,18}"
    content_negotiation_class = JsonErrors

    def query(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return self._valid(serializer, self.request.query_params.dict() | self._repeated(serializer))

    def body(self, serializer: Any) -> dict[str, Any]:
        return self._valid(serializer, self.request.data)

    def changes(self, row: Any) -> dict[str, Any]:
        checked = self.get_serializer(row, data=self.request.data, partial=True)
        checked.is_valid(raise_exception=True)
        return dict(checked.validated_data)

    def answer(self, row: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)

    def page(self, rows: QuerySet[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)

    def paginate_queryset(self, queryset: Any) -> Any:
        try:
            return super().paginate_queryset(queryset)
        except (exceptions.NotFound, ValidationError, ValueError, OverflowError):
            raise exceptions.ValidationError({"cursor": ["Use the cursor of a `next` or `previous` link."]}) from None

    def _repeated(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, list[str]]:
        lists = [name for name, field in serializer().fields.items() if isinstance(field, serializers.ListField)]
        return {name: values for name, values in self.request.query_params.lists() if name in lists}

    def _valid(self, serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
        checked = serializer(data=data, context=self.get_serializer_context())
        checked.is_valid(raise_exception=True)
        return dict(checked.validated_data)


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **options)


class TimeField(serializers.DateTimeField):
    """Within years that leave room for arithmetic."""

    def to_internal_value(self, value: Any) -> datetime:
        time = super().to_internal_value(value)
        if not datetime(1970, 1, 1, tzinfo=UTC) <= time < datetime(3000, 1, 1, tzinfo=UTC):
            raise serializers.ValidationError("The year must be from 1970 to 2999.")
        return time


class VisibleField(serializers.PrimaryKeyRelatedField[Any]):
    """An id. One from another camera group is refused exactly as one that does not exist."""

    def __init__(self, group_field: str, **options: Any) -> None:
        super().__init__(pk_field=IdField(), **options)
        self._group_field = group_field

    def get_queryset(self) -> QuerySet[Any]:
        return self.context["view"].access.limit(super().get_queryset(), self._group_field)


def list_of(choices: Any, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField(choices), required=False, max_length=20, **options)


def names(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=100), required=False, max_length=200, **options)


def filtered_by(serializer: type[serializers.Serializer[Any]]) -> Callable[[Any], Any]:
    return extend_schema_view(list=extend_schema(parameters=[serializer]))
