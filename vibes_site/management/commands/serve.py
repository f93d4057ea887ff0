import socket
import tempfile
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from accounts import first_start
from events.clips import add_demo
from vibes_site.management import running
from vibes_site.management.base import PlainCommand
from vibes_site.supervisor import supervising

EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(PlainCommand):
    help = "Run the console, the API and their workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: %(default)s)")
        parser.add_argument("--demo", action="store_true", help="add a synthetic camera with incidents, once")
        parser.add_argument("--web-only", action="store_true", help="run neither workers nor the scheduler")
        running.add_worker_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        running.interrupt_on_sigterm()
        with suppress(KeyboardInterrupt), listen(host, port) as listener:
            running.check_settings()
            running.migrate()
            # `make run` always asks for the demo, and one that was removed must stay so.
            if demo and not (added := settings.DATA_DIR / "demo-added").exists():
                add_demo()
                added.touch()
            name = f"[{host}]" if ":" in host else host
            # On every address, users reach us by names that we cannot know, unless they are listed.
            settings.ALLOWED_HOSTS.append("*" if host in EVERY_ADDRESS and not settings.NAMED_HOSTS else name)
            self._announce(f"http://{'localhost' if host in EVERY_ADDRESS else name}:{listener.getsockname()[1]}")
            connection.close()
            # Django spools request bodies to the default temporary folder, which is often small.
            tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)
            config = uvicorn.Config(
                "vibes_site.asgi:application",
                interface="asgi3",
                lifespan="off",
                log_config=None,
                server_header=False,
                ws_max_size=4096,
                timeout_graceful_shutdown=3,
            )
            with supervising([] if options["web_only"] else ["beat", *running.worker_roles(options)]):
                uvicorn.Server(config).run([listener])

    def _announce(self, local_url: str) -> None:
        url = settings.PUBLIC_URL or local_url
        self.stdout.write(f"VIBES is at {url}/ and keeps its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        if first_start.is_first_start():
            self.stdout.write("\nOpen this one-time link to create the administrator:\n")
            self.stdout.write(f"\n    {url}{first_start.make_link_path()}\n\n")
        self.stdout.flush()


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host} port {port}: {error}. Try another --port or --host.") from error
