from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from cameras.models import Clip
from events import changes, clips, selectors
from frontend.views.pages import page_of


def index(request: HttpRequest) -> HttpResponse:
    page = page_of(request, selectors.clips())
    context = {
        "page": page,
        "busy": any(clip.in_progress for clip in page),
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
    }
    return render(request, "frontend/clips.html", context)


def detail(request: HttpRequest, clip_id: int) -> HttpResponse:
    cursor = changes.latest_cursor()
    clip = get_object_or_404(selectors.clips(), pk=clip_id)
    page = page_of(request, selectors.events().filter(clip=clip).order_by("alert_s", "id"))
    return render(request, "frontend/clip.html", {"cursor": cursor, "clip": clip, "page": page})


@require_POST
def retry(request: HttpRequest, clip_id: int) -> HttpResponse:
    clips.retry_clip(get_object_or_404(Clip, pk=clip_id))
    return redirect("clip", clip_id)


@require_POST
def remove(request: HttpRequest, clip_id: int) -> HttpResponse:
    clips.remove_clip(get_object_or_404(Clip, pk=clip_id))
    return redirect("clips")
