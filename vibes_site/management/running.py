"""What the commands that use the database share."""

import signal
import sys
import threading
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader

from events.vlm import vlm_settings
from jobs.models import Queue
from vibes_site.installation import PACKAGES
from vibes_site.supervisor import supervising


def add_worker_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--clip-workers",
        type=int,
        choices=range(65),
        default=1,
        metavar="N",
        help="how many clips to analyse at a time on this machine (default: 1)",
    )
    parser.add_argument(
        "--watch-workers",
        type=int,
        choices=range(65),
        default=1,
        metavar="N",
        help="processes that watch cameras, each up to VIBES_CAMERAS_PER_WORKER (default: 1)",
    )
    parser.add_argument(
        "--queues",
        nargs="+",
        choices=Queue.values,
        default=Queue.values,
        metavar="QUEUE",
        help=f"the work that this machine takes: any of {', '.join(Queue.values)} (default: all)",
    )


def worker_roles(options: Mapping[str, Any]) -> list[str]:
    """A queue's name for each process to start."""
    queues = [queue for queue in Queue.values if queue in options["queues"]]
    counts = {Queue.CLIPS.value: options["clip_workers"], Queue.WATCH.value: options["watch_workers"]}
    return [queue for queue in queues for _ in range(counts.get(queue, 1))]


def check_settings() -> None:
    """Fail here with one line, not in every worker with a traceback."""
    import_module("cv2")
    try:
        vlm_settings()
    except ValueError as error:
        raise CommandError(error) from error


def check_database() -> None:
    try:
        loader = MigrationLoader(connection)
    except DatabaseError as error:
        cause = str(error).splitlines()[0]
        advice = "Check VIBES_DATA_DIR." if connection.vendor == "sqlite" else "Check DATABASE_URL, and that it runs."
        raise CommandError(f"Cannot open the database: {cause}. {advice}") from error
    # Django itself would carry on, and fail at the first write to a table that has changed.
    if unknown := sorted(
        key for key in loader.applied_migrations.keys() - loader.disk_migrations if key[0] in PACKAGES
    ):
        raise CommandError(
            f"A newer VIBES has upgraded this database ({'.'.join(unknown[0])}). "
            "Install that version, or restore the backup from before the upgrade."
        )


def migrate() -> None:
    check_database()
    call_command("migrate", verbosity=0, interactive=False)


def supervise(roles: Sequence[str], announcement: str) -> None:
    """Run those processes until Ctrl-C or SIGTERM."""
    interrupt_on_sigterm()
    check_settings()
    check_database()
    connection.close()
    with suppress(KeyboardInterrupt), supervising(roles):
        print(announcement, flush=True)
        threading.Event().wait()


def interrupt_on_sigterm() -> None:
    """A service manager's stop then unwinds as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _interrupt_again


def _interrupt_again(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception in a finalizer, and with it an interrupt that happened to land there."""
    if dropped.exc_type is KeyboardInterrupt:
        threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(dropped)
