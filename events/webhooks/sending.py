"""The job that sends one receiver's messages: at least once, and in order for each subject."""

import time
from datetime import datetime, timedelta

import httpx
from django.db import connection
from django.db.models import CharField, Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from cameras.addresses import guarded_client
from cameras.credentials import unseal
from events.kinds import DELIVER
from events.models import Attempt, Delivery, Event, State, Webhook
from inference.errors import InputError
from jobs.leases import Lease
from jobs.services import enqueue

# Connecting, writing and reading get this each.
TIMEOUT_S = 10
SEND_LIMIT = timedelta(minutes=1)
PATIENCE = timedelta(days=5)
QUICK_RETRIES = 20
OUTAGE = timedelta(minutes=1)
BATCH = 20


def wait_after(failures: int) -> timedelta:
    """An alert is worth most in its first minutes: 1, 2, 4, then 5 s for a while, then doubling to 10 minutes."""
    if failures <= QUICK_RETRIES:
        return timedelta(seconds=min(2 ** (failures - 1), 5))
    return timedelta(seconds=min(5 * 2 ** min(failures - QUICK_RETRIES, 7), 600))


def sendable() -> QuerySet[Delivery]:
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    earlier = pending.filter(webhook=OuterRef("webhook"), subject=OuterRef("subject"), id__lt=OuterRef("id"))
    return pending.filter(~Exists(earlier), webhook__enabled=True, due_at__lte=timezone.now())


def wake_due() -> None:
    for webhook_id in sendable().values_list("webhook", flat=True).distinct():
        enqueue(DELIVER, webhook_id)


def run(lease: Lease) -> None:
    # Those that failed least go first, so that a message which is always refused holds up only its own subject.
    due = ("failures", "id")
    with guarded_client(timeout=TIMEOUT_S) as client:
        while batch := list(sendable().filter(webhook=lease.subject_id).order_by(*due)[:BATCH]):
            for delivery in batch:
                lease.renew()
                # Afresh each time: the address may have been corrected, or the event erased.
                current = Delivery.objects.select_related("webhook").filter(pk=delivery.pk, webhook__enabled=True)
                if fresh := current.first():
                    _deliver(lease, client, fresh)


def give_up(webhook_id: int, reason: str) -> None:
    """The messages stay pending, and the next tick starts another job."""


def forget(before: datetime) -> None:
    """An open event's messages stay, since they are the record of who must hear its end."""
    subject = Concat(Value("event "), "id", output_field=CharField())
    going_on = Event.objects.filter(state=State.OPEN).annotate(subject=subject).values("subject")
    old = Delivery.objects.filter(queued_at__lt=before).exclude(subject__in=going_on)
    while ids := list(old.values_list("pk", flat=True)[:500]):
        Delivery.objects.filter(pk__in=ids).only("pk").delete()


def _deliver(lease: Lease, client: httpx.Client, delivery: Delivery) -> None:
    if not connection.in_atomic_block:
        # Back to the pool, which receivers that hang would otherwise drain.
        connection.close()
    with lease.waiting(SEND_LIMIT):
        attempt = _post(client, delivery)
    now, webhook = timezone.now(), delivery.webhook
    receiver, row = Webhook.objects.filter(pk=webhook.pk), Delivery.objects.filter(pk=delivery.pk)
    with lease.fenced():
        if attempt.problem:
            failures = delivery.failures + 1
            state = Delivery.State.FAILED if now - delivery.queued_at > PATIENCE else Delivery.State.PENDING
            stored = row.update(state=state, failures=failures, due_at=now + wait_after(failures))
        else:
            stored = row.update(state=Delivery.State.DELIVERED)
        if stored:
            attempt.save()
    if attempt.problem and not webhook.failing_since:
        receiver.update(failing_since=now)
    elif not attempt.problem and webhook.failing_since:
        receiver.update(failing_since=None)
        if now - webhook.failing_since > OUTAGE:
            # It is back, so its backlog need not sit out the long waits.
            webhook.deliveries.filter(state=Delivery.State.PENDING).update(due_at=now)


def _post(client: httpx.Client, delivery: Delivery) -> Attempt:
    attempt, started_s = Attempt(delivery=delivery), time.monotonic()
    try:
        signer = Signer(unseal(delivery.webhook.sealed_secret))
        headers = {
            "content-type": "application/json",
            "user-agent": "VIBES",
            "webhook-id": delivery.message_id,
            "webhook-timestamp": str(int(attempt.at.timestamp())),
            "webhook-signature": signer.sign(delivery.message_id, attempt.at, delivery.body),
        }
        # The answer's body is never read: it could be endless, or a page from inside the network.
        with client.stream(
            "POST", unseal(delivery.webhook.sealed_url), content=delivery.body, headers=headers
        ) as reply:
            attempt.status = reply.status_code
            if not reply.is_success:
                advice = " Redirects are not followed." if reply.is_redirect else ""
                attempt.problem = f"The receiver answered {reply.status_code}.{advice}"
    except InputError as error:
        attempt.problem = str(error)
    except httpx.TimeoutException:
        attempt.problem = f"The receiver did not answer within {TIMEOUT_S} s."
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        attempt.problem = f"The receiver could not be reached: {str(error)[:200]}"
    attempt.duration_s = time.monotonic() - started_s
    return attempt
