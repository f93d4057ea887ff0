"""Keeps the worker processes running for as long as the command that started them."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from vibes_site.child import GRACE_S

logger = logging.getLogger(__name__)

# A child that dies sooner than this is not restarted at once, so a broken one cannot take a whole core.
MIN_LIFE_S = 5.0


@contextmanager
def supervising(roles: Sequence[str]) -> Iterator[None]:
    stopping = threading.Event()
    keepers = [threading.Thread(target=_keep, args=(role, stopping), name=f"keeper of {role}") for role in roles]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep(role: str, stopping: threading.Event) -> None:
    while not stopping.is_set():
        started_s = time.monotonic()
        try:
            _run(role, stopping)
        except OSError as error:
            # As when memory is short, which may be why the last one died.
            logger.error("Cannot start the %s process: %s. Trying again.", role, error)
        stopping.wait(started_s + MIN_LIFE_S - time.monotonic())


def _run(role: str, stopping: threading.Event) -> None:
    # -P keeps the working folder from shadowing our packages. A session of its own keeps Ctrl-C from
    # reaching the child directly: it stops when `communicate` closes its pipe.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "vibes_site.child", role],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as child:
        while child.poll() is None and not stopping.wait(0.5):
            pass
        if stopping.is_set():
            with suppress(subprocess.TimeoutExpired):
                child.communicate(timeout=GRACE_S + 1)
            child.kill()
        else:
            logger.warning("The %s process ended with status %s. Starting another.", role, child.returncode)
