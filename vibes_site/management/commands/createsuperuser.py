from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from accounts import audit
from accounts.access import SYSTEM
from accounts.models import Role, User
from vibes_site.management import running
from vibes_site.management.base import PlainCommand


class Command(PlainCommand, createsuperuser.Command):
    """Django's own would make a viewer, and so end the first-start link with nobody to administer."""

    help = "Create an administrator."
    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> None:
        running.migrate()
        before = list(User.objects.values_list("pk", flat=True))
        super().handle(*args, **options)
        for user in User.objects.filter(is_superuser=True).exclude(pk__in=before):
            user.role = Role.ADMINISTRATOR
            user.save(update_fields=["role"])
            audit.record(SYSTEM, "user.save", user, username=user.username, role=user.role)
