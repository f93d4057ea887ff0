"""One reader of the change log for each web process, however many sockets it serves."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from channels.db import database_sync_to_async
from django.db import DatabaseError

from events import changes

logger = logging.getLogger(__name__)

INTERVAL_S = 0.1


class Tail:
    """Polls while anyone listens. It keeps the last page only: a listener further behind reads the database."""

    def __init__(self) -> None:
        self._listeners = 0

    @contextmanager
    def listening(self) -> Iterator[None]:
        if not self._listeners:
            self._page: list[changes.Entry] = []
            self._page_after = self._cursor = -1
            self._moved = asyncio.Condition()
            self._poller = asyncio.create_task(self._poll())
        self._listeners += 1
        try:
            yield
        finally:
            self._listeners -= 1
            if not self._listeners:
                self._poller.cancel()

    async def after(self, cursor: int) -> list[changes.Entry]:
        """Waits until the log has grown past `cursor`."""
        async with self._moved:
            await self._moved.wait_for(lambda: self._cursor > cursor)
        if cursor == self._page_after:
            return self._page
        return await database_sync_to_async(changes.entries_after)(cursor)

    async def _poll(self) -> None:
        while True:
            try:
                await self._advance()
            except DatabaseError as error:
                logger.warning("Cannot read the change log: %s", error)
                await asyncio.sleep(1)
            except changes.CursorExpiredError:
                self._cursor = -1
            await asyncio.sleep(INTERVAL_S)

    async def _advance(self) -> None:
        if self._cursor < 0:
            self._cursor = await database_sync_to_async(changes.latest_cursor)()
        elif page := await database_sync_to_async(changes.entries_after)(self._cursor):
            self._page, self._page_after, self._cursor = page, self._cursor, page[-1].cursor
        else:
            return
        async with self._moved:
            self._moved.notify_all()


tail = Tail()
