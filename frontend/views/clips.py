from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.access import of_user
from events import changes, clips, pieces, selectors
from frontend.views.pages import camera_names, page_of


def index(request: HttpRequest) -> HttpResponse:
    page = page_of(request, selectors.clips(of_user(request)))
    context = {
        "page": page,
        "busy": any(clip.in_progress for clip in page),
        "piece_bytes": pieces.PIECE_BYTES,
        "cameras": camera_names(of_user(request), synthetic=False),
    }
    return render(request, "frontend/clips.html", context)


def detail(request: HttpRequest, clip_id: int) -> HttpResponse:
    cursor, access = changes.latest_cursor(), of_user(request)
    clip = get_object_or_404(selectors.clips(access), pk=clip_id)
    rendering = clips.want_rendition(clip)
    context = {
        "cursor": cursor,
        "clip": clip,
        "page": page_of(request, selectors.events(access, clip=clip).order_by("alert_s", "id")),
        "misses": clip.misses.all(),
        "rendering": rendering,
        "busy": rendering or clip.in_progress,
    }
    return render(request, "frontend/clip.html", context)
