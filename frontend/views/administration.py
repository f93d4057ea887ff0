"""These pages only read. Their forms go to the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import requires
from accounts.models import ApiKey, AuditEntry, Role, Scope, User
from cameras.models import Retention
from events.models import Webhook
from events.retention import media_bytes
from frontend.views.pages import page_of

RECENT_DELIVERIES = 5


@requires(Role.ADMINISTRATOR, Scope.ACCOUNTS)
def users(request: HttpRequest) -> HttpResponse:
    page = page_of(request, User.objects.order_by("-is_active", "username"))
    return render(request, "frontend/users.html", {"page": page, "blank": User()})


@requires(Role.ADMINISTRATOR, Scope.ACCOUNTS)
def keys(request: HttpRequest) -> HttpResponse:
    return render(request, "frontend/keys.html", {"page": page_of(request, ApiKey.objects.order_by("-id"))})


@requires(Role.ADMINISTRATOR, Scope.WEBHOOKS)
def webhooks(request: HttpRequest) -> HttpResponse:
    rows = [
        (webhook, webhook.deliveries.defer("body").prefetch_related("attempts").order_by("-id")[:RECENT_DELIVERIES])
        for webhook in Webhook.objects.order_by("name")
    ]
    return render(request, "frontend/webhooks.html", {"rows": rows, "blank": Webhook()})


@requires(Role.ADMINISTRATOR, Scope.ACCOUNTS)
def retention(request: HttpRequest) -> HttpResponse:
    return render(request, "frontend/retention.html", {"policy": Retention.current(), "used_bytes": media_bytes()})


@requires(Role.ADMINISTRATOR, Scope.ACCOUNTS)
def audit(request: HttpRequest) -> HttpResponse:
    return render(request, "frontend/audit.html", {"page": page_of(request, AuditEntry.objects.order_by("-id"))})
