"""Reads that the pages, the API and the metrics share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from accounts.access import Access
from cameras import trails
from cameras.health import NO_WORKER
from cameras.models import FAULTS, SILENCE, Camera, Health, Minute, Outage, SavedScene, State
from inference.records import Trail


@dataclass(frozen=True)
class Status:
    state: State
    cause: str = ""
    since: datetime | None = None
    frame_age_s: float | None = None
    rate_hz: float = 0.0
    overloaded: bool = False
    view: int | None = None
    worker: str = ""

    @property
    def fault(self) -> bool:
        return self.state in FAULTS


def cameras() -> QuerySet[Camera]:
    return Camera.objects.select_related("health").order_by("name")


def visible(access: Access) -> QuerySet[Camera]:
    return access.limit(cameras(), "group")


def health_of(camera: Camera) -> Status:
    """Needs no query for one of `cameras()`, and no living worker: silence itself reads as unwatched."""
    if not camera.live:
        return Status(State.DISABLED, "" if camera.url else "It has no stream address.")
    health: Health | None = getattr(camera, "health", None)
    if health is None:
        return Status(State.UNWATCHED, NO_WORKER, camera.created_at)
    now = timezone.now()
    age_s = max((now - health.frame_at).total_seconds(), 0) if health.frame_at else None
    if health.state == State.UNWATCHED:
        return Status(State.UNWATCHED, health.cause, health.since, age_s)
    if now - health.reported_at > SILENCE:
        return Status(State.UNWATCHED, NO_WORKER, health.reported_at, age_s)
    readings = health.rate_hz, health.overloaded, health.view, health.worker
    return Status(State(health.state), health.cause, health.since, age_s, *readings)


def coverage(among: Iterable[Camera]) -> dict[str, int]:
    """How many cameras are in each state."""
    counts = Counter(health_of(camera).state for camera in among)
    return {state.value: counts[state] for state in State}


@dataclass(frozen=True)
class WatcherState:
    worker: str
    detector: str
    detector_notice: str
    cameras: int
    overloaded_cameras: int
    lowest_rate_hz: float


def watchers(access: Access) -> list[WatcherState]:
    """Each process that watches visible cameras now. `jobs.selectors.workers` also lists those that have none."""
    fresh = Health.objects.filter(reported_at__gt=Now() - SILENCE).exclude(state__in=[State.UNWATCHED, State.DISABLED])
    rows = (
        access.limit(fresh)
        .values_list("worker", "detector", "detector_notice")
        .annotate(cameras=Count("pk"), busy=Count("pk", filter=Q(overloaded=True)), lowest=Min("rate_hz"))
    )
    return [WatcherState(*row) for row in rows.order_by("worker")]


def outages(camera: Camera) -> QuerySet[Outage]:
    return camera.outages.order_by("-started_at", "-id")


def availability(camera: Camera, start: datetime, end: datetime) -> float | None:
    return availabilities([camera], start, end)[camera.pk]


def availabilities(among: Sequence[Camera], start: datetime, end: datetime) -> dict[int, float | None]:
    """By id, the share of that time, since the camera was added, that lay in no outage.

    None for a camera that is disabled now, of which nothing is expected.
    """
    end = min(end, timezone.now())
    starts = {camera.pk: max(start, camera.created_at) for camera in among if camera.live}
    lost = dict.fromkeys(starts, timedelta())
    rows = Outage.objects.filter(camera__in=starts, started_at__lt=end).exclude(ended_at__lte=start)
    for pk, since, until in rows.values_list("camera", "started_at", "ended_at"):
        lost[pk] += max(min(until or end, end) - max(since, starts[pk]), timedelta())
    shares = {pk: 1 - lost[pk] / (end - since) for pk, since in starts.items() if since < end}
    return {camera.pk: shares.get(camera.pk) for camera in among}


def minutes(camera: Camera) -> QuerySet[Minute]:
    return camera.minutes.order_by("-at")


def learned_road(camera: Camera) -> SavedScene | None:
    """The scene in use, for its `view` and `arrows`."""
    return camera.scenes.defer("data").filter(contraflow=camera.in_contraflow).first()


def recent_tracks(camera: Camera, start: datetime, end: datetime) -> Iterator[tuple[datetime, Trail]]:
    """Each trail that overlaps that time, with the time of its second 0."""
    for batch in camera.track_batches.filter(ended_at__gte=start, started_at__lte=end).order_by("id").iterator(16):
        start_s, end_s = ((time - batch.started_at).total_seconds() for time in (start, end))
        for trail in trails.unpack_many(bytes(batch.data)):
            if trail.times_s[-1] >= start_s and trail.times_s[0] <= end_s:
                yield batch.started_at, trail
