"""Signing in through an OpenID Connect provider, which also says what each user may do."""

import logging
import re
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.crypto import get_random_string
from jwt import PyJWTError
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from requests import RequestException

from accounts.models import Role, User

logger = logging.getLogger(__name__)

GROUP_PREFIX = "vibes-group:"


class Backend(OIDCAuthenticationBackend):
    def authenticate(self, request: HttpRequest | None, **kwargs: Any) -> User | None:
        try:
            return super().authenticate(request, **kwargs)
        except (PyJWTError, RequestException, SuspiciousOperation) as error:
            logger.warning("Signing in through the identity provider failed: %s", error)
            return None

    def verify_token(self, token: str, **kwargs: Any) -> dict[str, Any]:
        """The library checks the signature, expiry and nonce, but neither the issuer nor the audience."""
        payload = super().verify_token(token, **kwargs)
        audience = payload.get("aud")
        if payload.get("iss") != settings.OIDC_ISSUER:
            raise SuspiciousOperation(f"The token's issuer is {payload.get('iss')!r}, not VIBES_OIDC_ISSUER.")
        if self.OIDC_RP_CLIENT_ID not in (audience if isinstance(audience, list) else [audience]):
            raise SuspiciousOperation("The token is meant for another client.")
        return payload

    def get_userinfo(self, access_token: str, id_token: str, payload: dict[str, Any]) -> dict[str, Any]:
        """Providers differ on which of the two holds the roles."""
        claims = super().get_userinfo(access_token, id_token, payload)
        if claims.get("sub") != payload.get("sub"):
            raise SuspiciousOperation("The token and the user's details are of different subjects.")
        return claims | payload

    def verify_claims(self, claims: dict[str, Any]) -> bool:
        return bool(claims.get("sub")) and _role(claims) is not None

    def filter_users_by_claims(self, claims: dict[str, Any]) -> QuerySet[User]:
        # Never by name or address, which a user can often change to somebody else's.
        return User.objects.filter(oidc_subject=claims["sub"])

    def create_user(self, claims: dict[str, Any]) -> User:
        name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
        # A name that the model refuses would leave a user whom no administrator can deactivate.
        name = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(name))[:140]
        if User.objects.filter(username__iexact=name).exists():
            name = f"{name}-{get_random_string(6)}"
        return self.update_user(User.objects.create_user(name, oidc_subject=claims["sub"]), claims)

    def update_user(self, user: User, claims: dict[str, Any]) -> User:
        user.role = _role(claims) or Role.VIEWER
        user.camera_groups = [
            name.removeprefix(GROUP_PREFIX) for name in _names(claims) if name.startswith(GROUP_PREFIX)
        ]
        user.save(update_fields=["role", "camera_groups"])
        return user

    def get_user(self, user_id: int) -> User | None:
        # The library's own would keep a deactivated user signed in.
        return User.objects.filter(pk=user_id, is_active=True).first()


def _names(claims: dict[str, Any]) -> list[str]:
    found = claims.get(settings.OIDC_ROLES_CLAIM, [])
    return [str(name) for name in (found if isinstance(found, list) else [found])]


def _role(claims: dict[str, Any]) -> Role | None:
    return next((role for role in reversed(Role) if f"vibes-{role}" in _names(claims)), None)
