"""Decides who is told what, and stores each message in the transaction that gave rise to it."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.utils import timezone

from cameras.models import Camera
from events.api.shapes import ChangeSerializer
from events.kinds import DELIVER
from events.models import Change, Delivery, Event, Topic, Webhook
from jobs.services import enqueue


def add(webhook: Webhook, subject: str, message_type: str, data: Any) -> Delivery:
    message = {"type": message_type, "timestamp": timezone.now(), "site": settings.PUBLIC_URL or None, "data": data}
    delivery = webhook.deliveries.create(
        message_id=f"msg_{uuid4().hex}",
        subject=subject,
        type=message_type,
        body=json.dumps(message, cls=DjangoJSONEncoder),
    )
    # After the commit, since a job's row must not be locked inside the log's lock. The tick covers a crash.
    transaction.on_commit(partial(enqueue, DELIVER, webhook.pk), robust=True)
    return delivery


def add_change(change: Change, event: Event) -> None:
    subject = _subject(event.pk)
    for webhook in Webhook.objects.filter(enabled=True):
        wanted = Topic.EVENTS in webhook.topics or (
            change.kind == Change.Kind.OVERDUE and Topic.OVERDUE in webhook.topics
        )
        # Whoever has heard of an event hears the rest, or its dismissal would leave them with a false alert.
        if (wanted and passes(webhook, event)) or webhook.deliveries.filter(subject=subject).exists():
            add(webhook, subject, f"event.{change.kind}", ChangeSerializer(change).data)


def add_removals(removals: Sequence[Change]) -> None:
    """Earlier messages hold copies of the event, so they go with it."""
    by_subject = {_subject(change.event_id): change for change in removals}
    earlier = Delivery.objects.filter(subject__in=by_subject)
    told = set(earlier.values_list("webhook", "subject"))
    earlier.delete()
    enabled = Webhook.objects.filter(enabled=True).in_bulk()
    for webhook_id, subject in sorted(told):
        if webhook_id in enabled:
            add(enabled[webhook_id], subject, "event.removed", ChangeSerializer(by_subject[subject]).data)


def passes(webhook: Webhook, event: Event) -> bool:
    filters: Iterable[tuple[str, list[str]]] = (
        (event.lane, webhook.lanes),
        (event.category, webhook.categories),
        (event.verdict, webhook.verdicts),
    )
    return (
        event.source in webhook.sources
        and event.severity >= webhook.min_severity
        and all(not allowed or value in allowed for value, allowed in filters)
        and covers(webhook, event.camera)
    )


def covers(webhook: Webhook, camera: Camera | None) -> bool:
    if not webhook.cameras and not webhook.camera_groups:
        return True
    return camera is not None and (camera.pk in webhook.cameras or camera.group in webhook.camera_groups)


def _subject(event_id: int) -> str:
    return f"event {event_id}"
