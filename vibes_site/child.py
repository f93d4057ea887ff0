"""A supervised process: `python -m vibes_site.child ROLE`, where the role is a queue's name or `beat`."""

import os
import signal
import socket
import sys
import threading
import time
from importlib import import_module

import django
from django.urls import reverse

SHORT_THREADS = 8
GRACE_S = 5.0
UPLOAD_NICENESS = 15


def main(role: str) -> None:
    threading.Thread(target=_follow_supervisor, name="supervisor watch", daemon=True).start()
    django.setup()
    from jobs.kinds import KINDS
    from jobs.models import Queue
    from jobs.presence import present
    from vibes_site.celery import app, beat_schedule

    if role == "beat":
        app.conf.beat_schedule = beat_schedule()
        app.Beat(quiet=True).run()
        return
    # The first event would otherwise wait for these imports, and for the URLs' while it holds the change log's lock.
    reverse("healthz")
    _ = app.backend, app.amqp.router, app.connection_for_write().transport
    queue = Queue(role)
    name = f"{role}-{os.getpid()}@{socket.gethostname()}"
    if queue == Queue.WATCH:
        with present(name, queue):
            _watch(name)
        # Readers may still be inside FFmpeg, which does not survive the interpreter's shutdown.
        os._exit(0)
    if queue == Queue.CLIPS:
        # Live cameras come before uploads.
        os.nice(UPLOAD_NICENESS)
    else:
        # Now, so that the first alert's explanation does not wait for imports.
        for kind in KINDS.values():
            if kind.queue == queue:
                import_module(kind.module)
    # Neither pool forks, which CUDA and OpenVINO do not survive. Long work has a whole process, which can be killed.
    pool, concurrency = ("threads", SHORT_THREADS) if queue == Queue.SHORT else ("solo", 1)
    worker = app.Worker(
        hostname=name,
        queues=[role],
        pool_cls=pool,
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with present(name, queue):
        worker.start()
    sys.exit(worker.exitcode)


def _watch(name: str) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    from events.work.watching.station import Station

    Station(name, stopping).run()


def _follow_supervisor() -> None:
    """Standard input is a pipe from the supervisor. It closes when that asks us to stop, and when it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_S)
    # Still inside a long call. Its lease will run out, and the job will be sent again.
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1])
