"""Who is behind an ASGI connection, outside Django's request cycle."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from channels.auth import get_user
from django.conf import settings
from django.http import parse_cookie


async def is_signed_in(scope: Mapping[str, Any]) -> bool:
    """Reads the session afresh on each call, so a long connection notices a sign-out or a new password."""
    cookies = parse_cookie(dict(scope["headers"]).get(b"cookie", b"").decode("latin-1"))
    session = import_module(settings.SESSION_ENGINE).SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    return (await get_user({"session": session})).is_authenticated
