from pathlib import PurePath
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils.text import slugify

from inference.detections import Kind


class Camera(models.Model):
    name = models.CharField(max_length=200)
    synthetic = models.BooleanField(default=False, help_text="Its pictures are generated, not filmed.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name"], name="camera_names_differ")]

    def __str__(self) -> str:
        return self.name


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

    IN_PROGRESS = (State.QUEUED, State.ANALYSING)

    name = models.CharField(max_length=255, help_text="The file's name as uploaded.")
    file = models.FileField(upload_to=clip_file_name)
    size_bytes = models.PositiveBigIntegerField(default=0)
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, blank=True, related_name="clips")
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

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
