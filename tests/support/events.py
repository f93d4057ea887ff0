"""Events made from a few numbers."""

import numpy as np

from inference.detections import Kind
from inference.records import SEVERITY, Category, Event, Phase, Trail


def make_trail(times_s, centres_px, size_px, track_id=1):
    centres_px = np.broadcast_to(np.asarray(centres_px, float), (len(times_s), 2))
    boxes = np.hstack([centres_px - size_px / 2, centres_px + size_px / 2])
    return Trail(track_id, Kind.CAR, np.asarray(times_s, float), boxes)


def make_event(category=Category.STOPPED_VEHICLE, alert_s=10.0, **changes):
    fields = {
        "incident": 1,
        "phase": Phase.FRAMED,
        "severity": SEVERITY[category],
        "start_s": max(alert_s - 2, 0.0),
        "anchor_s": alert_s,
        "end_s": alert_s,
        "box": (300.0, 200.0, 20.0, 20.0),
        "score": 2.0,
        "hindsight": False,
        "description": "A car has stood for 2 s.",
        "trails": (),
    }
    return Event(category=category, alert_s=alert_s, **fields | changes)
