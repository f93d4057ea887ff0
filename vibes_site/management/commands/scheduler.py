from typing import Any

from vibes_site.management import running
from vibes_site.management.base import PlainCommand


class Command(PlainCommand):
    help = "Run the scheduler, which starts recovery and retention. Several may run at once."

    def handle(self, *args: Any, **options: Any) -> None:
        running.supervise(["beat"], "The scheduler is running. Ctrl-C stops it.")
