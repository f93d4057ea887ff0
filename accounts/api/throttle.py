"""A limit on requests, so that one runaway client cannot slow the control room."""

from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle


class ForEachHolder(SimpleRateThrottle):
    """Counts by key or user, since a whole control room may share an address. Each web process counts for itself."""

    def get_rate(self) -> str | None:
        return f"{settings.API_REQUESTS_PER_MINUTE}/minute" if settings.API_REQUESTS_PER_MINUTE else None

    def get_cache_key(self, request: Request, view: Any) -> str:
        holder: Any = request.auth or request.user
        return f"requests-{holder._meta.model_name}-{holder.pk}"
