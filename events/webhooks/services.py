"""Setting up receivers. Only an administrator of every camera may."""

import secrets
from base64 import b64encode
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.access import Access
from accounts.models import Role, Scope
from cameras import credentials
from cameras.addresses import AddressError, check_address
from events import changes
from events.models import Delivery, Webhook
from events.webhooks import outbox

MOST_WEBHOOKS = 50


@transaction.atomic
def add_webhook(access: Access, **fields: Any) -> tuple[Webhook, str]:
    """The receiver and its signing secret, which is shown only now."""
    if Webhook.objects.count() >= MOST_WEBHOOKS:
        raise ValidationError(f"There may be {MOST_WEBHOOKS} webhooks.")
    webhook = change_webhook(access, Webhook(), **fields)
    return webhook, renew_secret(access, webhook)


def change_webhook(access: Access, webhook: Webhook, url: str | None = None, **fields: Any) -> Webhook:
    _require(access)
    if url is not None and url != webhook.url:
        if credentials.HIDDEN in url:
            raise ValidationError({"url": f"Give the whole address, with the parts shown as {credentials.HIDDEN}."})
        try:
            check_address(url)
        except AddressError as error:
            raise ValidationError({"url": str(error)}) from None
        fields |= {"url": credentials.split(url)[0][:2000], "sealed_url": credentials.seal(url)}
    for name, value in fields.items():
        setattr(webhook, name, value)
    webhook.save(update_fields=fields if webhook.pk else None)
    audit.record(access, "webhook.save", webhook, **{name: fields[name] for name in fields if name != "sealed_url"})
    return webhook


def renew_secret(access: Access, webhook: Webhook) -> str:
    _require(access)
    secret = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    webhook.sealed_secret = credentials.seal(secret)
    webhook.save(update_fields=["sealed_secret"])
    audit.record(access, "webhook.new_secret", webhook)
    return secret


def remove_webhook(access: Access, webhook: Webhook) -> None:
    _require(access)
    # So that no event's change is being addressed to it at this moment.
    with changes.writing():
        audit.record(access, "webhook.remove", webhook, name=webhook.name)
        webhook.delete()


def send_test(access: Access, webhook: Webhook) -> Delivery:
    _require(access)
    webhook.deliveries.filter(subject="test", state=Delivery.State.PENDING).update(state=Delivery.State.FAILED)
    audit.record(access, "webhook.test", webhook)
    return outbox.add(webhook, "test", "test", {"webhook": webhook.pk, "sent_by": access.name})


def replay(access: Access, webhook: Webhook, delivery: int | None = None, since: datetime | None = None) -> int:
    """Send again one message, or all since a time, or else all that were given up. Returns how many."""
    _require(access)
    rows: QuerySet[Delivery] = webhook.deliveries.exclude(subject="heartbeat")
    if delivery:
        rows = rows.filter(pk=delivery)
    elif since:
        rows = rows.filter(queued_at__gte=since)
    else:
        rows = rows.filter(state=Delivery.State.FAILED)
    now = timezone.now()
    count = rows.update(state=Delivery.State.PENDING, queued_at=now, due_at=now, failures=0)
    audit.record(access, "webhook.replay", webhook, messages=count)
    return count


def _require(access: Access) -> None:
    access.require(Role.ADMINISTRATOR, Scope.WEBHOOKS)
