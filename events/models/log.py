from django.db import models
from django.db.models.functions import Now

from cameras.models import Camera


class Change(models.Model):
    """An entry of the change log. Its id is the cursor."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        UPDATED = "updated"
        ESCALATED = "escalated"
        REVIEWED = "reviewed"
        OVERDUE = "overdue"
        REMOVED = "removed"

    kind = models.CharField(max_length=10, choices=Kind)
    at = models.DateTimeField(db_default=Now(), db_index=True)
    event_id = models.BigIntegerField(db_index=True, help_text="No foreign key: a removal outlives its event.")
    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")
    event = models.JSONField(null=True, help_text="The event after the change, as the API gives it.")

    def __str__(self) -> str:
        return f"event {self.event_id} {self.kind}"


class LogHorizon(models.Model):
    """One row, once the log has been trimmed."""

    cursor = models.BigIntegerField(help_text="The last entry that expired. A reader behind it has missed some.")

    def __str__(self) -> str:
        return str(self.cursor)
