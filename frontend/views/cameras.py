from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from cameras.models import Camera
from events import clips


def index(request: HttpRequest) -> HttpResponse:
    cameras = Camera.objects.annotate(event_count=Count("events")).prefetch_related("clips").order_by("name")
    return render(request, "frontend/cameras.html", {"cameras": cameras})


@require_POST
def remove_demo(request: HttpRequest) -> HttpResponse:
    clips.remove_demo()
    return redirect("incidents")
