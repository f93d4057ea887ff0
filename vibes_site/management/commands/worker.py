import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand
from django.db import connection

from vibes_site.management import running
from vibes_site.supervisor import supervising


class Command(BaseCommand):
    help = "Run workers alone, to add a machine to a cluster. Give it the same settings as `vibes serve`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        running.add_worker_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        running.interrupt_on_sigterm()
        running.check_settings()
        connection.close()
        with suppress(KeyboardInterrupt), supervising(running.worker_roles(options)):
            self.stdout.write("The workers are running. Ctrl-C stops them.")
            self.stdout.flush()
            threading.Event().wait()
