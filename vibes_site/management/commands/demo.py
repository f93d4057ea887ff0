from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from events.clips import add_demo
from events.retention import erase_demo
from vibes_site.management import running
from vibes_site.management.base import PlainCommand


class Command(PlainCommand):
    help = "Add the synthetic demo camera, or remove it with its clip and events."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["add", "remove"])

    def handle(self, *args: Any, action: str, **options: Any) -> str:
        running.migrate()
        if action == "add":
            return "Added the demo. `vibes serve` analyses it." if add_demo() else "The demo is there already."
        try:
            return "Removed the demo." if erase_demo() else "There is no demo to remove."
        except ValidationError as error:
            raise CommandError(error.messages[0]) from None
