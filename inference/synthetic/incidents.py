"""Scripted incidents. Each puts its subject `distance_m` from the camera at `at_s`, exactly."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.integrate import cumulative_trapezoid

from inference.detections import Floats, Kind
from inference.records import Category
from inference.synthetic.world import SHOULDER, SHOULDER_M, SIZES_M, Actor, Happening, Layout, Side, ease, steered

_GENTLE_MS2, _HARD_MS2 = 3.0, 7.5


@dataclass(frozen=True, kw_only=True)
class Incident(ABC):
    at_s: float
    distance_m: float = 80.0
    side: Side = Side.AWAY
    lane: int = 0
    kind: Kind = Kind.CAR

    @abstractmethod
    def play(self, layout: Layout, times_s: Floats) -> list[Happening]: ...

    def _drive(
        self,
        layout: Layout,
        times_s: Floats,
        speeds: Sequence[tuple[float, float]],
        moves: Sequence[tuple[float, float, int]] = (),
        *,
        from_lane: int | None = None,
        facing: int = 1,
        behind_m: float = 0.0,
    ) -> Actor:
        """`speeds` are (time, m/s with the flow) and `moves` are (start, end, new lane), in seconds from `at_s`."""
        since_s = times_s - self.at_s
        travelled_m = cumulative_trapezoid(np.interp(since_s, *np.transpose(speeds)), since_s, initial=0)
        y_m = self.distance_m + self.side * (travelled_m - np.interp(0, since_s, travelled_m) - behind_m)
        centre_m = layout.centre_m(self.side, self.lane if from_lane is None else from_lane)
        x_m = np.full_like(y_m, centre_m)
        for start_s, end_s, lane in moves:
            shift_m = layout.centre_m(self.side, lane) - centre_m
            x_m += shift_m * ease((since_s - start_s) / (end_s - start_s))
            centre_m += shift_m
        return steered(self.kind, times_s, x_m, y_m, self.side * facing)

    def _pull_up(self, layout: Layout, times_s: Floats, then: Sequence[tuple[float, float]], leaves_s: float) -> Actor:
        """Comes to rest in its lane at `at_s`, and goes on at the speeds `then`."""
        running_lane, speed_ms = max(self.lane, 0), layout.usual_speed_ms(self.lane)
        moves = [(-8.0, -3.0, self.lane)]
        if leaves_s < inf:
            moves.append((leaves_s + 4, leaves_s + 9, running_lane))
        speeds = [(-speed_ms / _GENTLE_MS2, speed_ms), (0, 0), *then]
        return self._drive(layout, times_s, speeds, moves, from_lane=running_lane)


@dataclass(frozen=True, kw_only=True)
class Stop(Incident):
    """At rest from `at_s` (0 for one that is there from the start) until `until_s`."""

    lane: int = SHOULDER
    until_s: float = inf

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        stay_s, speed_ms = self.until_s - self.at_s, layout.usual_speed_ms(self.lane)
        then = [(stay_s, 0), (stay_s + speed_ms / 2, speed_ms)] if stay_s < inf else []
        subject = self._pull_up(layout, times_s, then, stay_s)
        return [Happening(Category.STOPPED_VEHICLE, self.at_s, self.until_s, (subject,))]


@dataclass(frozen=True, kw_only=True)
class Reversing(Incident):
    """Pulls up at `at_s`, backs up for `for_s` a second later, and drives on."""

    lane: int = SHOULDER
    for_s: float = 10.0
    speed_ms: float = 4.0

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        end_s, ramp_s, usual_ms = 1 + self.for_s, min(1.5, self.for_s / 2), layout.usual_speed_ms(self.lane)
        backing = [(1, 0), (1 + ramp_s, -self.speed_ms), (end_s - ramp_s, -self.speed_ms), (end_s, 0)]
        subject = self._pull_up(layout, times_s, [*backing, (end_s + usual_ms / 2, usual_ms)], end_s)
        return [Happening(Category.WRONG_WAY, self.at_s + 1, self.at_s + end_s, (subject,))]


@dataclass(frozen=True, kw_only=True)
class WrongWay(Incident):
    """Drives the whole length of the road against the flow."""

    speed_ms: float = 18.0

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        subject = self._drive(layout, times_s, [(0, -self.speed_ms)], facing=-1)
        return [Happening(Category.WRONG_WAY, -inf, inf, (subject,))]


@dataclass(frozen=True, kw_only=True)
class Speeding(Incident):
    """Drives the whole length of the road at `factor` times its lane's usual speed."""

    factor: float = 1.8

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        subject = self._drive(layout, times_s, [(0, self.factor * layout.usual_speed_ms(self.lane))])
        return [Happening(Category.SPEEDING, -inf, inf, (subject,))]


