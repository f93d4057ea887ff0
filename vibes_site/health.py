from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from jobs.models import Job


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Whether this process can answer and read its database. Open to all, so it says no more."""
    try:
        Job.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})
