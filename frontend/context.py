"""What every page may show."""

from typing import Any

from django.http import HttpRequest

from events.vlm import vlm_settings
from jobs.selectors import queue_states

THEMES = ("dark", "light")


def console(request: HttpRequest) -> dict[str, Any]:
    theme, vlm = request.COOKIES.get("vibes_theme"), vlm_settings()
    return {
        "theme": theme if theme in THEMES else "",
        # Not the settings themselves, which hold the key.
        "vlm": vlm and {"host": vlm.host, "model": vlm.model},
        # Called by the templates that show it.
        "unattended_queues": lambda: [state.queue for state in queue_states() if state.unattended],
    }
