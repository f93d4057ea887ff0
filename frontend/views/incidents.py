from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from accounts import audit
from accounts.access import Access, of_user
from cameras import selectors as cameras
from cameras.api.serializers import TrailSerializer
from cameras.models import Picture
from events import changes, records, reports, rules, selectors
from events.models import Event, Finding


@never_cache
def detail(request: HttpRequest, event_id: int) -> HttpResponse:
    cursor = changes.latest_cursor()
    event = whole_event(of_user(request), event_id)
    findings = list(event.findings.all())
    asked = [finding for finding in findings if finding.category == request.GET.get("finding")]
    finding = asked[0] if asked else rules.leading(findings, event.footage_s)
    context = {"cursor": cursor, "event": event, "finding": finding, "motion": _motion(event, finding)}
    if event.camera and not event.clip:
        context["status"] = cameras.health_of(event.camera)
        context["picture"] = Picture.objects.defer("jpeg").filter(camera=event.camera).first()
    return render(request, "frontend/incident.html", context)


def report(request: HttpRequest, event_id: int) -> HttpResponse:
    event = whole_event(access := of_user(request), event_id)
    audit.record(access, "report.view", event)
    return render(request, "frontend/report.html", report_context(access, event))


def whole_event(access: Access, event_id: int) -> Event:
    rows = selectors.matching(access, {}).select_related("clip", "camera__health")
    return get_object_or_404(rows.prefetch_related("findings", "actions"), pk=event_id)


def report_context(access: Access, event: Event) -> dict[str, Any]:
    return {"event": event, "exhibits": reports.exhibits(event), "made_by": access.name, "made_at": timezone.now()}


def _motion(event: Event, finding: Finding) -> dict[str, Any]:
    """For the player: times are the finding's video's, and boxes are in the source's pixels."""
    clip, trails = event.clip, records.from_json(finding.framed).trails if finding.framed else ()
    return {
        "start_s": finding.video_start_s,
        "alert_s": finding.alert_s,
        "box": finding.box,
        "size_px": [clip.width_px, clip.height_px] if clip and clip.width_px else finding.provenance.get("size_px"),
        "trails": TrailSerializer(trails, many=True).data,
    }
