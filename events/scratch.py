"""Working folders on this machine. A lock marks one as in use, so those of a killed process can be told apart."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from django.conf import settings

KEPT_S = 120  # Long enough for the jobs that follow one another over the same video.
_UPLOAD_LIFE_S = 24 * 3600
_IN_USE = ".in-use"


@contextmanager
def folder() -> Iterator[Path]:
    """An empty folder, which is removed afterwards."""
    with shared_folder(uuid4().hex) as path:
        try:
            yield path
        finally:
            with _undisturbed():
                shutil.rmtree(path, ignore_errors=True)


@contextmanager
def shared_folder(name: str) -> Iterator[Path]:
    """The same folder for every process that gives this name, kept until it has been unused for `KEPT_S`."""
    path = Path(settings.FILE_UPLOAD_TEMP_DIR, f"copy-{name}")
    with ExitStack() as stack:
        with _undisturbed():
            path.mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(locked(path / _IN_USE, fcntl.LOCK_SH))
        sweep()
        try:
            yield path
        finally:
            with suppress(FileNotFoundError):
                os.utime(path)
            # No chore would do: the schedule may never send one to this machine.
            later = threading.Timer(KEPT_S + 1, sweep)
            later.daemon = True
            later.start()


def sweep() -> None:
    """Remove unused folders, and the files in which Django was receiving an upload when it was killed."""
    root, now_s = Path(settings.FILE_UPLOAD_TEMP_DIR), time.time()
    with _undisturbed():
        for path in root.glob("copy-*"):
            with suppress(FileNotFoundError, BlockingIOError):
                if path.stat().st_mtime < now_s - KEPT_S:
                    with locked(path / _IN_USE, fcntl.LOCK_EX | fcntl.LOCK_NB):
                        shutil.rmtree(path, ignore_errors=True)
    for path in root.glob("*.upload*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < now_s - _UPLOAD_LIFE_S:
                path.unlink()


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    with path.open("a+") as file:
        fcntl.flock(file, how)
        yield


@contextmanager
def _undisturbed() -> Iterator[None]:
    """No folder is swept between being made and being marked."""
    with locked(Path(settings.FILE_UPLOAD_TEMP_DIR, ".sweeping")):
        yield
