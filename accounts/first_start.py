"""The one-time link that creates the first administrator, in place of a default password."""

from datetime import timedelta

from django.core.signing import BadSignature, TimestampSigner
from django.urls import reverse
from django.utils.crypto import get_random_string

from accounts.models import User

LINK_LIFE = timedelta(hours=24)
SALT = "accounts.first_start"


def is_first_start() -> bool:
    return not User.objects.exists()


def make_link_path() -> str:
    return reverse("first-start", args=[TimestampSigner(salt=SALT, sep=".").sign(get_random_string(8))])


def link_is_valid(token: str) -> bool:
    """Every link dies once there is a user."""
    try:
        TimestampSigner(salt=SALT, sep=".").unsign(token, max_age=LINK_LIFE)
    except BadSignature:
        return False
    return is_first_start()
