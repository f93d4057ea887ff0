"""Driving, or reversing, against the only flow that a place has."""

import numpy as np

from inference import boxes as geometry
from inference.kinematics.queues import Queueing
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.records import Category
from inference.settings import Settings


def wrong_way(traffic: Traffic, queueing: Queueing, settings: Settings) -> list[Trigger]:
    """`usual` is the vehicle's own way wherever a fifth of the traffic goes so, so a two-way place never fires."""
    moves, usual = traffic.moves, traffic.usual
    opposed = (traffic.velocity * geometry.unit(usual.velocity).conj()).real < -0.8 * np.abs(traffic.velocity)
    opposed &= (usual.share > settings.one_way_share) & (usual.vehicles >= settings.one_way_examples)
    # In a queue, a track slips back from one vehicle to the next.
    opposed &= ~(queueing.jammed & (queueing.queued | (traffic.car_scales_px < settings.faint_px)))
    if not traffic.trusted or not opposed.any():
        return []
    tangents = geometry.unit(traffic.usual_before)
    known = moves.whole & (traffic.usual_before != 0)
    backwards_m = -(moves.velocities * tangents.conj()).real * moves.intervals_s * known
    # The run is the latest stretch with the greatest distance against the flow.
    totals_m = np.cumsum(backwards_m[:, ::-1], axis=1)
    length = totals_m.argmax(axis=1) + 1
    run = known & (np.arange(known.shape[1])[::-1] < length[:, None])
    distance_m, span_s = totals_m.max(axis=1), (moves.intervals_s * run).sum(axis=1)
    error_m = np.sqrt(2) * (traffic.jitter_px * moves.pixel_along(tangents) * run).max(axis=1)
    scores = np.minimum(
        distance_m / np.maximum(settings.least(Category.WRONG_WAY), settings.boundary_z * error_m),
        span_s / settings.wrong_way_s,
    )
    # Beside a well-known lane is its shoulder. Beside a barely known one may be the other carriageway.
    slowly = distance_m < settings.slow_pace * np.abs(usual.velocity) * span_s
    reach = np.where(
        slowly & (usual.vehicles >= settings.well_known_examples),
        settings.shoulder_reach_scales,
        settings.lane_reach_scales,
    )
    steady = (backwards_m * run).max(axis=1) < 0.45 * distance_m
    chosen = opposed & steady & known[:, -1] & traffic.vehicles & (scores > 1) & traffic.keeps_shape(5)
    chosen &= (usual.distance < reach) & (np.abs(usual.velocity) > settings.open_road_speed_m_s)
    # Far away the two carriageways all but meet. One that kept its heading from its own side has hardly crossed.
    onwards = (moves.velocities * traffic.velocity[:, None].conj()).real > 0
    chosen &= (onwards & (backwards_m < 0)).sum(axis=1) < 2
    # The less is known of the vehicle or the place, the plainer the rest must be.
    vouched = (traffic.steps.detections.sum(axis=1) >= 3) & (traffic.sightings.confidences > settings.starting_score)
    well_known = usual.vehicles >= settings.well_known_examples
    plain = (np.abs(traffic.velocity) > 0.5 * np.abs(usual.velocity)) & (usual.share > 0.95) & (scores > 1.5)
    plain &= (usual.heading_spread < 0.15) & (usual.distance < settings.lane_reach_scales / 2)
    chosen &= traffic.on_ground & (vouched.astype(int) + well_known + plain >= 2)
    # An outline that grows or shrinks moves the ground point too; a vehicle takes its whole box along.
    centres = geometry.as_vectors(geometry.to_centred(traffic.steps.boxes))
    rows, first = np.arange(len(run)), run.argmax(axis=1)
    seen_first = np.where(traffic.steps.frames[rows, first] > 0, first, first + 1)
    chosen &= np.abs(centres[:, -1] - centres[rows, seen_first]) > 0.7 * moves.scales_px[:, -1] + 2
    triggers = []
    for row in np.flatnonzero(chosen).tolist():
        reading = "is reversing or creeping against the traffic" if slowly[row] else "is driving against the traffic"
        triggers.append(traffic.trigger(Category.WRONG_WAY, row, scores[row], span_s[row], reading))
    return triggers
