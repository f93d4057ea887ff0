from django.db import models
from django.utils import timezone

from inference.records import Severity


class Topic(models.TextChoices):
    EVENTS = "events"
    OVERDUE = "overdue"
    CAMERAS = "cameras"
    HEARTBEAT = "heartbeat"


def all_topics() -> list[str]:
    return list(Topic.values)


def live_only() -> list[str]:
    return ["live"]


def queue_only() -> list[str]:
    return ["queue"]


class Webhook(models.Model):
    """A receiver. An empty filter lets everything pass."""

    name = models.CharField(max_length=100)
    url = models.CharField(max_length=2000, help_text="The address, with its secrets taken out.")
    sealed_url = models.TextField(help_text="The whole address, encrypted.")
    sealed_secret = models.TextField(help_text="The signing secret, encrypted.")
    enabled = models.BooleanField(default=True)
    topics = models.JSONField(default=all_topics)
    sources = models.JSONField(default=live_only)
    lanes = models.JSONField(default=queue_only)
    cameras = models.JSONField(default=list, help_text="Ids, so that removing a camera never widens the filter.")
    camera_groups = models.JSONField(default=list)
    categories = models.JSONField(default=list)
    verdicts = models.JSONField(default=list)
    min_severity = models.PositiveSmallIntegerField(default=Severity.NOTICE.value)
    created_at = models.DateTimeField(auto_now_add=True)
    heartbeat_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True, help_text="Set while every attempt fails.")

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    """One message for one receiver. Those with the same subject go in the order of their ids."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    message_id = models.CharField(max_length=40, help_text="The webhook-id header, the same on every attempt.")
    subject = models.CharField(max_length=40, db_index=True)
    type = models.CharField(max_length=30)
    body = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    queued_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(
                fields=["webhook", "subject", "id"], condition=models.Q(state="pending"), name="deliveries_pending"
            )
        ]

    def __str__(self) -> str:
        return self.message_id


class Attempt(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    at = models.DateTimeField(default=timezone.now)
    status = models.PositiveSmallIntegerField(null=True, help_text="The receiver's HTTP status, if it answered.")
    problem = models.TextField(blank=True)
    duration_s = models.FloatField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.problem or "delivered"
