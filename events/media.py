"""Evidence is reached through its finding, by those who may see its camera, and never by a storage path."""

import re
from typing import Any

from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.api import errors
from accounts.api.base import View
from accounts.models import Scope
from events.models import Finding
from events.streaming import Chunks, stream

CHUNK_BYTES = 2**18
RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


def documented(content_type: str) -> Any:
    return extend_schema(
        parameters=[OpenApiParameter("Range", str, OpenApiParameter.HEADER, description="One range of bytes.")],
        responses={(status, content_type): bytes for status in (200, 206)},
    )


class EvidenceView(View):
    scope = Scope.EVENTS
    queryset = Finding.objects.none()

    @documented("image/jpeg")
    def storyboard(self, request: Request, pk: int) -> HttpResponseBase:
        return self._send(pk, "storyboard", "image/jpeg")

    @documented("image/jpeg")
    def comparison(self, request: Request, pk: int) -> HttpResponseBase:
        return self._send(pk, "comparison", "image/jpeg")

    @documented("video/mp4")
    def video(self, request: Request, pk: int) -> HttpResponseBase:
        return self._send(pk, "video", "video/mp4")

    @documented("video/x-matroska")
    def footage(self, request: Request, pk: int) -> HttpResponseBase:
        return self._send(pk, "footage", "video/x-matroska")

    def _send(self, finding_id: int, name: str, content_type: str) -> HttpResponseBase:
        findings = self.access.limit(Finding.objects.only(name, "event", "category"), "event__camera__group")
        finding = findings.get(pk=finding_id)
        response = send_file(self.request, getattr(finding, name), content_type)
        if response.status_code < 400:
            detail = {"category": finding.category, "file": name, "range": response.get("Content-Range")}
            audit.record(self.access, "evidence.download", finding.event, **detail)
        return response


def send_file(request: Request, file: FieldFile, content_type: str) -> HttpResponseBase:
    if not file.name or not file.storage.exists(file.name):
        raise Http404
    size = file.size
    # No validator is given out, so none that comes back can match.
    wanted = None if "If-Range" in request.headers else byte_range(request.headers.get("Range", ""), size)
    if wanted is not None and not wanted:
        return Response(
            errors.body(416, f"The file has {size} bytes."), 416, headers={"Content-Range": f"bytes */{size}"}
        )
    part = wanted or range(size)
    response = stream(request, _read(file, part), content_type, 206 if wanted else 200)
    if wanted:
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    response["Content-Length"] = len(part)
    response["Accept-Ranges"] = "bytes"
    response["Cache-Control"] = "private, max-age=600"
    return response


def byte_range(header: str, size: int) -> range | None:
    """None for a header to ignore, as RFC 9110 allows of several ranges. Empty if it cannot be satisfied."""
    match = RANGE.fullmatch(header)
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _read(file: FieldFile, part: range) -> Chunks:
    with file.open("rb"):
        file.seek(part.start)
        for start in part[::CHUNK_BYTES]:
            yield file.read(min(CHUNK_BYTES, part.stop - start))
