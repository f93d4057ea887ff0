"""Keys and sessions, as the REST framework and the OpenAPI schema need them."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from accounts import keys
from accounts.access import Access, client_address
from accounts.models import ApiKey, Role, User


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiKey] | None:
        authorization = request.headers.get("Authorization", "")
        if not keys.is_bearer(authorization):
            return None
        if key := keys.find(authorization):
            return AnonymousUser(), key
        raise AuthenticationFailed("This API key is unknown, expired or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Allowed(BasePermission):
    """A view names its `scope` and the roles to read and write. One that forgets is for administrators."""

    def has_permission(self, request: Request, view: Any) -> bool:
        holder = request.auth or request.user
        if not isinstance(holder, User | ApiKey):
            return False
        view.access = Access.of(holder, client_address(request))
        role = getattr(view, "read_role" if request.method in SAFE_METHODS else "write_role", Role.ADMINISTRATOR)
        view.access.require(role, getattr(view, "scope", None))
        return True
