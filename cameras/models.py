from functools import cache
from pathlib import PurePath
from uuid import uuid4
from zoneinfo import available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import BaseValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.text import slugify

from inference.detections import Kind
from inference.records import Category, Condition, Flow
from inference.settings import Sensitivity
from jobs.leases import LEASE


def validate_time_zone(name: str) -> None:
    if name not in _time_zones():
        raise ValidationError("Give a time zone's IANA name, such as Europe/Paris.")


_time_zones = cache(available_timezones)


def validate_sensitivity(levels: object) -> None:
    categories, allowed = [category.value for category in Category], [level.value for level in Sensitivity]
    if not isinstance(levels, dict) or any(k not in categories or v not in allowed for k, v in levels.items()):
        raise ValidationError(f"Map categories, such as stopped_vehicle, to one of: {', '.join(allowed)}.")


def between(lowest: float, highest: float) -> list[BaseValidator]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


class Camera(models.Model):
    """Change it through `cameras.services`, which keeps its watcher in step."""

    RELEARN = "relearn"

    name = models.CharField(max_length=200, unique=True)
    synthetic = models.BooleanField(default=False, help_text="Its pictures are generated, not filmed.")
    created_at = models.DateTimeField(auto_now_add=True)

    road = models.CharField(max_length=100, blank=True)
    kilometre_post = models.FloatField(null=True, blank=True, validators=between(-100_000, 100_000))
    latitude = models.FloatField(null=True, blank=True, validators=between(-90, 90), help_text="WGS 84 degrees.")
    longitude = models.FloatField(null=True, blank=True, validators=between(-180, 180), help_text="WGS 84 degrees.")
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    group = models.CharField(max_length=100, blank=True, db_index=True)

    url = models.CharField(max_length=2000, blank=True, help_text="The stream's address, with its secrets taken out.")
    credentials = models.TextField(blank=True, editable=False, help_text="Encrypted by cameras.credentials.")
    verify_tls = models.BooleanField(default=True, help_text="Turn off for a camera with a self-signed certificate.")
    enabled = models.BooleanField(default=True)
    sensitivity = models.JSONField(default=dict, blank=True, validators=[validate_sensitivity])
    contraflow = models.CharField(
        max_length=10,
        blank=True,
        choices=[(RELEARN, "Learn afresh"), *((flow.value, f"Reverse {flow.value}") for flow in Flow)],
    )
    contraflow_until = models.DateTimeField(null=True, blank=True)
    revision = models.PositiveIntegerField(default=0, editable=False, help_text="Rises when its watcher must restart.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(latitude=None, longitude=None) | Q(latitude__isnull=False, longitude__isnull=False),
                name="coordinates_come_in_pairs",
                violation_error_message="Give both latitude and longitude, or neither.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_credentials(self) -> bool:
        return bool(self.credentials)

    @property
    def live(self) -> bool:
        """Whether it should have a watcher."""
        return self.enabled and bool(self.url)

    @property
    def in_contraflow(self) -> bool:
        return bool(self.contraflow and self.contraflow_until and self.contraflow_until > timezone.now())


class State(models.TextChoices):
    """The engine's conditions, and those that only the platform can know."""

    WATCHING = Condition.WATCHING.value
    LEARNING = Condition.LEARNING.value
    REDUCED_COVERAGE = Condition.REDUCED_COVERAGE.value
    VIEW_CHANGED = Condition.VIEW_CHANGED.value
    FROZEN = Condition.FROZEN.value
    DARK = Condition.DARK.value
    BLINDED = Condition.BLINDED.value
    OFFLINE = "offline"
    UNWATCHED = "unwatched"
    DISABLED = "disabled"


FAULTS = (State.FROZEN, State.DARK, State.BLINDED, State.OFFLINE, State.UNWATCHED)
UNSEEN = (*FAULTS, State.DISABLED)
# A watcher that has said nothing for as long as a lease lasts is taken for dead.
SILENCE = LEASE


class Health(models.Model):
    """The watcher's last word. Read it through `selectors.health_of`, which knows when that is too old."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="health")
    state = models.CharField(max_length=20, choices=State, default=State.UNWATCHED)
    cause = models.TextField(blank=True)
    since = models.DateTimeField(db_default=Now())
    reported_at = models.DateTimeField(db_default=Now())
    frame_at = models.DateTimeField(null=True, help_text="When the last frame was analysed.")
    rate_hz = models.FloatField(default=0, help_text="Frames analysed each second.")
    overloaded = models.BooleanField(default=False, help_text="The worker skips frames to stay current.")
    view = models.PositiveIntegerField(null=True)
    worker = models.CharField(max_length=300, blank=True)
    detector = models.TextField(blank=True)
    detector_notice = models.TextField(blank=True)
    looked_at = models.DateTimeField(null=True, help_text="When someone last asked for its picture.")

    def __str__(self) -> str:
        return self.state


class Outage(models.Model):
    """A time in which the road was not seen, through a fault or because the camera was disabled."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="outages")
    state = models.CharField(max_length=20, choices=[(state.value, state.label) for state in UNSEEN])
    cause = models.TextField()
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera"], condition=Q(ended_at=None), name="one_open_outage")]
        indexes = [models.Index(fields=["camera", "-started_at"], name="outages_newest_first")]

    def __str__(self) -> str:
        return f"{self.state} from {self.started_at}"


class Picture(models.Model):
    """A camera's latest picture. It is in the database, so that every web machine has it."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="picture")
    jpeg = models.BinaryField()
    width_px = models.PositiveIntegerField(help_text="Of the source, in which boxes and zones are measured.")
    height_px = models.PositiveIntegerField()
    taken_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"picture at {self.taken_at}"


class SavedScene(models.Model):
    camera = models.ForeignKey(Camera, models.CASCADE, related_name="scenes")
    contraflow = models.BooleanField(default=False, help_text="It stands in for the usual one for a set time.")
    data = models.BinaryField()
    view = models.PositiveIntegerField(default=1)
    arrows = models.JSONField(default=list, help_text="The learned road of `view`, for drawing.")
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "contraflow"], name="one_scene_of_a_kind")]

    def __str__(self) -> str:
        return f"scene saved at {self.saved_at}"


class Likeness(models.Model):
    """How a standing vehicle looked, so that a later watcher can tell whether it is still there."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="likenesses")
    event_key = models.CharField(max_length=100, unique=True)
    pixels = models.BinaryField()

    def __str__(self) -> str:
        return self.event_key


class Minute(models.Model):
    """A minute with no row was not seen, which is not the same as one with no traffic."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="minutes")
    at = models.DateTimeField(db_index=True, help_text="The minute's start.")
    seen_s = models.FloatField(default=0, help_text="For how much of it the road was seen.")
    vehicles = models.PositiveIntegerField(default=0)
    pace = models.FloatField(null=True, help_text="Their mean speed, as a share of the usual speed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "at"], name="one_row_for_a_minute")]

    def __str__(self) -> str:
        return f"{self.vehicles} vehicles at {self.at}"


class TrackBatch(models.Model):
    """A live camera's tracks that ended within one minute or so. A row for each would be millions a day."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="track_batches")
    started_at = models.DateTimeField(help_text="Second 0 of the trails.")
    ended_at = models.DateTimeField(db_index=True)
    data = models.BinaryField(help_text="Packed by cameras.trails.")

    def __str__(self) -> str:
        return f"tracks until {self.ended_at}"


class Retention(models.Model):
    """How long things are kept. There is one row."""

    days = models.PositiveIntegerField(default=30, validators=between(1, 36_500), help_text="Events and uploads.")
    confirmed_days = models.PositiveIntegerField(
        default=365, validators=between(1, 36_500), help_text="Events that an operator confirmed."
    )
    track_hours = models.PositiveIntegerField(default=24, validators=between(1, 8760), help_text="Live tracks.")
    history_days = models.PositiveIntegerField(
        default=400, validators=between(1, 36_500), help_text="Outages and minute statistics."
    )
    media_gb = models.FloatField(
        default=200, validators=between(0, 1e9), help_text="Past this, the oldest evidence and uploads go early."
    )

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_retention_policy")]

    def __str__(self) -> str:
        return f"{self.days} days"

    @classmethod
    def current(cls) -> "Retention":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


def clip_file_name(clip: "Clip", name: str) -> str:
    """The user's name for the file stays out of the storage, but for the extension, which helps to tell its format."""
    return f"clips/{uuid4().hex}.{slugify(PurePath(name).suffix)[:8] or 'video'}"


class Clip(models.Model):
    """A video file and the state of its analysis."""

    class State(models.TextChoices):
        QUEUED = "queued"
        ANALYSING = "analysing"
        ANALYSED = "analysed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    IN_PROGRESS = (State.QUEUED, State.ANALYSING)

    name = models.CharField(max_length=255, help_text="The file's name as uploaded.")
    file = models.FileField(upload_to=clip_file_name)
    size_bytes = models.PositiveBigIntegerField(default=0)
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, blank=True, related_name="clips")
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    recorded_at = models.DateTimeField(null=True, blank=True, help_text="When its first frame was filmed, if known.")
    hold_reference = models.CharField(max_length=200, blank=True, help_text="The case for which it is kept for ever.")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    analysed_s = models.FloatField(default=0)
    duration_s = models.FloatField(null=True, help_text="As the file states it; some formats do not.")
    width_px = models.PositiveIntegerField(null=True)
    height_px = models.PositiveIntegerField(null=True)
    detector = models.TextField(blank=True)
    detector_notice = models.TextField(blank=True, help_text="Why this detector, if it is not the usual one.")
    problems = models.JSONField(default=list, help_text="A sentence for each thing that could not be seen or judged.")
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    sha256 = models.CharField(max_length=64, blank=True, help_text="Of `file`, once a report has needed it.")
    rendition = models.FileField(blank=True, help_text="The whole clip as H.264, made when someone first opens it.")
    rendition_bytes = models.PositiveBigIntegerField(default=0)
    rendition_problem = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(state="failed") | ~models.Q(problems=[]), name="a_failed_clip_says_why"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def synthetic(self) -> bool:
        return self.camera is not None and self.camera.synthetic

    @property
    def in_progress(self) -> bool:
        return self.state in self.IN_PROGRESS

    @property
    def fully_judged(self) -> bool:
        """Only then does having no event mean that there was no incident."""
        return self.state == self.State.ANALYSED and not self.problems

    @property
    def length_s(self) -> float:
        return max(self.duration_s or 0, self.analysed_s)


class Track(models.Model):
    """One road user's way through a clip. A long one comes in several rows with the same number."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="tracks")
    number = models.PositiveIntegerField(help_text="The tracker's id, within the clip.")
    kind = models.SmallIntegerField(choices=[(kind.value, kind.noun) for kind in Kind])
    start_s = models.FloatField()
    end_s = models.FloatField()
    points = models.BinaryField(help_text="Times and boxes, packed by cameras.trails.")

    def __str__(self) -> str:
        return f"track {self.number}"
