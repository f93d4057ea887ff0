"""Every write to a camera's health, which keeps its history of outages in step."""

from datetime import datetime

from django.db import transaction
from django.db.models.functions import Now

from cameras.models import FAULTS, SILENCE, UNSEEN, Camera, Health, Outage, State
from cameras.signals import fault_changed

NO_WORKER = "No worker is watching it. Start one, or raise VIBES_CAMERAS_PER_WORKER if they are all full."
CAUSES = {
    State.UNWATCHED: NO_WORKER,
    State.LEARNING: "It is learning the usual traffic of this view.",
    State.REDUCED_COVERAGE: "Part of the road cannot be seen well.",
    State.VIEW_CHANGED: "The camera has moved. Alerts are held until the view is recognised or learned.",
    State.FROZEN: "The camera keeps sending the same picture.",
    State.DARK: "The picture is too dark to show the road.",
    State.BLINDED: "The picture is washed out or covered.",
}


@transaction.atomic
def report(camera_id: int, state: State, cause: str = "", *, since: datetime | None = None, **readings: object) -> None:
    """`since` dates a new state that began before it could be reported. Times are the database's."""
    health = _locked(camera_id)
    now: datetime = health.now  # type: ignore[attr-defined]
    if health.state not in (State.UNWATCHED, State.DISABLED) and now - health.reported_at > SILENCE:
        # Nobody noticed the gap at the time, as when everything was down.
        _enter(health, State.UNWATCHED, NO_WORKER, health.reported_at)
    # A state from before a gap starts again now, or the gap would have no length.
    _enter(health, state, cause or CAUSES.get(state, ""), min(since, now) if since and since > health.since else now)
    for name, value in readings.items():
        setattr(health, name, value)
    health.reported_at = now
    health.save()


def notice_silence() -> None:
    """Record the cameras whose watcher has died, or that never got one."""
    silent = Health.objects.filter(reported_at__lt=Now() - SILENCE).exclude(state=State.DISABLED)
    told = Outage.objects.filter(state=State.UNWATCHED, ended_at=None).values("camera")
    for camera_id in silent.exclude(camera__in=told).values_list("pk", flat=True):
        with transaction.atomic():
            if health := silent.select_for_update().filter(pk=camera_id).first():
                _enter(health, State.UNWATCHED, NO_WORKER, health.reported_at)
                health.save()


def expect_watcher(camera: Camera) -> None:
    """A camera that was just enabled is unwatched, but that is no outage unless it lasts."""
    health = _locked(camera.pk)
    if health.state == State.DISABLED:
        Health.objects.filter(pk=camera.pk).update(state=State.UNWATCHED, since=Now(), reported_at=Now())
        camera.outages.filter(ended_at=None).update(ended_at=Now())


def _locked(camera_id: int) -> Health:
    rows = Health.objects.select_for_update().annotate(now=Now()).filter(pk=camera_id)
    if health := rows.first():
        return health
    Health.objects.create(camera_id=camera_id, cause="It is waiting for a worker.")
    return rows.get()


def _enter(health: Health, state: State, cause: str, since: datetime) -> None:
    if state != health.state:
        health.since = max(since, health.since)
    health.state, health.cause = state, cause
    outage = Outage.objects.filter(camera=health.pk, ended_at=None).first()
    if outage and outage.state == state:
        return
    if outage:
        outage.ended_at = health.since
        _record(health.camera, outage)
    if state in UNSEEN:
        _record(health.camera, Outage(camera_id=health.pk, state=state, cause=cause, started_at=health.since))


def _record(camera: Camera, outage: Outage) -> None:
    outage.save()
    if outage.state in FAULTS:
        fault_changed.send(Outage, camera=camera, outage=outage)
