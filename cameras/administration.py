"""A camera's changes as made by someone: checked against their access, and audited."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from accounts import audit
from accounts.access import Access
from accounts.models import Role, Scope
from cameras import services
from cameras.models import Camera


@transaction.atomic
def save_camera(access: Access, camera: Camera | None, **fields: Any) -> Camera:
    """With no camera, adds one."""
    access.require(Role.ADMINISTRATOR, Scope.CAMERAS)
    if camera and not access.sees(camera.group):
        raise PermissionDenied("This camera is in another group.")
    check_group(access, fields.get("group", camera.group if camera else ""))
    saved = services.change_camera(camera, **fields) if camera else services.add_camera(**fields)
    action = "camera.change" if camera else "camera.add"
    audit.record(access, action, saved, name=saved.name, url=saved.url, group=saved.group, fields=sorted(fields))
    return saved


def check_group(access: Access, group: str) -> None:
    if not access.sees(group):
        raise ValidationError({"group": f"Choose one of your groups: {', '.join(access.groups)}."})
