"""The audit log. Entries are only ever added."""

from typing import Any

from django.contrib.auth import signals
from django.db.models import Model
from django.dispatch import receiver
from django.http import HttpRequest

from accounts.access import Access, client_address
from accounts.models import AuditEntry, User


def record(access: Access, action: str, subject: Model | None = None, **detail: Any) -> None:
    """`detail` is shown to administrators, so it takes no secret."""
    name = f"{subject._meta.model_name} {subject.pk}" if subject else ""
    AuditEntry.objects.create(actor=access.name, address=access.address, action=action, subject=name, detail=detail)


@receiver([signals.user_logged_in, signals.user_logged_out])
def _note_session(signal: object, request: HttpRequest, user: User | None, **kwargs: object) -> None:
    if user:
        action = "session.sign_in" if signal is signals.user_logged_in else "session.sign_out"
        record(Access.of(user, client_address(request)), action)


@receiver(signals.user_login_failed)
def _note_failure(credentials: dict[str, Any], request: HttpRequest | None = None, **kwargs: object) -> None:
    # A name that is nobody's may be a password typed into the wrong box.
    user = User.objects.filter(username=credentials.get("username")).first()
    AuditEntry.objects.create(
        actor=user.username if user else "(unknown)",
        address=client_address(request) if request else "",
        action="session.sign_in_failed",
    )
