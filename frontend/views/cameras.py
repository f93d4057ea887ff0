from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from accounts.access import of_user, requires
from accounts.models import Role
from cameras.models import Camera
from events import clips


def index(request: HttpRequest) -> HttpResponse:
    cameras = (
        of_user(request)
        .limit(Camera.objects.all(), "group")
        .annotate(event_count=Count("events"))
        .prefetch_related("clips")
        .order_by("name")
    )
    return render(request, "frontend/cameras.html", {"cameras": cameras})


@require_POST
@requires(Role.ADMINISTRATOR)
def remove_demo(request: HttpRequest) -> HttpResponse:
    if of_user(request).limit(Camera.objects.filter(synthetic=True), "group").exists():
        clips.remove_demo()
        audit.record(of_user(request), "demo.remove")
    return redirect("incidents")
