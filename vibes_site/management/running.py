"""What `serve` and `worker` share."""

import signal
from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from django.core.management import CommandError
from django.db import OperationalError, connection

from events.vlm import vlm_settings
from jobs.models import Queue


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
    return [queue for queue in queues for _ in range(options["clip_workers"] if queue == Queue.CLIPS else 1)]


def check_settings() -> None:
    """Fail here with one line, not in every worker with a traceback."""
    try:
        vlm_settings()
    except ValueError as error:
        raise CommandError(error) from error
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"Cannot open the database: {error}. Check DATABASE_URL and VIBES_DATA_DIR.") from error


def interrupt_on_sigterm() -> None:
    """A service manager's stop then unwinds as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
