"""Managing users and keys. Only an administrator of every camera may."""

from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from accounts import audit, keys
from accounts.access import Access
from accounts.errors import ConflictError
from accounts.models import ApiKey, Role, Scope, User


@transaction.atomic
def save_user(access: Access, user: User, password: str | None = None, **fields: Any) -> User:
    """A new password or deactivation ends the user's sessions and sockets."""
    access.require(Role.ADMINISTRATOR, Scope.ACCOUNTS)
    administrators = User.objects.select_for_update().filter(role=Role.ADMINISTRATOR, is_active=True, camera_groups=[])
    was_last = list(administrators.values_list("pk", flat=True)) == [user.pk]
    for name, value in fields.items():
        setattr(user, name, value)
    if password is not None:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise ValidationError({"password": error.messages}) from None
        user.set_password(password)
    elif user.pk is None:
        raise ValidationError({"password": "A new user needs a password."})
    user.full_clean()
    user.save()
    if was_last and not administrators.exists():
        raise ConflictError("This is the last administrator of every camera. Appoint another first.")
    audit.record(access, "user.save", user, **(fields | {"username": user.username}), new_password=bool(password))
    return user


@transaction.atomic
def add_key(access: Access, **fields: Any) -> tuple[ApiKey, str]:
    access.require(Role.ADMINISTRATOR, Scope.ACCOUNTS)
    if access.scopes and not set(fields.get("scopes") or Scope.values) <= set(access.scopes):
        raise PermissionDenied("A key cannot make one with scopes that it lacks.")
    key, token = keys.issue(**fields)
    audit.record(access, "key.add", key, name=key.name, role=key.role, scopes=key.scopes, groups=key.camera_groups)
    return key, token


@transaction.atomic
def revoke_key(access: Access, key: ApiKey) -> None:
    access.require(Role.ADMINISTRATOR, Scope.ACCOUNTS)
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(access, "key.revoke", key, name=key.name)
