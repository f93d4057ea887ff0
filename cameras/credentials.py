"""A camera's secrets, kept apart from its address and encrypted with a key derived from the site's secret."""

import json
import re
from base64 import urlsafe_b64encode
from dataclasses import asdict, dataclass
from urllib.parse import unquote

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from inference.errors import InputError

HIDDEN = "***"
# Up to the last @ before the path, or failing that the last of all: people paste passwords with / ? # unescaped.
_PLAIN_HOST = re.compile(r"\w+://(\[[^\]]*\]|[^/?#:@]*)(:\d*)?([/?]|$)")
_USER_INFO = re.compile(r"(\w+://)(?:([^/?#]*)@(?=[^/?#@]*(?:[/?]|$))|(.*)@)")
# Some cameras take their password in the path, as in /user=admin_password=secret_channel=1.
_IN_PATH = re.compile(r"((?:password|passwd|pwd|token)=)[^/&]+", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Credentials:
    """`url` is the true address, where the one that is shown has parts hidden."""

    username: str = ""
    password: str = ""
    url: str = ""


def split(url: str) -> tuple[str, Credentials]:
    """The address that may be shown, and what was taken out of it. Any value in a query may be a token."""
    username = password = ""
    if not _PLAIN_HOST.match(url) and (match := _USER_INFO.match(url)):
        username, _, password = (match[2] or match[3] or "").partition(":")
        url = match[1] + url[match.end() :]
    path, mark, query = url.partition("?")
    hidden = (f"{part.partition('=')[0]}={HIDDEN}" if "=" in part else HIDDEN for part in query.split("&") if part)
    shown = _IN_PATH.sub(rf"\1{HIDDEN}", path) + mark + "&".join(hidden)
    return shown, Credentials(unquote(username), unquote(password), "" if shown == url else url)


def encrypt(credentials: Credentials) -> str:
    return "" if credentials == Credentials() else seal(json.dumps(asdict(credentials)))


def decrypt(token: str) -> Credentials:
    return Credentials(**json.loads(unseal(token))) if token else Credentials()


def seal(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def unseal(token: str) -> str:
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        raise InputError(
            "The credentials were stored under another VIBES_SECRET_KEY. Restore it, or enter them again."
        ) from None


def _cipher() -> MultiFernet:
    secrets = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    keys = (salted_hmac("cameras.credentials", "", secret, algorithm="sha256").digest() for secret in secrets)
    return MultiFernet([Fernet(urlsafe_b64encode(key)) for key in keys])
