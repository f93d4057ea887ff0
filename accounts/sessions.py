"""Who is behind an ASGI connection, outside Django's request cycle."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from channels.auth import get_user
from channels.db import database_sync_to_async
from django.conf import settings
from django.http import parse_cookie

from accounts import keys
from accounts.access import Access
from accounts.models import ApiKey, User


def header(scope: Mapping[str, Any], name: bytes) -> str:
    return dict(scope["headers"]).get(name, b"").decode("latin-1")


async def access_of(scope: Mapping[str, Any]) -> Access | None:
    """Reads afresh on each call, so a long connection notices a sign-out, a revocation or a change of groups."""
    if keys.is_bearer(authorization := header(scope, b"authorization")):
        holder = await database_sync_to_async(keys.find)(authorization)
    else:
        session_key = parse_cookie(header(scope, b"cookie")).get(settings.SESSION_COOKIE_NAME)
        holder = await get_user({"session": import_module(settings.SESSION_ENGINE).SessionStore(session_key)})
    return Access.of(holder) if isinstance(holder, User | ApiKey) else None
