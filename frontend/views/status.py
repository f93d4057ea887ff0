from importlib.metadata import version
from shutil import disk_usage

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import of_user
from cameras import selectors as cameras
from cameras.models import Clip
from events.models import Finding
from inference.records import Verdict
from jobs.selectors import queue_states


def index(request: HttpRequest) -> HttpResponse:
    access = of_user(request)
    answered = (
        access.limit(Finding.objects.all(), "event__camera__group")
        .exclude(verdict=Verdict.UNVERIFIED, verdict_problem="")
        .defer("framed")
    )
    context = {
        "version": version("vibes"),
        "detector_setting": settings.DETECTOR,
        # Only workers load the detector, so what is in use is known from their latest analysis.
        "last_analysed": access.limit(Clip.objects.exclude(detector="")).order_by("-started_at").first(),
        "last_asked": answered.order_by("-id").first(),
        "queues": queue_states(),
        "watchers": cameras.watchers(access),
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "Files in the data folder",
        "data_dir": settings.DATA_DIR,
        "free_bytes": disk_usage(settings.DATA_DIR).free,
    }
    return render(request, "frontend/status.html", context)
