from typing import Any

from django.core.management import CommandError

from vibes_site.doctor import CHECKS, Level
from vibes_site.management.base import PlainCommand


class Command(PlainCommand):
    help = "Check the database, broker, storage, detector, VLM, workers and cameras, and say what to do."

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for name, check in CHECKS.items():
            level, text = check()
            self.stdout.write(f"{level:<7} {name}: {text}")
            self.stdout.flush()
            if level is Level.FAILED:
                failed.append(name)
        if failed:
            raise CommandError(f"Mend these and run it again: {', '.join(failed)}.")
