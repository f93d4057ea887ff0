"""Writes to zones, mutes and carriageway names. Each applies at once to the incidents that are going on."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone
from shapely import Polygon

from accounts import audit
from accounts.access import Access
from accounts.models import Role, Scope
from cameras import services as cameras
from cameras.models import Camera
from events import changes, services
from events.models import Carriageway, Mute, Zone

MOST_POINTS = 200
MOST_ZONES = 100
LONGEST_MUTE = timedelta(days=90)


def save_zone(access: Access, zone: Zone) -> Zone:
    _require(access, Role.ADMINISTRATOR, zone.camera)
    points = zone.points
    if not 3 <= len(points) <= MOST_POINTS or not all(0 <= share <= 1 for point in points for share in point):
        raise ValidationError({"points": f"Give 3 to {MOST_POINTS} corners, with x and y from 0 to 1."})
    if not Polygon(points).is_valid:
        raise ValidationError({"points": "The outline must enclose an area and not cross itself."})
    if zone.camera.zones.exclude(pk=zone.pk).count() >= MOST_ZONES:
        raise ValidationError({"camera": f"A camera may have {MOST_ZONES} zones."})
    _save(access, "zone.save", zone, name=zone.name, kind=zone.kind, points=points)
    return zone


def save_carriageway(access: Access, carriageway: Carriageway) -> Carriageway:
    _require(access, Role.ADMINISTRATOR, carriageway.camera)
    _save(access, "carriageway.save", carriageway, name=carriageway.name, flow=carriageway.flow)
    return carriageway


def remove(access: Access, row: Zone | Carriageway) -> None:
    """A zone's mutes go with it."""
    _require(access, Role.ADMINISTRATOR, row.camera)
    with changes.writing():
        audit.record(access, f"{row._meta.model_name}.remove", row, camera=row.camera_id, name=row.name)
        row.delete()
        services.apply_road(row.camera_id)


def add_mute(
    access: Access,
    camera: Camera,
    reason: str,
    expires_at: datetime,
    starts_at: datetime | None = None,
    zone: Zone | None = None,
    categories: Sequence[str] = (),
) -> Mute:
    _require(access, Role.OPERATOR, camera)
    starts_at = max(starts_at or timezone.now(), timezone.now())
    if not starts_at < expires_at <= starts_at + LONGEST_MUTE:
        raise ValidationError({"expires_at": f"A mute must end after it starts, and within {LONGEST_MUTE.days} days."})
    if zone and zone.camera_id != camera.pk:
        raise ValidationError({"zone": "This zone is another camera's."})
    mute = Mute(
        camera=camera,
        zone=zone,
        categories=list(categories),
        reason=reason.strip(),
        starts_at=starts_at,
        expires_at=expires_at,
        created_by=access.name,
    )
    _save(access, "mute.add", mute, reason=reason, categories=mute.categories, expires_at=expires_at.isoformat())
    return mute


def end_mute(access: Access, mute: Mute) -> None:
    _require(access, Role.OPERATOR, mute.camera)
    mute.expires_at = min(mute.expires_at, timezone.now())
    _save(access, "mute.end", mute)


def plan_contraflow(access: Access, camera: Camera, change: str, until: datetime, reason: str) -> None:
    _require(access, Role.OPERATOR, camera)
    cameras.set_contraflow(camera, change, until)
    audit.record(access, "contraflow.set", camera, change=change, until=until.isoformat(), reason=reason)


def end_contraflow(access: Access, camera: Camera) -> None:
    _require(access, Role.OPERATOR, camera)
    cameras.end_contraflow(camera)
    audit.record(access, "contraflow.end", camera)


def forget_road(access: Access, camera: Camera) -> None:
    """Views are numbered from 1 again, so zones and names that stayed would apply to the wrong picture."""
    _require(access, Role.ADMINISTRATOR, camera)
    with transaction.atomic():
        # First: it locks the watcher's job, which must come before the log.
        cameras.forget_scene(camera)
        with changes.writing():
            camera.zones.all().delete()
            camera.carriageways.all().delete()
            audit.record(access, "scene.forget", camera)
            services.apply_road(camera.pk)


def _require(access: Access, role: Role, camera: Camera) -> None:
    access.require(role, Scope.CAMERAS)
    if not access.sees(camera.group):
        raise PermissionDenied("This camera is in another group.")


def _save(access: Access, action: str, row: Zone | Mute | Carriageway, **detail: object) -> None:
    with changes.writing():
        row.full_clean(exclude=["categories"])
        row.save()
        audit.record(access, action, row, camera=row.camera_id, **detail)
        services.apply_road(row.camera_id)
