"""Every write to a camera. Each takes effect within seconds, with no restart."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from cameras import credentials, health
from cameras.addresses import STREAMS, AddressError, check_address
from cameras.credentials import Credentials
from cameras.kinds import WATCH_CAMERA
from cameras.models import Camera, Health, Picture, State
from inference.errors import InputError
from jobs.models import Job
from jobs.services import cancel, enqueue

if TYPE_CHECKING:
    from cameras.sources import Trial

LONGEST_CONTRAFLOW = timedelta(days=366)
_WATCHED_FIELDS = ("url", "credentials", "verify_tls", "sensitivity", "contraflow", "contraflow_until")


def prepare_camera(camera: Camera, **fields: Any) -> Camera:
    """Set and check `fields` without saving. They may hold `username` and `password`. Raises `ValidationError`."""
    if source := {name: fields.pop(name) for name in ("url", "username", "password") if name in fields}:
        set_source(camera, **source)
    for name, value in fields.items():
        setattr(camera, name, value)
    if camera.synthetic and camera.url:
        raise ValidationError({"url": "The demo camera takes no stream: its alerts would be marked as synthetic."})
    camera.full_clean()
    return camera


def set_source(
    camera: Camera, url: str | None = None, username: str | None = None, password: str | None = None
) -> None:
    """What is None, or is the address as it is shown, stays as it was. A password never follows to another host."""
    try:
        kept = stored = credentials.decrypt(camera.credentials)
    except InputError:
        kept, stored = Credentials(), None
    if url is not None and url.strip() != camera.url:
        shown, found = credentials.split(url.strip())
        if f"={credentials.HIDDEN}" in found.url or (not found.url and credentials.HIDDEN in shown):
            raise ValidationError({"url": f"Give the whole address, with the parts shown as {credentials.HIDDEN}."})
        try:
            if shown:
                check_address(found.url or shown, STREAMS)
        except AddressError as error:
            raise ValidationError({"url": str(error)}) from None
        same_host = shown.split("/")[:3] == camera.url.split("/")[:3]
        kept = replace(kept, url=found.url) if same_host and not (found.username or found.password) else found
        camera.url = shown
    # A form sends empty fields beside an address that holds the credentials itself.
    in_url = url is not None and bool(credentials.split(url.strip())[1].username)
    given = {"username": username, "password": password}
    kept = replace(kept, **{name: text for name, text in given.items() if text or (text == "" and not in_url)})
    if kept != stored:
        camera.credentials = credentials.encrypt(kept)


@transaction.atomic
def add_camera(**fields: Any) -> Camera:
    camera = prepare_camera(Camera(), **fields)
    camera.save()
    _keep_watch(camera)
    return camera


@transaction.atomic
def change_camera(camera: Camera, **fields: Any) -> Camera:
    _lock(camera)
    before = [getattr(camera, name) for name in _WATCHED_FIELDS]
    prepare_camera(camera, **fields)
    if before != [getattr(camera, name) for name in _WATCHED_FIELDS]:
        camera.revision += 1
    camera.save()
    _keep_watch(camera)
    return camera


@transaction.atomic
def set_contraflow(camera: Camera, change: str, until: datetime) -> Camera:
    """Until then, reverse one learned flow, or with `Camera.RELEARN` learn the view afresh. The usual scene is kept."""
    if not timezone.now() < until <= timezone.now() + LONGEST_CONTRAFLOW:
        raise ValidationError({"contraflow_until": "Give a time within the coming year."})
    _lock(camera)
    if change != camera.contraflow or not camera.in_contraflow:
        camera.scenes.filter(contraflow=True).delete()
    return change_camera(camera, contraflow=change, contraflow_until=until)


@transaction.atomic
def end_contraflow(camera: Camera) -> Camera:
    change_camera(camera, contraflow="", contraflow_until=None)
    camera.scenes.filter(contraflow=True).delete()
    return camera


@transaction.atomic
def forget_scene(camera: Camera) -> None:
    """Learn everything again, as after the road was rebuilt. Views are numbered from 1 again."""
    _lock(camera)
    camera.scenes.all().delete()
    Camera.objects.filter(pk=camera.pk).update(revision=F("revision") + 1)


def try_address(
    url: str,
    username: str | None = None,
    password: str | None = None,
    *,
    verify_tls: bool = True,
    of: Camera | None = None,
) -> "Trial":
    """Fetch one picture, and store nothing. With `of`, that camera's secrets fill in as they would on saving."""
    # Imported here, so that only a web process that needs a decoder loads one.
    from cameras.sources import Trial, try_camera

    camera = Camera(url=of.url if of else "", credentials=of.credentials if of else "", verify_tls=verify_tls)
    try:
        set_source(camera, url, username, password)
    except ValidationError as error:
        return Trial(error.messages[0])
    return try_camera(camera) if camera.url else Trial("Give the stream's address.")


def present_picture(camera: Camera) -> Picture | None:
    """Asking has the watcher renew it every 2 s for a while. Show `taken_at`: a dead camera keeps its last one."""
    Health.objects.filter(pk=camera.pk).exclude(looked_at__gt=Now() - timedelta(seconds=10)).update(looked_at=Now())
    return Picture.objects.filter(pk=camera.pk).first()


def _lock(camera: Camera) -> None:
    """The job's row comes first, as it does for the watcher, so that the two take turns and never deadlock."""
    list(Job.objects.select_for_update().filter(kind=WATCH_CAMERA.name, subject_id=camera.pk))
    camera.refresh_from_db(from_queryset=Camera.objects.select_for_update())


def _keep_watch(camera: Camera) -> None:
    if camera.live:
        enqueue(WATCH_CAMERA, camera.pk)
        health.expect_watcher(camera)
    else:
        cancel(WATCH_CAMERA, [camera.pk])
        health.report(camera.pk, State.DISABLED)
