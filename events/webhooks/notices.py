"""Messages about cameras, and the heartbeat, so that neither a dead camera nor a dead VIBES reads as a quiet road."""

from datetime import timedelta

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from cameras import selectors
from cameras.models import Camera, Outage
from cameras.signals import fault_changed
from events.models import Delivery, Source, Topic, Webhook
from events.webhooks import outbox

HEARTBEAT = timedelta(seconds=60)


@receiver(fault_changed)
def announce_fault(camera: Camera, outage: Outage, **kwargs: object) -> None:
    data = {
        "camera": camera.pk,
        **{name: getattr(camera, name) for name in ("name", "road", "kilometre_post", "group")},
        **{name: getattr(outage, name) for name in ("state", "cause", "started_at", "ended_at")},
    }
    for webhook in Webhook.objects.filter(enabled=True):
        if Topic.CAMERAS in webhook.topics and _watches(webhook, camera):
            outbox.add(
                webhook, f"camera {camera.pk}", "camera.fault_ended" if outage.ended_at else "camera.fault", data
            )


def send_heartbeats() -> None:
    now = timezone.now()
    due = Webhook.objects.filter(enabled=True).exclude(heartbeat_at__gt=now - HEARTBEAT)
    webhooks = [webhook for webhook in due if Topic.HEARTBEAT in webhook.topics]
    cameras = list(selectors.cameras()) if webhooks else []
    for webhook in webhooks:
        with transaction.atomic():
            if due.filter(pk=webhook.pk).update(heartbeat_at=now):
                pending = webhook.deliveries.filter(state=Delivery.State.PENDING)
                # An old heartbeat says nothing about now.
                pending.filter(subject="heartbeat").delete()
                coverage = selectors.coverage(camera for camera in cameras if _watches(webhook, camera))
                data = {"coverage": coverage, "interval_s": HEARTBEAT.total_seconds(), "backlog": pending.count()}
                outbox.add(webhook, "heartbeat", "heartbeat", data)


def _watches(webhook: Webhook, camera: Camera) -> bool:
    return (not camera.synthetic or Source.DEMO in webhook.sources) and outbox.covers(webhook, camera)
