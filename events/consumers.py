"""`/ws/events/?cursor=N`: every change after the cursor, in order, then each new one."""

import asyncio
import logging
from contextlib import suppress

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.db import DatabaseError
from django.http import QueryDict

from accounts.sessions import is_signed_in
from events import changes
from events.api.serializers import CursorSerializer
from events.tail import tail

logger = logging.getLogger(__name__)

HEARTBEAT_S = 5.0
CLOSE_BAD_CURSOR = 4400
CLOSE_SIGNED_OUT = 4401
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
            except DatabaseError as error:
                logger.warning("Closed a websocket, since the database failed: %s", error)
                code = CLOSE_TRY_AGAIN
            await self.close(code)

    async def _stream(self) -> int:
        """Runs until there is a reason to close, and returns its code."""
        if not await is_signed_in(self.scope):
            return CLOSE_SIGNED_OUT
        latest = await database_sync_to_async(changes.latest_cursor)()
        query = CursorSerializer(data=QueryDict(self.scope["query_string"]), context={"latest": latest})
        if not query.is_valid():
            return CLOSE_BAD_CURSOR
        cursor = query.validated_data.get("cursor", latest)
        with tail.listening():
            while True:
                await self.send_json({"type": "heartbeat", "cursor": cursor})
                cursor = await self._forward(cursor, until_s=asyncio.get_running_loop().time() + HEARTBEAT_S)
                if not await is_signed_in(self.scope):
                    return CLOSE_SIGNED_OUT

    async def _forward(self, cursor: int, until_s: float) -> int:
        while asyncio.get_running_loop().time() < until_s:
            try:
                async with asyncio.timeout_at(until_s):
                    page = await tail.after(cursor)
            except TimeoutError:
                break
            for change in page:
                await self.send_json({"type": "change", **change})
                cursor = change["cursor"]
        return cursor
