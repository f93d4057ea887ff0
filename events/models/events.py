from datetime import datetime, timedelta
from enum import Enum

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from cameras.models import Camera, Clip
from inference.records import Category, Flow, Phase, Severity, Verdict


def choices(values: type[Enum]) -> list[tuple[str | int, str]]:
    return [(member.value, member.name.replace("_", " ").capitalize()) for member in values]


class Lane(models.TextChoices):
    """Where operators find an event. No lane hides it."""

    QUEUE = "queue", "Queue"
    NOTICES = "notices", "Notices"
    REJECTED = "rejected", "Rejected by the VLM"
    MUTED = "muted", "Muted"


class Source(models.TextChoices):
    LIVE = "live"
    CLIP = "clip"
    DEMO = "demo"


class Review(models.TextChoices):
    """What operators have made of an event. The VLM's opinion is the verdict."""

    NEW = "new"
    ACKNOWLEDGED = "acknowledged"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class State(models.TextChoices):
    OPEN = "open"
    CLOSED = "closed"


class Event(models.Model):
    """One incident: what its findings add up to by `events.rules`, and what operators did about it."""

    key = models.CharField(max_length=100, help_text="The same on every run, so that a rerun doubles nothing.")
    clip = models.ForeignKey(Clip, models.PROTECT, null=True, related_name="events")
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, related_name="events", db_index=False)
    source = models.CharField(max_length=4, choices=Source, default=Source.CLIP)
    origin_at = models.DateTimeField(null=True, help_text="The clock time of second 0, where that is known.")
    alert_at = models.DateTimeField(default=timezone.now, help_text="When the alert was raised. It never changes.")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(default=timezone.now)
    version = models.PositiveIntegerField(default=0, help_text="Rises with each change.")

    category = models.CharField(max_length=20, choices=choices(Category))
    severity = models.PositiveSmallIntegerField(choices=choices(Severity), default=Severity.NOTICE)
    lane = models.CharField(max_length=10, choices=Lane)
    verdict = models.CharField(max_length=10, choices=choices(Verdict))
    description = models.TextField()
    alert_s = models.FloatField(default=0)
    start_s = models.FloatField(default=0)
    end_s = models.FloatField(null=True, help_text="Empty while the incident goes on.")
    view = models.PositiveIntegerField(default=1, help_text="The number of the camera's view.")
    flow = models.CharField(max_length=10, choices=choices(Flow), blank=True)
    carriageway = models.CharField(max_length=50, blank=True, help_text="The flow's name. Empty if it is not known.")
    in_lane = models.BooleanField(null=True, help_text="False on the shoulder. Null if it is not known.")
    out_of_view = models.BooleanField(default=False, help_text="The camera has turned away, so it may have cleared.")

    state = models.CharField(max_length=6, choices=State, default=State.OPEN)
    review = models.CharField(max_length=12, choices=Review, default=Review.NEW)
    reviewed_category = models.CharField(max_length=20, choices=choices(Category), blank=True)
    dismiss_reason = models.CharField(max_length=500, blank=True)
    reference = models.CharField(max_length=100, blank=True, help_text="The incident's id in another system.")
    taken_by = models.CharField(max_length=200, blank=True, help_text="The user or key that is dealing with it.")
    waiting_since = models.DateTimeField(null=True, help_text="Set while it is in the queue and unacknowledged.")
    overdue = models.BooleanField(default=False, help_text="It is urgent and has waited too long.")
    acknowledged_at = models.DateTimeField(null=True, help_text="When an operator first answered it.")
    closed_at = models.DateTimeField(null=True, help_text="When an operator closed or dismissed it.")
    was_queued = models.BooleanField(default=False, help_text="So a feed may have shown it, and must withdraw it.")
    was_confirmed = models.BooleanField(default=False, help_text="As `was_queued`.")
    hold_reference = models.CharField(max_length=200, blank=True, help_text="The case that keeps it from deletion.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key"], name="one_event_for_an_incident")]
        indexes = [
            models.Index(fields=["lane", "-severity", "-id"], name="events_in_queue_order"),
            models.Index(fields=["-alert_at", "-id"], name="events_by_time"),
            *(
                models.Index(fields=[name, "-alert_at"], name=f"events_by_{name}")
                for name in ("camera", "category", "severity", "verdict", "review", "state", "source")
            ),
            models.Index(fields=["lane"], condition=models.Q(closed_at=None), name="events_in_lanes"),
            models.Index(fields=["updated_at"], name="events_by_update"),
            models.Index(fields=["reference"], condition=~models.Q(reference=""), name="events_by_reference"),
            models.Index(fields=["waiting_since"], condition=models.Q(state="open"), name="events_waiting"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def footage_s(self) -> float:
        """A stream has no end."""
        return self.clip.length_s if self.clip else float("inf")

    @property
    def started_at(self) -> datetime | None:
        return self.clock_time(self.start_s)

    @property
    def ended_at(self) -> datetime | None:
        return self.clock_time(self.end_s)

    def clock_time(self, time_s: float | None) -> datetime | None:
        return None if self.origin_at is None or time_s is None else self.origin_at + timedelta(seconds=time_s)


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
    readings = models.JSONField(default=list, help_text="The subject's motion against the band of normal.")
    view = models.PositiveIntegerField(default=1)
    flow = models.CharField(max_length=10, choices=choices(Flow), blank=True)
    in_lane = models.BooleanField(null=True, help_text="As the engine saw it. A shoulder zone overrules it.")
    spot = models.JSONField(null=True, help_text="Where the subject meets the road, as shares of the picture's size.")
    provenance = models.JSONField(default=dict, help_text="The version, detector and settings that raised it.")
    silenced_by = models.TextField(blank=True, help_text="The zone or mute that keeps it from the queue.")

    storyboard = models.FileField(blank=True)
    comparison = models.FileField(blank=True)
    footage = models.FileField(blank=True, help_text="The camera's own packets, unmarked.")
    footage_start_s = models.FloatField(null=True)
    video = models.FileField(blank=True, help_text="The evidence clip, as H.264 in MP4.")
    video_start_s = models.FloatField(null=True)
    evidence_bytes = models.PositiveBigIntegerField(default=0)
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
        indexes = [models.Index(fields=["event"], condition=~models.Q(phase="ended"), name="findings_going_on")]

    def __str__(self) -> str:
        return f"{self.category} at {self.alert_s:.1f} s"

    @property
    def ended(self) -> bool:
        return self.phase == Phase.ENDED


class Action(models.Model):
    """One step of an event's review."""

    class Kind(models.TextChoices):
        ACKNOWLEDGE = "acknowledge"
        RELEASE = "release"
        CONFIRM = "confirm"
        DISMISS = "dismiss"
        RECATEGORISE = "recategorise"
        NOTE = "note"
        REFERENCE = "reference"
        CLOSE = "close"
        REOPEN = "reopen"
        UNDO = "undo"

    event = models.ForeignKey(Event, models.CASCADE, related_name="actions")
    kind = models.CharField(max_length=12, choices=Kind)
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200)
    text = models.TextField(blank=True, help_text="The note, reason, category or reference.")
    before = models.JSONField(null=True, encoder=DjangoJSONEncoder, help_text="What undo restores, while it can.")
    undone = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} by {self.actor}"


class Miss(models.Model):
    """An incident that an analyst saw in a clip and the engine did not. It is a label, and alerts nobody."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="misses")
    category = models.CharField(max_length=20, choices=choices(Category))
    start_s = models.FloatField()
    end_s = models.FloatField()
    note = models.CharField(max_length=500, blank=True)
    marked_by = models.CharField(max_length=200)

    class Meta:
        ordering = ["start_s", "id"]

    def __str__(self) -> str:
        return f"{self.category} at {self.start_s:.1f} s"


class UploadReceipt(models.Model):
    """Lets a client repeat an upload whose answer it never got."""

    owner = models.CharField(max_length=200)
    key = models.CharField(max_length=200, help_text="The Idempotency-Key header.")
    digest = models.CharField(max_length=64, help_text="SHA-256 of the file.")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "key"], name="one_upload_for_a_key")]

    def __str__(self) -> str:
        return self.key
