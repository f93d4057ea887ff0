"""What happens to events and messages because time has passed."""

from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db.models import Q
from django.utils import timezone

from events import changes, services
from events.models import Change, Event, Mute, State
from events.webhooks import notices, sending
from inference.records import Severity

LOG_LIFE = timedelta(days=30)


def tick() -> None:
    mark_overdue()
    follow_mutes()
    notices.send_heartbeats()
    sending.wake_due()


def mark_overdue() -> None:
    """An urgent alert that nobody has acknowledged goes to the webhooks again, once."""
    late = Event.objects.filter(
        state=State.OPEN,
        waiting_since__lt=timezone.now() - settings.OVERDUE_AFTER,
        overdue=False,
        severity__gte=Severity.URGENT,
        clip=None,
    )
    for event_id in late.values_list("pk", flat=True)[:200]:
        with changes.writing():
            if event := late.filter(pk=event_id).first():
                event.overdue = True
                services.publish(event, Change.Kind.OVERDUE)


def follow_mutes() -> None:
    """A vehicle that still stands when its mute runs out alerts then, and a planned mute starts on time."""
    going_on = Event.objects.filter(state=State.OPEN, end_s=None, clip=None, camera__isnull=False)
    affected = Q(findings__silenced_by__startswith="Mute") | Q(camera__in=Mute.objects.in_force().values("camera"))
    for camera_id in going_on.filter(affected).values_list("camera", flat=True).distinct():
        services.apply_road(camera_id)


def trim_logs() -> None:
    before = timezone.now() - LOG_LIFE
    changes.expire(before)
    sending.forget(before)
    call_command("clearsessions")
