"""The engine's record of an event as JSON, so that a later job can cut its evidence and explain it."""

from base64 import b64decode, b64encode
from dataclasses import replace
from typing import Any

from cameras import trails
from inference.detections import Kind
from inference.records import Category, Event, Phase, Severity

NUMBERS = ("alert_s", "start_s", "anchor_s", "end_s", "score")


def to_json(record: Event) -> dict[str, Any]:
    return {name: float(getattr(record, name)) for name in NUMBERS} | {
        "incident": int(record.incident),
        "category": record.category.value,
        "phase": record.phase.value,
        "severity": int(record.severity),
        "box": [float(side) for side in record.box],
        "hindsight": bool(record.hindsight),
        "description": record.description,
        "trails": [
            [int(trail.track_id), int(trail.kind), b64encode(trails.pack(trail)).decode()] for trail in record.trails
        ],
    }


def from_json(data: Any) -> Event:
    typed: dict[str, Any] = {
        "category": Category(data["category"]),
        "phase": Phase(data["phase"]),
        "severity": Severity(data["severity"]),
        "box": tuple(data["box"]),
        "trails": tuple(
            trails.unpack(number, Kind(kind), b64decode(points)) for number, kind, points in data["trails"]
        ),
    }
    return Event(**(data | typed))


def rebased(record: Event, origin_s: float) -> Event:
    """With every time counted from `origin_s`."""
    kept = (trails.rebased(trail, origin_s) for trail in record.trails)
    return replace(
        record,
        alert_s=float(record.alert_s) - origin_s,
        start_s=float(record.start_s) - origin_s,
        anchor_s=float(record.anchor_s) - origin_s,
        end_s=float(record.end_s) - origin_s,
        trails=tuple(trail for trail in kept if len(trail.times_s)),
        readings=tuple(replace(reading, time_s=reading.time_s - origin_s) for reading in record.readings),
    )
