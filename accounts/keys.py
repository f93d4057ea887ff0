"""API keys. Each is 256 random bits, so a fast hash protects it as well as a slow one would."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from accounts.models import ApiKey

USE_RESOLUTION = timedelta(minutes=1)


def issue(**fields: Any) -> tuple[ApiKey, str]:
    """The row and the key itself, which cannot be had again."""
    token = f"vibes_{secrets.token_urlsafe(32)}"
    return ApiKey.objects.create(prefix=token[:12], digest=_digest(token), **fields), token


def is_bearer(authorization: str) -> bool:
    """Other schemes are left alone: a proxy in front may ask for a password of its own."""
    return authorization.lower().startswith("bearer ")


def find(authorization: str) -> ApiKey | None:
    """The valid key in an Authorization header."""
    now = timezone.now()
    row = ApiKey.objects.filter(digest=_digest(authorization.partition(" ")[2].strip()), revoked_at=None)
    key = row.exclude(expires_at__lte=now).first()
    if key and (key.last_used_at is None or key.last_used_at < now - USE_RESOLUTION):
        row.update(last_used_at=now)
    return key


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
