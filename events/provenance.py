"""What raised a finding, noted at that moment: a camera's settings and the detector may change before a report."""

from functools import cache
from importlib.metadata import version
from typing import Any

from cameras.models import Camera, Clip
from events.models import Event

_version = cache(version)


def of(event: Event, size_px: tuple[int, int] | None) -> dict[str, Any]:
    sensitivity: dict[str, str]
    if event.clip_id:
        detector, sensitivity = Clip.objects.values_list("detector", flat=True).get(pk=event.clip_id), {}
    else:
        detector, sensitivity = Camera.objects.values_list("health__detector", "sensitivity").get(events=event)
    return {
        "version": _version("vibes"),
        "detector": detector or "",
        "sensitivity": sensitivity,
        "size_px": size_px and [int(side) for side in size_px],
    }
