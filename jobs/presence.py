"""A worker's heartbeat, for the status page."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, connection
from django.db.models.functions import Now

from jobs.models import HEARTBEAT, Queue, Worker

logger = logging.getLogger(__name__)


@contextmanager
def present(name: str, queue: Queue) -> Iterator[None]:
    leaving = threading.Event()

    def beat() -> None:
        while not leaving.is_set():
            try:
                Worker.objects.update_or_create(name=name, defaults={"queue": queue, "seen_at": Now()})
                # Killed workers cannot remove their own rows.
                Worker.objects.exclude(pk__in=Worker.objects.alive()).delete()
            except DatabaseError as error:
                logger.warning("%s cannot reach the database: %s", name, error)
            connection.close()
            leaving.wait(HEARTBEAT.total_seconds())
        with suppress(DatabaseError):
            Worker.objects.filter(name=name).delete()
        connection.close()

    heart = threading.Thread(target=beat, name="heartbeat", daemon=True)
    heart.start()
    try:
        yield
    finally:
        leaving.set()
        heart.join()
