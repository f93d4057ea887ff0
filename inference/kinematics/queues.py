"""Queues: many slow vehicles together are one event, and none of them is a stopped vehicle."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import NO_TRACK, Trigger
from inference.records import Category
from inference.settings import Settings

_SAME_WAY_COSINE = 0.3


@dataclass(slots=True)
class _Queue:
    subject: int
    heading: complex
    since_s: float
    seen_s: float
    reported: bool = False


class Queueing(NamedTuple):
    """Which vehicles are on a carriageway that has a queue, which are `queued` in it, and which in a smaller group."""

    jammed: Bools
    queued: Bools
    waiting: Bools


class Queues:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._queues: list[_Queue] = []
        self._subjects = 0
        self._leading_s: dict[int, float] = {}

    def assess(self, traffic: Traffic) -> tuple[Queueing, list[Trigger]]:
        """With a trigger for each queue that has lasted."""
        settings, sightings, now_s = self._settings, traffic.sightings, traffic.sightings.time_s
        self._queues = [queue for queue in self._queues if now_s - queue.seen_s < settings.queue_gap_s]
        counted = (
            traffic.vehicles
            & traffic.measured
            & (traffic.arrived | (sightings.confidences > settings.least_confidence))
        )
        jammed = np.zeros_like(counted)
        for queue in self._queues:
            jammed |= (geometry.unit(traffic.usual.velocity) * queue.heading.conjugate()).real > _SAME_WAY_COSINE
        if counted.sum() < settings.queue_vehicles - 2 and not self._queues:
            return Queueing(jammed, jammed, jammed), []
        speeds, usual_speeds = np.abs(traffic.slow_velocity), np.abs(traffic.usual.velocity)
        on_road = traffic.usual_px_s != 0
        slow = counted & (speeds < np.maximum(settings.queue_pace * usual_speeds * on_road, settings.queue_speed_m_s))
        headings = geometry.unit(traffic.usual.velocity) * on_road
        same_way = (headings[:, None] * headings.conj()).real > _SAME_WAY_COSINE
        near = (
            np.abs(traffic.points[:, None] - traffic.points)
            < settings.queue_reach_scales * traffic.car_scales_px[:, None]
        )
        near &= np.abs(np.log(traffic.car_scales_px[:, None] / traffic.car_scales_px)) < np.log(2)
        around = near & (same_way | ~on_road | ~on_road[:, None]) & counted
        slow_around = (around & slow).sum(axis=1)
        crowded = (
            slow & (slow_around >= settings.queue_vehicles) & (slow_around >= settings.queue_share * around.sum(axis=1))
        )
        # One lane may queue for an exit while the others flow: no congestion yet, but no breakdown either.
        queued = (around & (slow & (slow_around >= settings.queue_vehicles))).any(axis=1)
        # Along a queue, most vehicles are hidden by the others, so one slow neighbour is enough.
        queued |= jammed & (slow_around - slow > 0)
        queued &= ~self._holding_up(traffic, slow & queued, around, slow)
        # Until a view has seen much traffic flow, a few slow vehicles together are more likely waiting than stranded.
        waiting = (around & (slow & (slow_around >= settings.queue_vehicles - 2))).any(axis=1)
        # So is a distant one on a busy road: those that it waits behind are too small to be counted.
        waiting |= (geometry.scales(traffic.outlines) < settings.faint_px) & (counted.sum() >= settings.busy_vehicles)
        waiting &= not traffic.mature

        triggers = []
        left = crowded & on_road
        while left.any():
            heading = complex(headings[left.argmax()])
            members = left & ((headings * heading.conjugate()).real > _SAME_WAY_COSINE)
            left &= ~members
            queue = self._queue_along(heading, now_s)
            # Slow traffic where the scene knows no other, as at traffic lights, has to last much longer.
            unusual = np.median(usual_speeds[members]) > settings.open_road_speed_m_s
            needed_s = (settings.queue_s if unusual else settings.waiting_s) * settings.least(Category.CONGESTION)
            score = (now_s - queue.since_s) / needed_s
            if score > 1 and members.sum() >= settings.queue_vehicles:
                queue.reported = True
            if queue.reported:
                state = "standing" if np.median(speeds[members]) < settings.walking_speed_m_s else "crawling"
                sentence = f"A queue of at least {members.sum()} vehicles is {state}."
                box = geometry.enclosing(sightings.boxes[members])
                score = min(score, members.sum() / (settings.queue_vehicles - 1))
                triggers.append(
                    Trigger(
                        Category.CONGESTION, NO_TRACK, box, score, queue.since_s, now_s, sentence, (), queue.subject
                    )
                )
        return Queueing(jammed, queued, waiting), triggers

    def _holding_up(self, traffic: Traffic, queued: Bools, around: Bools, slow: Bools) -> Bools:
        """Those that have long had open road ahead and traffic passing: they are no part of a queue, but its cause."""
        settings, sightings = self._settings, traffic.sightings
        rows = np.flatnonzero(queued & (traffic.usual_px_s != 0) & (traffic.car_scales_px > settings.faint_px))
        if not len(rows):
            self._leading_s = {}
            return np.zeros_like(queued)
        headings = geometry.unit(traffic.usual_px_s[rows, None])
        ahead = ((traffic.points - traffic.points[rows, None]) * headings.conj()).real > 0.2 * traffic.car_scales_px[
            rows, None
        ]
        inside = ~geometry.at_edge(geometry.grown(sightings.boxes[rows], 1.0), traffic.size_px)
        leading = rows[inside & ~(around[rows] & slow & ahead).any(axis=1)]
        passed = (around[leading] & ~slow).sum(axis=1) > 0
        self._leading_s = {
            track_id: self._leading_s.get(track_id, 0.0) + settings.step_s * overtaken
            for track_id, overtaken in zip(sightings.ids[leading].tolist(), passed.tolist(), strict=True)
        }
        return np.isin(sightings.ids, [i for i, led_s in self._leading_s.items() if led_s > settings.queue_s])

    def _queue_along(self, heading: complex, now_s: float) -> _Queue:
        for queue in self._queues:
            if (queue.heading * heading.conjugate()).real > _SAME_WAY_COSINE:
                queue.seen_s = now_s
                return queue
        self._subjects += 1
        self._queues.append(_Queue(self._subjects, heading, now_s, now_s))
        return self._queues[-1]
