"""The one shape of every error: `code` for programs, `detail` for people, and `errors` by field."""

from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django
from django.http import Http404
from django.http.multipartparser import MultiPartParserError
from drf_spectacular.openapi import AutoSchema
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from accounts.errors import ConflictError

CODES = {
    400: "invalid",
    401: "not_authenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "not_acceptable",
    409: "conflict",
    410: "cursor_expired",
    411: "length_required",
    413: "too_large",
    415: "unsupported_media_type",
    416: "range_not_satisfiable",
    429: "too_many_requests",
    500: "server_error",
}


class ErrorSerializer(serializers.Serializer[None]):
    code = serializers.ChoiceField(list(CODES.values()))
    detail = serializers.CharField()
    fields_ = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))

    def get_fields(self) -> dict[str, Any]:
        # A serializer has `errors` of its own, so the field cannot be declared under its name.
        fields = super().get_fields()
        fields["errors"] = fields.pop("fields_")
        return fields


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer(), "response").ref}}
            operation["responses"]["4XX"] = {"description": "Refused. `code` says why.", "content": content}
            wait = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
            operation["responses"]["429"] = {"description": "Too many requests.", "headers": wait, "content": content}
        return operation


class Refusal(exceptions.APIException):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status_code = status


def body(status: int, detail: str, errors: dict[str, list[str]] | None = None) -> dict[str, Any]:
    return {"code": CODES.get(status, CODES[400]), "detail": detail, "errors": errors or {}}


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case django.ValidationError():
            error = exceptions.ValidationError(serializers.as_serializer_error(error))
        case ConflictError():
            error = Refusal(409, str(error))
        case Http404() | django.ObjectDoesNotExist():
            error = exceptions.NotFound()
        case django.SuspiciousOperation() | MultiPartParserError() | RecursionError():
            error = exceptions.ParseError()
    if (response := views.exception_handler(error, context)) is None:
        return None
    if isinstance(error, exceptions.ValidationError):
        errors = {str(name): list(_texts(found)) for name, found in serializers.as_serializer_error(error).items()}
        detail = " ".join(f"{name}: {texts[0]}".removeprefix("non_field_errors: ") for name, texts in errors.items())
        response.data = body(400, detail, errors)
    else:
        response.data = body(response.status_code, str(response.data["detail"]))
    return response


def _texts(found: Any) -> Iterator[str]:
    if isinstance(found, str):
        yield str(found)
    else:
        for inner in found.values() if isinstance(found, dict) else found:
            yield from _texts(inner)
