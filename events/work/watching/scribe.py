"""Writes on a thread of their own, so that watching goes on while the database or the storage is away."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager

from django.db import InterfaceError, OperationalError, connection

from jobs.errors import LeaseLostError

logger = logging.getLogger(__name__)

RETRY_S = 0.5
Write = Callable[[], object]


class Scribe:
    """Runs writes in order, urgent ones first, and repeats each until the database takes it.

    Of those that share a key, only the newest is kept. Past `most` waiting ones of a kind, the oldest is dropped.
    """

    def __init__(self, name: str, most: int) -> None:
        self.lease_lost = False
        self._name, self._most = name, most
        self._changed = threading.Condition()
        self._urgent: dict[Hashable, Write] = {}
        self._others: dict[Hashable, Write] = {}
        self._closing = self._abandoned = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def write(self, write: Write, key: Hashable = None, *, urgent: bool = False) -> None:
        with self._changed:
            waiting = self._urgent if urgent else self._others
            waiting[object() if key is None else key] = write
            if len(waiting) > self._most:
                del waiting[next(iter(waiting))]
                logger.error("%s is too far behind, and dropped its oldest write.", self._name)
            self._changed.notify_all()

    def drain(self, limit_s: float) -> None:
        """Wait until nothing is left to write, for at most `limit_s`."""
        with self._changed:
            self._changed.wait_for(lambda: self.lease_lost or not (self._urgent or self._others), limit_s)

    def close(self, limit_s: float | None) -> None:
        """Finish what waits, or as much as `limit_s` allows."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(limit_s)
        self._abandoned = True

    def _run(self) -> None:
        failing = False
        while not (self._abandoned or self.lease_lost):
            with self._changed:
                self._changed.wait_for(lambda: self._urgent or self._others or self._closing)
                if not (waiting := self._urgent or self._others):
                    return
                key, write = next(iter(waiting.items()))
            try:
                write()
            except (OperationalError, InterfaceError) as error:
                if not failing:
                    logger.warning("%s waits for the database: %s", self._name, error)
                failing = True
                connection.close()
                time.sleep(RETRY_S)
                continue
            except LeaseLostError:
                self.lease_lost = True
            except Exception:
                logger.exception("%s dropped a write that cannot succeed.", self._name)
            failing = False
            # Back to the pool, which is smaller than the number of cameras may be.
            connection.close()
            with self._changed:
                if waiting.get(key) is write:
                    del waiting[key]
                self._changed.notify_all()


class FencedScribe(Scribe):
    """Each write is one transaction that commits only while the lease is ours, and renews it."""

    def __init__(self, name: str, most: int, fence: Callable[[], AbstractContextManager[None]]) -> None:
        self._fence = fence
        super().__init__(name, most)

    def write(self, write: Write, key: Hashable = None, *, urgent: bool = False) -> None:
        def fenced() -> None:
            with self._fence():
                write()

        super().write(fenced, key, urgent=urgent)
