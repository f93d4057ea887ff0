"""What people have said about the road that a camera sees. `events.road` applies it."""

from typing import Self

from django.db import models
from django.utils import timezone

from cameras.models import Camera
from events.models.events import choices
from inference.records import Flow


class Zone(models.Model):
    """An area of one view."""

    class Kind(models.TextChoices):
        IGNORE = "ignore"
        STOPPING_ALLOWED = "stopping_allowed"
        SHOULDER = "shoulder"
        AREA = "area", "Area, for mutes to name"

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="zones")
    view = models.PositiveIntegerField(default=1)
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind)
    points = models.JSONField(help_text="Corners as [x, y], in shares of the picture's width and height.")

    def __str__(self) -> str:
        return self.name


class Carriageway(models.Model):
    """The name of one learned flow of one view."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="carriageways")
    view = models.PositiveIntegerField(default=1)
    flow = models.CharField(max_length=10, choices=choices(Flow))
    name = models.CharField(max_length=50)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "view", "flow"], name="one_name_for_a_flow")]

    def __str__(self) -> str:
        return self.name


class MuteQuerySet(models.QuerySet["Mute"]):
    def unexpired(self) -> Self:
        return self.filter(expires_at__gt=timezone.now())

    def in_force(self) -> Self:
        return self.unexpired().filter(starts_at__lte=timezone.now())


class Mute(models.Model):
    """Whatever quietens a camera has an author, a reason and an end."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="mutes")
    zone = models.ForeignKey(Zone, models.CASCADE, null=True, blank=True, related_name="mutes")
    categories = models.JSONField(default=list, help_text="Empty means all but wrong-way driving and collisions.")
    reason = models.CharField(max_length=500)
    starts_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(db_index=True)
    created_by = models.CharField(max_length=200)

    objects = MuteQuerySet.as_manager()

    def __str__(self) -> str:
        return self.reason
