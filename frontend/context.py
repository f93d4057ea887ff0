"""What every page may show. Templates call the functions, so a page pays only for what it uses."""

from functools import cache
from typing import Any

from django.http import HttpRequest

from accounts.access import Access, of_user
from accounts.models import Role, Scope
from cameras import selectors as cameras
from cameras.models import Camera, State
from events import changes, selectors
from events.vlm import vlm_settings
from frontend.words import WORDS
from inference.records import Severity
from jobs.selectors import queue_states

THEMES = ("dark", "light")


def console(request: HttpRequest) -> dict[str, Any]:
    theme, vlm = request.COOKIES.get("vibes_theme"), vlm_settings()
    access = cache(lambda: of_user(request))
    return {
        "theme": theme if theme in THEMES else "",
        # Not the settings themselves, which hold the key.
        "vlm": vlm and {"host": vlm.host, "model": vlm.model},
        "words": WORDS,
        "access": access,
        "runs_site": lambda: access().allows(Role.ADMINISTRATOR, Scope.ACCOUNTS),
        "cursor": changes.latest_cursor,
        "ringing": lambda: _ringing(access()),
        "blind_cameras": cache(lambda: _blind(access())),
        "unattended_queues": lambda: [state.queue for state in queue_states() if state.unattended],
    }


def _ringing(access: Access) -> list[int]:
    """As `rings` in alarm.js, which takes over from here."""
    waiting = selectors.unacknowledged(access).filter(clip=None, severity__gte=Severity.URGENT)
    return list(waiting.values_list("pk", flat=True))


def _blind(access: Access) -> list[tuple[Camera, cameras.Status]]:
    """A camera that has been turned away raises no alerts either."""
    statuses = ((camera, cameras.health_of(camera)) for camera in cameras.visible(access))
    return [(camera, status) for camera, status in statuses if status.fault or status.state == State.VIEW_CHANGED]
