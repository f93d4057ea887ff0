from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from accounts.access import of_user, requires
from accounts.models import Role
from events import changes, clips, retention, selectors
from frontend.views.pages import page_of


def index(request: HttpRequest) -> HttpResponse:
    page = page_of(request, selectors.clips(of_user(request)))
    context = {
        "page": page,
        "busy": any(clip.in_progress for clip in page),
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
    }
    return render(request, "frontend/clips.html", context)


def detail(request: HttpRequest, clip_id: int) -> HttpResponse:
    cursor = changes.latest_cursor()
    clip = get_object_or_404(selectors.clips(of_user(request)), pk=clip_id)
    page = page_of(request, selectors.events(of_user(request), clip=clip).order_by("alert_s", "id"))
    return render(request, "frontend/clip.html", {"cursor": cursor, "clip": clip, "page": page})


@require_POST
@requires(Role.OPERATOR)
def retry(request: HttpRequest, clip_id: int) -> HttpResponse:
    clips.retry_clip(get_object_or_404(selectors.clips(of_user(request)), pk=clip_id))
    return redirect("clip", clip_id)


@require_POST
@requires(Role.ADMINISTRATOR)
def remove(request: HttpRequest, clip_id: int) -> HttpResponse:
    clip = get_object_or_404(selectors.clips(of_user(request)), pk=clip_id)
    try:
        retention.erase_clip(clip)
    except ValidationError as error:
        raise PermissionDenied(error.messages[0]) from None
    audit.record(of_user(request), "clip.erase", clip, name=clip.name)
    return redirect("clips")
