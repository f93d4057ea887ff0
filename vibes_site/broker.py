"""Our two changes to Kombu: file messages that appear whole, and a prompt return to a broker that was away."""

import time
from pathlib import Path
from typing import Any
from uuid import uuid4

import kombu
from celery.app.amqp import AMQP
from kombu.transport import filesystem
from kombu.utils.json import dumps

LONGEST_RECONNECT_WAIT_S = 4


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: object, **kwargs: object) -> None:  # type: ignore[override]
        # Kombu writes in place and reads without the lock, so a worker can take an empty file and crash on it.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid4().hex}.draft")
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel


class Connection(kombu.Connection):
    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        # Celery has no setting for these waits, which would grow to half a minute.
        return super().ensure_connection(*args, **options | {"interval_max": LONGEST_RECONNECT_WAIT_S})


class Amqp(AMQP):
    Connection = Connection
