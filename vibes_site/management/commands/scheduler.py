from typing import Any

from django.core.management import BaseCommand

from vibes_site.management import running


class Command(BaseCommand):
    help = "Run the scheduler, which starts recovery and retention. Several may run at once."

    def handle(self, *args: Any, **options: Any) -> None:
        running.supervise(["beat"], "The scheduler is running. Ctrl-C stops it.")
