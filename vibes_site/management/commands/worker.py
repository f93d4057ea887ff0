from argparse import ArgumentParser
from typing import Any

from vibes_site.management import running
from vibes_site.management.base import PlainCommand


class Command(PlainCommand):
    help = "Run workers alone, to add a machine to a cluster. Give it the same settings as `vibes serve`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        running.add_worker_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        running.supervise(running.worker_roles(options), "The workers are running. Ctrl-C stops them.")
