from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from accounts.access import SYSTEM
from accounts.models import Role, Scope
from accounts.services import add_key
from vibes_site.management import running


class Command(BaseCommand):
    help = "Make an API key and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="What the key is for. The audit log shows it.")
        parser.add_argument("--role", choices=Role.values, default=Role.VIEWER.value)
        parser.add_argument("--scope", choices=Scope.values, action="append", default=[], help="Default: all.")
        parser.add_argument("--group", action="append", default=[], help="A camera group. Default: every camera.")

    def handle(self, *args: Any, name: str, role: str, scope: list[str], group: list[str], **options: Any) -> str:
        running.migrate()
        return add_key(SYSTEM, name=name[:100], role=role, scopes=scope, camera_groups=group)[1]
