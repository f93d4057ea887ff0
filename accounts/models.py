from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Now


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMINISTRATOR = "administrator"


class Scope(models.TextChoices):
    """The parts of the API to which a key can be limited."""

    EVENTS = "events"
    CAMERAS = "cameras"
    CLIPS = "clips"
    FEEDS = "feeds"
    WEBHOOKS = "webhooks"
    ACCOUNTS = "accounts"
    METRICS = "metrics"


class Grant(models.Model):
    role = models.CharField(max_length=15, choices=Role, default=Role.VIEWER)
    camera_groups = models.JSONField(default=list, blank=True, help_text="Names of groups. Empty means every camera.")

    class Meta:
        abstract = True


class User(Grant, AbstractUser):
    """Our own model from the first migration, because Django cannot swap it later."""

    oidc_subject = models.CharField(max_length=255, blank=True, help_text="The identity provider's id for this user.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["oidc_subject"], condition=~models.Q(oidc_subject=""), name="one_user_for_a_subject"
            )
        ]

    def __str__(self) -> str:
        return self.username


class ApiKey(Grant):
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, help_text="The key's first characters, by which to recognise it.")
    digest = models.CharField(max_length=64, unique=True, help_text="SHA-256. The key itself is not kept.")
    scopes = models.JSONField(default=list, blank=True, help_text="Empty means all that the role allows.")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True, help_text="To the minute.")

    def __str__(self) -> str:
        return f"{self.name} (key {self.pk})"


class AuditEntry(models.Model):
    """Who did what. It holds names, not foreign keys, so that it outlives its subjects."""

    at = models.DateTimeField(db_default=Now(), db_index=True)
    actor = models.CharField(max_length=200, db_index=True)
    address = models.CharField(max_length=64, blank=True, help_text="The client's IP address.")
    action = models.CharField(max_length=50, db_index=True)
    subject = models.CharField(max_length=100, blank=True, db_index=True)
    detail = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"
