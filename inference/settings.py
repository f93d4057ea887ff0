"""Every threshold of the engine, in physical terms.

Metres are estimated from the apparent size of cars. A scale is the root of a box's width times its height.
A pace is a speed as a share of the usual speed at the same place.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import NormalDist
from typing import Self

from inference.records import Category


class Sensitivity(StrEnum):
    OFF = "off"
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


class Method(StrEnum):
    SCENE = "scene"
    PAPER = "paper"


_EFFECT_FACTORS = {Sensitivity.OFF: 1.0, Sensitivity.LOW: 1.35, Sensitivity.NORMAL: 1.0, Sensitivity.HIGH: 0.75}


@dataclass(frozen=True)
class Settings:
    method: Method = Method.SCENE
    sensitivity: Mapping[Category, Sensitivity] = field(default_factory=dict)

    # The paper's ablations.
    slices: bool = True  # Show the detector SAHI slices as well as whole frames.
    frenet: bool = True  # False measures along the picture's axes.
    posterior_updates: bool = True  # False keeps each track's first reference.

    # Perception.
    detector_pixels_s: float = 1e6  # The most that YOLO11n on a CPU is shown for each second of video.
    whole_look_s: float = 1.45  # It sees the whole picture at least this often,
    slice_look_s: float = 1.95  # and one slice of the far road this often.
    starting_score: float = 0.25  # A weaker detection continues a track, but starts none.

    # Tracking.
    rate_hz: float = 10.0  # Frames analysed a second.
    coast_s: float = 0.8  # A moving track ends after this long unseen,
    wait_s: float = 6.0  # and a standing one after this long.
    break_s: float = 0.7  # No speed is measured across a longer gap between frames.
    agility_sizes_s: float = 0.5  # How much a velocity may change in a second, in box sizes a second.
    box_noise_share: float = 0.02  # The error of a position: this share of the box's scale,
    box_noise_px: float = 0.3  # plus this.
    least_confidence: float = 0.35  # A lower mean detector score does not show that something is a vehicle.

    # The Bayesian test.
    alpha: float = 0.001  # The rejection probability of each statistic.
    step_s: float = 0.3  # Observations are averaged over steps of this length, and judged after each.
    history_s: float = 3.0
    recent_s: float = 1.2
    neighbour_scales: float = 6.0
    moving_scales_s: float = 0.2  # The paper's method takes slower neighbours to be standing.
    manoeuvre_px: float = 11.0  # A smaller box shows a stop or a direction, but not how it is driven.
    pace_resolution: float = 0.2  # Where a step's pace is more uncertain than this, speed is not judged.

    # The scene.
    least_examples: int = 3  # Vehicles that must have passed a place before it has a usual flow.
    well_known_examples: int = 8  # With this many, the edges of its lanes are known too.
    lane_reach_scales: float = 0.8  # How far from earlier traffic is still in its lane,
    shoulder_reach_scales: float = 1.8  # still on its shoulder,
    road_reach_scales: float = 3.0  # and still beside the road.
    walking_speed_m_s: float = 1.5
    open_road_speed_m_s: float = 7.0  # Slower traffic stops, turns and queues as a matter of course.
    fast_road_speed_m_s: float = 9.0  # Beside slower traffic, people are no emergency.

    least_size_cars: float = 0.35  # A box outside this range, against a car at its place, is no vehicle on the road.
    most_size_cars: float = 5.0

    # The smallest effects, at normal sensitivity.
    swerve_m: float = 2.4  # Sideways within `recent_s`. A lane change covers half of that.
    widest_swerve_m: float = 8.0  # More than tyres allow, so the track has jumped to another vehicle.
    braking_m_s2: float = 3.0  # The mean over `braking_s`,
    braking_s: float = 2.4
    braked_share: float = 0.55  # which ends below this share of the speed before.
    speeding_excess: float = 0.45  # Over the speed that 80% of the last cars kept under,
    speeding_s: float = 1.8  # for this long.
    wrong_way_m: float = 10.0  # Against the flow, over at least `wrong_way_s`.
    wrong_way_s: float = 1.4
    one_way_share: float = 0.85  # A place is one-way when this much of its traffic goes one way,
    one_way_examples: int = 5  # and at least this many vehicles did.
    impact_m_s: float = 4.0  # A change of velocity within about a second,
    impact_share: float = 0.5  # which is also this share of the speed.
    halt_factor: float = 2.2  # With nothing seen to hit, the change must be this many times as large, and end at rest.
    contact_speed_m_s: float = 3.5  # Vehicles that touch more gently are passing each other.
    wreck_s: float = 20.0  # For this long after a collision, its vehicles need hardly stand to have stopped.
    fire_s: float = 4.0
    pedestrian_s: float = 1.5
    cyclist_pace: float = 0.4

    # Stops and queues.
    stopped_pace: float = 0.11
    resolved_pace: float = 0.08  # A stop is watched for long enough to measure a pace this small.
    creeping_pace: float = 0.09  # A stop moves along with a vehicle that creeps no faster than this.
    drift_m: float = 1.3  # A standing vehicle's box wanders no further than this across the road.
    slow_pace: float = 0.3
    arrival_scales: float = 1.0  # A vehicle that came this far was seen to arrive.
    stop_s: float = 2.4  # How long one seen to arrive must stand,
    standing_s: float = 4.0  # one that was not,
    faint_standing_s: float = 15.0  # one that is in doubt, or among a few others in a new view,
    waiting_s: float = 45.0  # and one where stopping may be ordinary, as at traffic lights.
    faint_px: float = 16.0  # Below this scale, a low detector score is to be expected.
    legible_px: float = 24.0  # Above it, the detector should see a vehicle, and a jolt can be measured.
    moved_on_scales: float = 2.0  # A vehicle that stops again this far on,
    moved_on_s: float = 12.0  # and this much later, has made a new stop.
    departed_clear_s: float = 5.0  # A stop ends when its place has been clear this long after its vehicle drove off,
    vanished_clear_s: float = 20.0  # or this long if the vehicle was merely lost.
    parked_reach_scales: float = 1.4  # Further than this from a barely known lane, a standing vehicle is parked.
    slowing_s: float = 8.0  # A blob is a stopped vehicle only where one was seen slowing at most this long before.
    across_aspect: float = 1.9  # Where traffic runs towards or away from the camera, a car this wide is sideways on.
    wreck_score: float = 0.15  # The detector is less sure of a wreck in its dust than of a car in traffic.
    busy_vehicles: int = 10  # In view at once.
    queue_vehicles: int = 5
    queue_share: float = 0.6  # Of the vehicles going the same way within `queue_reach_scales`.
    queue_reach_scales: float = 6.0
    queue_pace: float = 0.4
    queue_speed_m_s: float = 3.0  # Slower than this is queueing, whatever is usual.
    queue_s: float = 10.0
    queue_gap_s: float = 15.0  # A queue that forms again within this time is the same queue.

    # Grouping.
    group_scales: float = 2.5  # Triggers this close,
    quiet_s: float = 3.0  # and this soon after each other, are one incident.
    memory_s: float = 30.0  # For this long, an incident takes in what its own vehicles do next.

    @classmethod
    def paper(cls, alpha: float = 0.05, history_s: float = 3.0, recent_s: float = 1.0) -> Self:
        """The paper as written: every frame is a step, with no scene and no smallest effects."""
        return cls(method=Method.PAPER, alpha=alpha, history_s=history_s, recent_s=recent_s, step_s=1 / cls.rate_hz)

    @property
    def window_steps(self) -> int:
        return round((self.history_s + self.recent_s) / self.step_s) + 1

    @property
    def boundary_z(self) -> float:
        return NormalDist().inv_cdf(1 - self.alpha)

    def least(self, category: Category) -> float:
        """The category's smallest effect at its sensitivity. Where several durations apply, a factor on them all."""
        normal = {
            Category.COLLISION: self.impact_m_s,
            Category.SWERVE: self.swerve_m,
            Category.HARD_BRAKING: self.braking_m_s2,
            Category.SPEEDING: self.speeding_excess,
            Category.WRONG_WAY: self.wrong_way_m,
            Category.PEDESTRIAN: self.pedestrian_s,
        }
        return normal.get(category, 1.0) * _EFFECT_FACTORS[self.sensitivity.get(category, Sensitivity.NORMAL)]
