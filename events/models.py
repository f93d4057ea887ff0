from enum import Enum

from django.db import models
from django.db.models.functions import Now

from cameras.models import Camera, Clip
from inference.records import Category, Phase, Severity, Verdict


def choices(values: type[Enum]) -> list[tuple[str | int, str]]:
    return [(member.value, member.name.replace("_", " ").capitalize()) for member in values]


class Lane(models.TextChoices):
    """Where operators find an event. No lane hides it."""

    QUEUE = "queue", "Queue"
    NOTICES = "notices", "Notices"
    REJECTED = "rejected", "Rejected by the VLM"


class Event(models.Model):
    """One incident. From `category` on, the fields sum up its findings, by `events.rules`."""

    key = models.CharField(max_length=100, help_text="The same on every run, so that a rerun doubles nothing.")
    clip = models.ForeignKey(Clip, models.PROTECT, related_name="events")
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, related_name="events")
    created_at = models.DateTimeField(auto_now_add=True)
    version = models.PositiveIntegerField(default=0, help_text="Rises with each change.")

    category = models.CharField(max_length=20, choices=choices(Category))
    severity = models.PositiveSmallIntegerField(choices=choices(Severity), default=Severity.NOTICE)
    lane = models.CharField(max_length=10, choices=Lane)
    verdict = models.CharField(max_length=10, choices=choices(Verdict))
    description = models.TextField()
    alert_s = models.FloatField(default=0)
    start_s = models.FloatField(default=0)
    end_s = models.FloatField(null=True, help_text="Empty while the incident goes on.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key"], name="one_event_for_an_incident")]
        indexes = [models.Index(fields=["lane", "-severity", "-id"], name="events_in_queue_order")]

    def __str__(self) -> str:
        return self.key


class Finding(models.Model):
    """One category that an incident reached: what was measured, the evidence, and the VLM's answer."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="findings")
    category = models.CharField(max_length=20, choices=choices(Category))
    phase = models.CharField(max_length=10, choices=choices(Phase))
    severity = models.PositiveSmallIntegerField(choices=choices(Severity))
    alert_s = models.FloatField()
    start_s = models.FloatField()
    end_s = models.FloatField()
    box = models.JSONField(help_text="Left, top, width and height at `alert_s`, in source pixels.")
    score = models.FloatField(help_text="Surprise, where 1 is the boundary of normal.")
    hindsight = models.BooleanField()
    measured = models.TextField(help_text="The engine's sentence.")
    framed = models.JSONField(null=True, help_text="The engine's record, with trails, once the evidence window passed.")

    storyboard = models.FileField(blank=True)
    comparison = models.FileField(blank=True)
    evidence_problem = models.TextField(blank=True)

    verdict = models.CharField(max_length=10, choices=choices(Verdict), default=Verdict.UNVERIFIED.value)
    verdict_due = models.BooleanField(default=False, help_text="The VLM is being asked, or will be asked again.")
    verdict_problem = models.TextField(blank=True)
    vlm_model = models.TextField(blank=True)
    vlm_category = models.CharField(max_length=20, choices=choices(Category), blank=True)
    vlm_vehicles = models.JSONField(default=list)
    vlm_description = models.TextField(blank=True)

    class Meta:
        ordering = ["alert_s", "id"]
        constraints = [models.UniqueConstraint(fields=["event", "category"], name="one_finding_for_a_category")]

    def __str__(self) -> str:
        return f"{self.category} at {self.alert_s:.1f} s"

    @property
    def ended(self) -> bool:
        return self.phase == Phase.ENDED


class Change(models.Model):
    """An entry of the change log. Its id is the cursor."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        UPDATED = "updated"
        ESCALATED = "escalated"
        REMOVED = "removed"

    kind = models.CharField(max_length=10, choices=Kind)
    at = models.DateTimeField(db_default=Now())
    event_id = models.BigIntegerField(db_index=True, help_text="No foreign key: a removal outlives its event.")
    event = models.JSONField(null=True, help_text="The event after the change, as the API gives it.")

    def __str__(self) -> str:
        return f"event {self.event_id} {self.kind}"
