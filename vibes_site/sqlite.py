"""Makes SQLite's writers take turns, across threads and processes.

SQLite keeps no queue: a waiting writer looks again every 0.1 s, so one that writes back to back keeps the lock until
the others time out. Here each writer passes a turnstile, which the one that is next holds until it has the lock.
"""

import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")


def queue_writers(connection: BaseDatabaseWrapper, **signal: object) -> None:
    # Django keeps one wrapper for a thread, however often it reconnects.
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)


def turnstile_of(connection: BaseDatabaseWrapper) -> Path:
    return Path(f"{connection.settings_dict['NAME']}-turnstile")


def _in_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    connection = context["connection"]
    if connection.connection.in_transaction or not sql.startswith(WRITES):
        return execute(sql, params, many, context)
    with turnstile_of(connection).open("ab") as turnstile:
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        return execute(sql, params, many, context)
