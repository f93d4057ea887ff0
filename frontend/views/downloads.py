"""Files that the console hands out. Each download is audited."""

import json
from collections.abc import Iterable
from pathlib import Path

from django.core.exceptions import ValidationError
from django.http import HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from rest_framework.request import Request

from accounts import audit
from accounts.models import Scope
from events import archives, labels, selectors
from events.api.queries import EventFilterSerializer
from events.api.shapes import EventSerializer
from events.media import send_file
from events.streaming import stream
from frontend.views.actions import ConsoleView
from frontend.views.incidents import report_context, whole_event

STYLES = Path(__file__).parents[1] / "static" / "frontend" / "css"


class EventDownloads(ConsoleView):
    scope = Scope.EVENTS

    def report(self, request: Request, pk: int) -> HttpResponseBase:
        event = whole_event(self.access, pk)
        if event.clip:
            # The archive holds the whole upload.
            self.access.require(self.read_role, Scope.CLIPS)
        context = report_context(self.access, event)
        page = render_to_string("frontend/report_file.html", context | {"packed": True})
        members: list[archives.Member] = [
            ("report.html", page.encode()),
            ("report.css", b"".join((STYLES / name).read_bytes() for name in ("base.css", "evidence.css"))),
            ("event.json", json.dumps(EventSerializer(event).data, indent=2).encode()),
            *((exhibit.name, exhibit.file) for exhibit in context["exhibits"]),
        ]
        audit.record(self.access, "report.download", event)
        return _zipped(request, f"incident-{pk}.zip", members)

    def labels(self, request: Request) -> HttpResponseBase:
        filters = self.query(EventFilterSerializer)
        try:
            members = labels.members(self.access, filters)
        except ValidationError as error:
            return render(request._request, "frontend/no_labels.html", {"reason": error.messages[0]}, status=400)
        audit.record(self.access, "labels.export", query=request.query_params.urlencode()[:1000])
        return _zipped(request, "labels.zip", members)


class ClipDownloads(ConsoleView):
    scope = Scope.CLIPS

    def video(self, request: Request, pk: int) -> HttpResponseBase:
        clip = selectors.clips(self.access).get(pk=pk)
        response = send_file(request, clip.rendition, "video/mp4")
        audit.record(self.access, "clip.play", clip, range=response.get("Content-Range"))
        return response


def _zipped(request: Request, name: str, members: Iterable[archives.Member]) -> HttpResponseBase:
    response = stream(request, archives.archive(members), "application/zip")
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    return response
