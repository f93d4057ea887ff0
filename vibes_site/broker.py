"""Kombu's file broker, with messages that appear whole."""

import time
from pathlib import Path
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: object, **kwargs: object) -> None:  # type: ignore[override]
        # Kombu writes in place and reads without the lock, so a worker can take an empty file and crash on it.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid4().hex}.draft")
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
