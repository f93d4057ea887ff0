"""Prometheus metrics. They are read from the database, so any web process answers for the whole cluster."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from accounts import access
from accounts.models import Role, Scope
from cameras import selectors
from events import storage
from events.models import Event, State
from jobs.kinds import KINDS
from jobs.models import Job
from jobs.selectors import queue_states


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    asker = access.of_request(request)
    if asker is None:
        return JsonResponse({"detail": "Send an API key."}, status=401, headers={"WWW-Authenticate": "Bearer"})
    if reason := asker.refusal(Role.VIEWER, Scope.METRICS):
        return JsonResponse({"detail": reason}, status=403)
    return HttpResponse(generate_latest(_Site()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Site(Collector):
    """Of every camera: the metrics scope needs access to every group."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._cameras()
        rows = Event.objects.filter(state=State.OPEN).values_list("lane", "category").annotate(Count("id"))
        yield _gauge("open_events", "Events that are open.", ["lane", "category"], rows)
        yield from _work()
        if (free := storage.free_bytes()) is not None:
            yield _gauge("disk_free_bytes", "Free space on the media's disk.", [], [(free,)])

    def _cameras(self) -> Iterator[GaugeMetricFamily]:
        cameras = list(selectors.cameras())
        yield _gauge("cameras", "Cameras in each state.", ["state"], selectors.coverage(cameras).items())
        live = [(camera, selectors.health_of(camera)) for camera in cameras if camera.live]
        for name, field, text in (
            ("fault", "fault", "1 while the road cannot be seen."),
            ("frame_age_seconds", "frame_age_s", "Time since the last analysed frame."),
            ("frames_per_second", "rate_hz", "Frames analysed each second."),
            ("overloaded", "overloaded", "1 while frames are skipped to stay current."),
        ):
            values = ((camera.pk, camera.name, getattr(status, field)) for camera, status in live)
            yield _gauge(f"camera_{name}", text, ["camera", "name"], (row for row in values if row[-1] is not None))


def _work() -> Iterator[GaugeMetricFamily]:
    queues = queue_states()
    yield _gauge("workers", "Living worker processes.", ["queue"], ((q.queue, q.workers) for q in queues))
    yield _gauge("jobs_running", "Jobs under a lease.", ["queue"], ((q.queue, q.running) for q in queues))
    yield _gauge("jobs_waiting", "Jobs with no lease.", ["queue"], ((q.queue, q.waiting) for q in queues))
    now, oldest = timezone.now(), dict(Job.objects.claimable().values_list("kind").annotate(Min("due_at")))
    waits = ((name, (now - oldest.get(name, now)).total_seconds()) for name, kind in KINDS.items() if not kind.standing)
    yield _gauge("job_wait_seconds", "How long the oldest due job has waited.", ["kind"], waits)


def _gauge(name: str, text: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> GaugeMetricFamily:
    """Each row holds the labels' values, and then the number."""
    gauge = GaugeMetricFamily(f"vibes_{name}", text, labels=labels)
    for *values, number in rows:
        gauge.add_metric([str(value) for value in values], float(number))
    return gauge
