from argparse import ArgumentParser
from typing import Any

from accounts.access import SYSTEM
from accounts.models import Role, Scope
from accounts.services import add_key
from vibes_site.management import running
from vibes_site.management.base import PlainCommand


class Command(PlainCommand):
    help = "Make an API key and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="what the key is for; the audit log shows it")
        parser.add_argument("--role", choices=Role.values, default=Role.VIEWER.value, help="(default: %(default)s)")
        parser.add_argument(
            "--scope", choices=Scope.values, action="append", default=[], help="may be repeated (default: all)"
        )
        parser.add_argument(
            "--group", action="append", default=[], help="a camera group; may be repeated (default: all)"
        )

    def handle(self, *args: Any, name: str, role: str, scope: list[str], group: list[str], **options: Any) -> str:
        running.migrate()
        return add_key(SYSTEM, name=name[:100], role=role, scopes=scope, camera_groups=group)[1]
