"""People and cyclists on a fast road or its shoulder."""

import numpy as np

from inference import boxes as geometry
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.settings import Settings


def pedestrians(traffic: Traffic, settings: Settings) -> list[Trigger]:
    """A person who keeps up with the traffic is riding a motorcycle, and one inside a vehicle's box is its driver."""
    if traffic.vehicles.all() or not traffic.trusted:
        return []
    sightings, usual = traffic.sightings, traffic.usual
    usual_speeds = np.abs(usual.velocity)
    on_fast_road = (traffic.usual_px_s != 0) & (usual.distance < settings.shoulder_reach_scales)
    on_fast_road &= usual_speeds > settings.fast_road_speed_m_s
    slow = np.abs(traffic.slow_velocity) < settings.cyclist_pace * usual_speeds
    aboard = (geometry.covered(sightings.boxes, sightings.boxes[traffic.vehicles]) > 0.8).any(axis=1)
    heights = (sightings.boxes[:, 3] - sightings.boxes[:, 1]) / traffic.car_scales_px
    seen_s = traffic.moves.intervals_s.sum(axis=1)
    # Posts and signs look like people now and then, so it takes several detections, and firm ones if it never moved.
    confidence = sightings.confidences / (settings.least_confidence * np.where(traffic.arrived, 0.65, 1.6))
    scores = np.minimum(seen_s / settings.least(Category.PEDESTRIAN), confidence)
    chosen = ~traffic.vehicles & sightings.seen & on_fast_road & slow & ~aboard & (heights > 0.35) & (heights < 1.6)
    chosen &= (traffic.steps.detections.sum(axis=1) >= 3) & (scores > 1)
    return [
        traffic.trigger(Category.PEDESTRIAN, row, scores[row], seen_s[row], "is on the carriageway or its shoulder")
        for row in np.flatnonzero(chosen).tolist()
    ]
