"""Events made from a few numbers."""

import numpy as np
from hypothesis import strategies as st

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


@st.composite
def events(draw, longest_s=100.0):
    """Any category, with trails that are missing, sparse, early or late, and boxes of any size at any place."""
    times_s, places_px = st.floats(0, longest_s), st.tuples(st.floats(-20, 660), st.floats(-20, 380))
    sizes_px = st.sampled_from([0, 12, 60, 600])
    trails = []
    for _ in range(draw(st.integers(0, 3))):
        seen_s = sorted(draw(st.sets(times_s, min_size=1, max_size=5)))
        trails.append(make_trail(seen_s, [draw(places_px) for _ in seen_s], draw(sizes_px)))
    start_s, anchor_s, end_s = sorted(draw(times_s) for _ in range(3))
    return make_event(
        draw(st.sampled_from(Category)),
        max(draw(times_s), start_s),
        start_s=start_s,
        anchor_s=anchor_s,
        end_s=end_s,
        box=(*draw(places_px), draw(sizes_px), draw(sizes_px)),
        score=draw(st.floats(0, 100)),
        trails=tuple(trails),
    )
