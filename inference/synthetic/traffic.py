"""Ordinary traffic on one carriageway: the intelligent driver model, unhurried lane changes, and queues.

Drivers do not brake for a scripted subject, since that would add incidents that the truth does not list. They
change lanes to avoid it, and `keeps_clear` leaves out the few who could not.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from inference.detections import Floats, Kind
from inference.records import Category
from inference.synthetic.world import (
    FAR_M,
    LANE_M,
    NEAR_M,
    SIZES_M,
    STEP_S,
    Actor,
    Happening,
    Layout,
    Side,
    ease,
    steered,
)

_ACCELERATION_MS2, _BRAKING_MS2 = 1.6, 2.0
_HEADWAY_S, _JAM_GAP_M = 1.1, 2.5
_RUN_IN_M = 200.0  # Unseen road before the view, where a queue's tail and early lane changes have room.
_ROOM_TO_PULL_OUT_M = 7.0
_LANE_CHANGES_PER_S = 0.015
_FORESIGHT_S = 12.0
_CRAWL_MS, _QUEUE_VEHICLES = 4.0, 4


@dataclass(frozen=True, kw_only=True)
class Queue:
    """Every lane is held at `distance_m` from `at_s` until `until_s`.

    With `stranded`, a vehicle in the middle of the queue's slow lane stays when the rest move off.
    """

    at_s: float
    until_s: float = math.inf
    distance_m: float = 120.0
    side: Side = Side.AWAY
    stranded: bool = False


@dataclass(slots=True, eq=False)
class _Driver:
    """`along_m` grows in the direction of travel. A driver who is changing lanes takes up both."""

    kind: Kind
    wish_ms: float
    speed_ms: float
    along_m: float
    lane: int
    from_lane: int
    bias_m: float
    first_step: int
    change_s: float
    changed_s: float = -math.inf
    stranded: bool = False
    path: list[tuple[float, float, float]] = field(default_factory=list)  # x, y and speed at each step

    def gap_m(self, ahead: "_Driver") -> float:
        return ahead.along_m - self.along_m - (SIZES_M[self.kind][1] + SIZES_M[ahead.kind][1]) / 2

    def braking_ms2(self, gap_m: float, ahead_ms: float) -> float:
        closing_m = self.speed_ms * (self.speed_ms - ahead_ms) / (2 * math.sqrt(_ACCELERATION_MS2 * _BRAKING_MS2))
        wanted_m = _JAM_GAP_M + max(0.0, self.speed_ms * _HEADWAY_S + closing_m)
        return _ACCELERATION_MS2 * (wanted_m / max(gap_m, 0.1)) ** 2


class Carriageway:
    """Simulated on construction, over `times_s`, which are `STEP_S` apart."""

    def __init__(
        self,
        layout: Layout,
        side: Side,
        flow_per_lane_hour: float,
        queues: Sequence[Queue],
        subjects: Sequence[Actor],
        times_s: Floats,
        random: np.random.Generator,
    ) -> None:
        self._layout, self._side, self._times_s, self._random = layout, side, times_s, random
        self._arrivals_per_step = flow_per_lane_hour / 3600 * STEP_S
        self._queues = [queue for queue in queues if queue.side == side]
        self._subjects = np.array([subject.poses[:, :2] for subject in subjects]).reshape(-1, len(times_s), 2)
        entry_m, self._exit_m = sorted((side * NEAR_M, side * FAR_M))
        self._entry_m = entry_m - _RUN_IN_M
        self._centres_m = [layout.centre_m(side, lane) for lane in range(layout.lanes)]
        self._waiting = [0] * layout.lanes
        self._stranded: dict[Queue, _Driver | None] = {}
        self._driving: list[_Driver] = []
        self._everyone: list[_Driver] = []
        for step, time_s in enumerate(times_s.tolist()):
            self._driving = sorted((d for d in self._driving if d.along_m < self._exit_m), key=lambda d: -d.along_m)
            self._admit(step)
            self._strand(time_s)
            if step % 5 == 0:
                self._change_lanes(step, time_s)
            self._advance(time_s)
        actors = {driver: self._actor(driver) for driver in self._everyone if len(driver.path) > 1}
        self.actors = {driver: actor for driver, actor in actors.items() if keeps_clear(actor, subjects)}

    def happenings(self) -> list[Happening]:
        found = [happening for queue in self._queues if (happening := self._congestion(queue))]
        for queue, driver in self._stranded.items():
            if driver in self.actors:
                found.append(Happening(Category.STOPPED_VEHICLE, queue.until_s, math.inf, (self.actors[driver],)))
        return found

    def _admit(self, step: int) -> None:
        for lane in range(self._layout.lanes):
            self._waiting[lane] += self._random.random() < self._arrivals_per_step
            if not self._waiting[lane]:
                continue
            last = next((d for d in reversed(self._driving) if lane in (d.lane, d.from_lane)), None)
            room_m = last.along_m - self._entry_m if last else math.inf
            if last and room_m < 14 + 1.3 * last.speed_ms:
                continue
            self._waiting[lane] -= 1
            truck = lane == 0 and self._random.random() < 0.25
            wish_ms = self._layout.usual_speed_ms(lane) * self._random.uniform(0.95, 1.0 if truck else 1.15)
            driver = _Driver(
                kind=Kind.TRUCK if truck else Kind.CAR,
                wish_ms=wish_ms,
                speed_ms=min(wish_ms, last.speed_ms + room_m / 25) if last else wish_ms,
                along_m=self._entry_m,
                lane=lane,
                from_lane=lane,
                bias_m=self._random.uniform(-0.3, 0.3),
                first_step=step,
                change_s=self._random.uniform(4.5, 6.5),
            )
            self._driving.append(driver)
            self._everyone.append(driver)

    def _strand(self, time_s: float) -> None:
        for queue in self._queues:
            if queue.stranded and time_s >= queue.until_s and queue not in self._stranded:
                standing = [d for d in self._driving if d.lane == d.from_lane == 0 and d.speed_ms < 0.5]
                driver = self._stranded[queue] = standing[len(standing) // 3] if standing else None
                if driver:
                    driver.stranded = True

    def _change_lanes(self, step: int, time_s: float) -> None:
        for driver in self._driving:
            if driver.stranded or time_s - driver.changed_s < driver.change_s + 1:
                continue
            whim = driver.kind == Kind.CAR and driver.speed_ms > 15
            whim = whim and self._random.random() < _LANE_CHANGES_PER_S * 5 * STEP_S
            if not (whim or self._blocked(driver, driver.lane, step)):
                continue
            for lane in (driver.lane + 1, driver.lane - 1):
                if (
                    0 <= lane < self._layout.lanes
                    and not self._blocked(driver, lane, step)
                    and self._fits(driver, lane)
                ):
                    driver.lane, driver.changed_s = lane, time_s
                    break

    def _blocked(self, driver: _Driver, lane: int, step: int) -> bool:
        """Whether going on in `lane` would soon bring the driver up against a subject or a stranded vehicle."""
        for other in self._stranded.values():
            if other and other.lane == lane and -10 < driver.gap_m(other) < 250:
                return True
        if not len(self._subjects):
            return False
        soon = self._subjects[:, step : step + round(_FORESIGHT_S / STEP_S) : 3]
        y_m = self._side * (driver.along_m + driver.speed_ms * 3 * STEP_S * np.arange(soon.shape[1]))
        return bool(((abs(soon[..., 0] - self._centres_m[lane]) < 0.8 * LANE_M) & (abs(soon[..., 1] - y_m) < 25)).any())

    def _fits(self, driver: _Driver, lane: int) -> bool:
        for other in self._driving:
            if other is not driver and lane in (other.lane, other.from_lane):
                behind, ahead = (driver, other) if driver.along_m < other.along_m else (other, driver)
                if behind.braking_ms2(behind.gap_m(ahead), ahead.speed_ms) > _BRAKING_MS2:
                    return False
        return True

    def _advance(self, time_s: float) -> None:
        holds_m = [self._side * queue.distance_m for queue in self._queues if queue.at_s <= time_s < queue.until_s]
        last_in_lane: dict[int, _Driver] = {}
        for driver in self._driving:
            progress = (time_s - driver.changed_s) / driver.change_s
            if progress >= 1:
                driver.from_lane = driver.lane
            lanes = {driver.lane, driver.from_lane}
            obstacles = [(hold_m - driver.along_m, 0.0) for hold_m in holds_m if self._can_stop(driver, hold_m)]
            for lane in lanes:
                ahead = last_in_lane.get(lane)
                last_in_lane[lane] = driver
                if ahead and not (ahead.stranded and lane != driver.lane and progress > 0.5):
                    room_m = _ROOM_TO_PULL_OUT_M if ahead.stranded and lane == driver.lane else 0
                    obstacles.append((driver.gap_m(ahead) - room_m, ahead.speed_ms))
            free_ms2 = _ACCELERATION_MS2 * (1 - (driver.speed_ms / driver.wish_ms) ** 4)
            change_ms2 = free_ms2 - max((driver.braking_ms2(*obstacle) for obstacle in obstacles), default=0)
            driver.speed_ms = 0.0 if driver.stranded else max(0.0, driver.speed_ms + change_ms2 * STEP_S)
            driver.along_m += driver.speed_ms * STEP_S
            x_m = self._centres_m[driver.from_lane]
            if progress < 1:
                x_m += (self._centres_m[driver.lane] - x_m) * float(ease(progress))
            driver.path.append((x_m + driver.bias_m, self._side * driver.along_m, driver.speed_ms))

    @staticmethod
    def _can_stop(driver: _Driver, hold_m: float) -> bool:
        """Those who are too close when a hold begins drive on, as at an amber light."""
        return driver.speed_ms**2 < 2 * 1.1 * _BRAKING_MS2 * (hold_m - driver.along_m)

    def _actor(self, driver: _Driver) -> Actor:
        x_m, y_m, _ = np.transpose(driver.path)
        return steered(driver.kind, self._times_s[driver.first_step :][: len(x_m)], x_m, y_m, self._side)

    def _congestion(self, queue: Queue) -> Happening | None:
        """Lasts while several vehicles crawl. Each is one of its actors for as long as it does."""
        members = []
        crawling = np.zeros(len(self._times_s), dtype=int)
        for driver, actor in self.actors.items():
            slow = np.flatnonzero((np.array(driver.path)[:, 2] < _CRAWL_MS) & (actor.times_s >= queue.at_s))
            if len(slow) and actor.times_s[slow[0]] < queue.until_s + _FORESIGHT_S:
                crawling[driver.first_step + slow] += 1
                members.append(Actor(actor.kind, actor.times_s[slow], actor.poses[slow]))
        queued_s = self._times_s[crawling >= _QUEUE_VEHICLES]
        return Happening(Category.CONGESTION, queued_s[0], queued_s[-1], tuple(members)) if len(queued_s) else None


def keeps_clear(actor: Actor, subjects: Sequence[Actor]) -> bool:
    for subject in subjects:
        clearance_m = np.add(SIZES_M[actor.kind][:2], SIZES_M[subject.kind][:2]) / 2 + (0.6, 4.0)
        if (np.abs(subject.at(actor.times_s)[:, :2] - actor.poses[:, :2]) < clearance_m).all(axis=1).any():
            return False
    return True
