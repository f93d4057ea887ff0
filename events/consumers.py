"""`/ws/events/?cursor=N`: every change after the cursor, in order, then each new one."""

import asyncio
import logging
from contextlib import suppress

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.db import DatabaseError
from django.http import QueryDict

from accounts.access import Access
from accounts.models import Role, Scope
from accounts.sessions import access_of
from events import changes
from events.api.queries import CursorSerializer
from events.tail import tail

logger = logging.getLogger(__name__)

HEARTBEAT_S = 5.0
CLOSE_BAD_CURSOR = 4400
CLOSE_SIGNED_OUT = 4401
CLOSE_FORBIDDEN = 4403
CLOSE_CURSOR_EXPIRED = 4410
CLOSE_TRY_AGAIN = 4503


class EventsConsumer(AsyncJsonWebsocketConsumer):
    _sender: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        # Accept first: a browser learns nothing about why a handshake was refused.
        await self.accept()
        self._sender = asyncio.create_task(self._serve())

    async def disconnect(self, code: int) -> None:
        if self._sender:
            self._sender.cancel()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: object) -> None:
        """Clients have nothing to say."""

    async def _serve(self) -> None:
        # ASGI servers raise OSError on sending to a client that has gone.
        with suppress(OSError):
            try:
                code = await self._stream()
            except changes.CursorExpiredError:
                code = CLOSE_CURSOR_EXPIRED
            except DatabaseError as error:
                logger.warning("Closed a websocket, since the database failed: %s", error)
                code = CLOSE_TRY_AGAIN
            await self.close(code)

    async def _stream(self) -> int:
        """Runs until there is a reason to close, and returns its code."""
        cursor = None
        with tail.listening():
            while access := await access_of(self.scope):
                if not access.allows(Role.VIEWER, Scope.EVENTS):
                    return CLOSE_FORBIDDEN
                if cursor is None and (cursor := await self._first_cursor()) is None:
                    return CLOSE_BAD_CURSOR
                await self.send_json({"type": "heartbeat", "cursor": cursor})
                cursor = await self._forward(access, cursor, until_s=asyncio.get_running_loop().time() + HEARTBEAT_S)
        return CLOSE_SIGNED_OUT

    @database_sync_to_async
    def _first_cursor(self) -> int | None:
        latest = changes.latest_cursor()
        query = CursorSerializer(data=QueryDict(self.scope["query_string"]), context={"latest": latest})
        if not query.is_valid():
            return None
        cursor = query.validated_data.get("cursor", latest)
        if cursor < changes.oldest_cursor():
            raise changes.CursorExpiredError
        return cursor

    async def _forward(self, access: Access, cursor: int, until_s: float) -> int:
        while asyncio.get_running_loop().time() < until_s:
            try:
                async with asyncio.timeout_at(until_s):
                    page = await tail.after(cursor)
            except TimeoutError:
                break
            for entry in page:
                if entry.is_for(access):
                    await self.send_json({"type": "change", **entry.data})
                cursor = entry.cursor
        return cursor
