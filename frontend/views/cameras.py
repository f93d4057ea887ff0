from datetime import timedelta
from itertools import groupby
from typing import Any

from django.db.models import Count, F, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from accounts.access import of_user, requires
from accounts.models import Role
from cameras import selectors
from cameras.models import Camera, Picture
from events import selectors as events
from events.models import Lane
from frontend import plots
from frontend.views.pages import page_of
from frontend.words import WORDS
from inference.evaluation.categories import MEASURED_CATEGORIES

RECENT = 8


def index(request: HttpRequest) -> HttpResponse:
    access, search = of_user(request), request.GET.get("search", "").replace("\0", "").strip()
    found = selectors.visible(access).annotate(picture_at=F("picture__taken_at"))
    found = found.filter(Q(name__icontains=search) | Q(road__icontains=search) | Q(group__icontains=search))
    queued = events.lane(access, Lane.QUEUE).prefetch_related(None).filter(clip=None).order_by()
    open_by_camera = {
        row["camera"]: row for row in queued.values("camera").annotate(open=Count("id"), worst=Max("severity"))
    }
    tiles: list[dict[str, Any]] = [
        open_by_camera.get(camera.pk, {}) | {"camera": camera, "status": selectors.health_of(camera)}
        for camera in found.order_by("road", "kilometre_post", "name")
    ]
    roads = []
    for road, group in groupby(tiles, lambda tile: tile["camera"].road):
        if road and (posted := [tile for tile in group if tile["camera"].kilometre_post is not None]):
            posts = [tile["camera"].kilometre_post for tile in posted]
            marks = list(zip(plots.along(posts), posted, strict=True))
            roads.append({"name": road, "first": posts[0], "last": posts[-1], "marks": marks})
    state = request.GET.get("state")
    shown = [tile for tile in tiles if not state or tile["status"].state == state]
    context = {
        "page": page_of(request, shown),
        "roads": roads,
        "coverage": {
            name: count for name, count in selectors.coverage(tile["camera"] for tile in tiles).items() if count
        },
        "total": len(tiles),
    }
    return render(request, "frontend/cameras.html", context)


@requires(Role.ADMINISTRATOR)
def add(request: HttpRequest) -> HttpResponse:
    return render(request, "frontend/add_camera.html", {"camera": Camera()})


def detail(request: HttpRequest, camera_id: int) -> HttpResponse:
    access, now = of_user(request), timezone.now()
    camera = get_object_or_404(selectors.visible(access), pk=camera_id)
    status, scene = selectors.health_of(camera), selectors.learned_road(camera)
    view = status.view or (scene.view if scene else 1)
    arrows = scene.arrows if scene and scene.view == view else []
    names = {row.flow: row for row in camera.carriageways.filter(view=view)}
    flows = sorted({arrow["flow"] for arrow in arrows if arrow["flow"]} | set(names))
    zones = list(camera.zones.order_by("view", "id"))
    context = {
        "camera": camera,
        "status": status,
        "picture": Picture.objects.defer("jpeg").filter(camera=camera).first(),
        "view": view,
        "road": {
            "arrows": arrows,
            # Not the very smallest, which may be a stray track off the road.
            "farthest": sorted(arrows, key=lambda arrow: arrow["scale_px"])[len(arrows) // 20] if arrows else None,
            "zones": list(camera.zones.filter(view=view).values("id", "name", "kind", "points")),
        },
        "flows": [(flow, names.get(flow)) for flow in flows],
        "zones": zones,
        "zone_names": {zone.pk: zone.name for zone in zones},
        "mutes": events.mutes(access).filter(camera=camera).order_by("expires_at"),
        "levels": [
            (f"sensitivity.{name}", WORDS["category"][name], camera.sensitivity.get(name, "normal"))
            for name in MEASURED_CATEGORIES
        ],
        "availability": selectors.availability(camera, now - timedelta(days=7), now),
        "outages": selectors.outages(camera)[:RECENT],
        "events": events.events(access, camera=[camera.pk]).prefetch_related(None).order_by("-alert_at")[:RECENT],
    }
    return render(request, "frontend/camera.html", context)