@dataclass(frozen=True, kw_only=True)
class Swerve(Incident):
    """One lane sideways in `for_s`, where an ordinary lane change takes four seconds or more."""

    for_s: float = 1.0

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        beside = self.lane + 1 if self.lane + 1 < layout.lanes else self.lane - 1
        subject = self._drive(layout, times_s, [(0, layout.usual_speed_ms(self.lane))], [(0, self.for_s, beside)])
        return [Happening(Category.SWERVE, self.at_s, self.at_s + self.for_s, (subject,))]


@dataclass(frozen=True, kw_only=True)
class HardBraking(Incident):
    """Brakes hard to `share` of its speed, then recovers."""

    share: float = 0.3

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        speed_ms = layout.usual_speed_ms(self.lane)
        lost_ms = (1 - self.share) * speed_ms
        braking_s = lost_ms / _HARD_MS2
        speeds = [(0, speed_ms), (braking_s, speed_ms - lost_ms), (braking_s + lost_ms / 2, speed_ms)]
        subject = self._drive(layout, times_s, speeds)
        return [Happening(Category.HARD_BRAKING, self.at_s, self.at_s + braking_s, (subject,))]


@dataclass(frozen=True, kw_only=True)
class Collision(Incident):
    """Runs into a slower vehicle at `at_s`. Both slew round and stay where they come to rest."""

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        fast_ms = 1.1 * layout.usual_speed_ms(self.lane)
        slow_ms, rest_s = 0.45 * fast_ms, 2.4
        struck = self._drive(layout, times_s, [(0, slow_ms), (0.1, 0.7 * fast_ms), (rest_s, 0)])
        striking = self._drive(
            layout, times_s, [(0, fast_ms), (0.1, 0.55 * fast_ms), (rest_s, 0)], behind_m=SIZES_M[self.kind][1]
        )
        slide = 1 - (1 - np.clip((times_s - self.at_s) / rest_s, 0, 1)) ** 2
        struck.poses[:] += np.outer(slide, (1.6 * self.side, 0, 1.1))
        striking.poses[:] += np.outer(slide, (-0.4 * self.side, 0, -0.4))
        return [
            Happening(Category.COLLISION, self.at_s, self.at_s + rest_s, (striking, struck)),
            Happening(Category.STOPPED_VEHICLE, self.at_s + rest_s, inf, (striking, struck)),
        ]


@dataclass(frozen=True, kw_only=True)
class Pedestrian(Incident):
    """Steps off the verge onto the shoulder at `at_s`, goes across to `lane`, and walks along it."""

    distance_m: float = 45.0
    lane: int = SHOULDER
    kind: Kind = Kind.PERSON
    speed_ms: float = 1.4

    def play(self, layout: Layout, times_s: Floats) -> list[Happening]:
        walked_m = self.speed_ms * (times_s - self.at_s)
        verge_m = layout.edge_m + SHOULDER_M
        crossing_m = verge_m - abs(layout.centre_m(self.side, self.lane))
        x_m = self.side * (verge_m - np.minimum(walked_m, crossing_m))
        y_m = self.distance_m + np.maximum(walked_m - crossing_m, 0)
        heading = np.where(walked_m < crossing_m, -self.side * np.pi / 2, 0)
        subject = Actor(self.kind, times_s, np.column_stack((x_m, y_m, heading)))
        return [Happening(Category.PEDESTRIAN, self.at_s, inf, (subject,))]
