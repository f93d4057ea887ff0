"""Checks that stand in front of every view and socket."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse

from accounts.sessions import is_signed_in

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Application = Callable[..., Awaitable[None]]
View = Callable[[HttpRequest], HttpResponse]

MAX_FORM_BYTES = 10**6
# What a multipart body adds around its file.
MULTIPART_BYTES = 10**4
POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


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
        body = JsonResponse({"detail": detail}).content
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = dict(scope["headers"])
        # The server holds a body to its stated length, but nothing bounds a chunked one.
        if b"transfer-encoding" in headers:
            return 411, "Send a Content-Length header."
        length_bytes = int(headers.get(b"content-length", 0))
        if (scope["method"], scope["path"]) != ("POST", reverse("api-clip-list")):
            return (413, "The request is too large.") if length_bytes > MAX_FORM_BYTES else None
        if not await is_signed_in(scope):
            return 403, "Sign in to upload a clip."
        if length_bytes > settings.MAX_UPLOAD_BYTES + MULTIPART_BYTES:
            return 413, f"The file is over the limit of {settings.MAX_UPLOAD_BYTES // 10**6} MB (VIBES_MAX_UPLOAD_MB)."
        return None


@dataclass
class OriginGuard:
    """Browsers let any page open a socket with our cookie. Channels' own check lets other ports of our host pass."""

    application: Application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
        ours = origin and origin in (f"http://{host}", f"https://{host}", settings.PUBLIC_URL)
        await (self.application if ours else WebsocketDenier.as_asgi())(scope, receive, send)


def content_security_policy(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return middleware
