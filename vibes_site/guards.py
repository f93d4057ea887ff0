"""Checks that stand in front of every view and socket."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse

from accounts import keys, models
from accounts.api import errors
from accounts.sessions import access_of, header
from cameras import sheets
from events import pieces, storage

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Application = Callable[..., Awaitable[None]]
View = Callable[[HttpRequest], HttpResponse]

MAX_FORM_BYTES = 10**6
# What a multipart body adds around its file.
MULTIPART_BYTES = 10**4
POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none';"
    " object-src 'none'"
)


@dataclass
class BodyGuard:
    """Django spools a whole body to disk before it looks at who sent it, so size and user are checked here."""

    application: Application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._refusal(scope)
        if refusal is None:
            await self.application(scope, receive, send)
            return
        status, detail = refusal
        body = JsonResponse(errors.body(status, detail)).content
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = dict(scope["headers"])
        # The server holds a body to its stated length, but nothing bounds a chunked one.
        if b"transfer-encoding" in headers:
            return 411, "Send a Content-Length header."
        length_bytes = int(headers.get(b"content-length", 0))
        # Only a multipart body is parsed a piece at a time. Any other would be read into memory.
        multipart = headers.get(b"content-type", b"").lower().startswith(b"multipart/form-data")
        upload = _uploads().get(scope["path"]) if scope["method"] == "POST" else None
        if upload is None:
            return (413, "The request is too large.") if length_bytes > MAX_FORM_BYTES else None
        role, area, limit_bytes, setting = upload
        access = await access_of(scope)
        if access is None:
            return 401, "Sign in, or send an API key, to upload a file."
        if reason := access.refusal(role, area):
            return 403, reason
        if length_bytes > limit_bytes + MULTIPART_BYTES:
            return 413, f"The file is over the limit of {limit_bytes // 10**6} MB{setting}."
        if length_bytes > MAX_FORM_BYTES and not multipart:
            return 413, "The request is too large. Send a file as multipart/form-data."
        if length_bytes > MAX_FORM_BYTES and not storage.can_receive(length_bytes):
            return 413, "The server's disk is too full for this file. Free some space, or shorten the retention."
        return None


def _uploads() -> dict[str, tuple[models.Role, models.Scope, int, str]]:
    """The paths that take a file: who may send one, how large, and where that is set."""
    clip = (models.Role.OPERATOR, models.Scope.CLIPS, settings.MAX_UPLOAD_BYTES, " (VIBES_MAX_UPLOAD_MB)")
    sheet = (models.Role.ADMINISTRATOR, models.Scope.CAMERAS, sheets.MAX_BYTES, "")
    piece = (models.Role.OPERATOR, models.Scope.CLIPS, pieces.PIECE_BYTES, "")
    return {reverse("api-clip-list"): clip, reverse("upload-piece"): piece, reverse("api-camera-import"): sheet}


@dataclass
class OriginGuard:
    """Browsers let any page open a socket with our cookie. Channels' own check lets other ports of our host pass."""

    application: Application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin, host = header(scope, b"origin"), header(scope, b"host")
        ours = origin and origin in (f"http://{host}", f"https://{host}", settings.PUBLIC_URL)
        # A page cannot set this header on a socket, and with it the cookie is not read.
        keyed = keys.is_bearer(header(scope, b"authorization"))
        await (self.application if ours or keyed else WebsocketDenier.as_asgi())(scope, receive, send)


def content_security_policy(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return middleware
