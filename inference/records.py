"""What an analysis reports. Times are seconds from the input's first frame; lengths are source pixels."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from inference.detections import Floats, Kind


class Category(StrEnum):
    COLLISION = "collision"
    STOPPED_VEHICLE = "stopped_vehicle"
    WRONG_WAY = "wrong_way"
    SWERVE = "swerve"
    HARD_BRAKING = "hard_braking"
    SPEEDING = "speeding"
    PEDESTRIAN = "pedestrian"
    CONGESTION = "congestion"
    FIRE = "fire"
    # Only the VLM names these.
    DEBRIS = "debris"
    OTHER = "other"


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    UNVERIFIED = "unverified"


class Severity(IntEnum):
    """Orders the operator's queue, highest first. A `NOTICE` is silent."""

    NOTICE = 1
    WARNING = 2
    URGENT = 3
    CRITICAL = 4


SEVERITY = {
    Category.FIRE: Severity.CRITICAL,
    Category.COLLISION: Severity.CRITICAL,
    Category.WRONG_WAY: Severity.CRITICAL,
    Category.PEDESTRIAN: Severity.URGENT,
    Category.STOPPED_VEHICLE: Severity.URGENT,
    Category.DEBRIS: Severity.URGENT,
    Category.CONGESTION: Severity.WARNING,
    Category.OTHER: Severity.WARNING,
    Category.SWERVE: Severity.NOTICE,
    Category.HARD_BRAKING: Severity.NOTICE,
    Category.SPEEDING: Severity.NOTICE,
}


class Phase(StrEnum):
    """Every event is reported once in each phase, in this order."""

    OPENED = "opened"  # The alert. Trails reach `alert_s`.
    FRAMED = "framed"  # The evidence window has passed and the trails cover it.
    ENDED = "ended"  # `end_s` is final.


class Flow(StrEnum):
    """The way that a carriageway's traffic runs in the picture. A view has at most two, which are opposite."""

    TOWARDS = "towards"
    AWAY = "away"
    LEFTWARDS = "leftwards"
    RIGHTWARDS = "rightwards"


class Condition(StrEnum):
    """How well the road can be seen. Triggers are held from `VIEW_CHANGED` down."""

    WATCHING = "watching"
    LEARNING = "learning"
    REDUCED_COVERAGE = "reduced_coverage"
    VIEW_CHANGED = "view_changed"
    FROZEN = "frozen"
    DARK = "dark"
    BLINDED = "blinded"


SEEING = (Condition.WATCHING, Condition.LEARNING, Condition.REDUCED_COVERAGE)


@dataclass(frozen=True, slots=True)
class Site:
    """Where an event is. `view` numbers the scene's views for good. What is not known is None, never a guess."""

    view: int = 1
    flow: Flow | None = None
    in_lane: bool | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """The subject at one time. `pace` is its speed along the road as a share of the usual speed there, and is
    negative against the flow. Normal traffic keeps within `pace_band` of 1 and `sideways_band_m_s` of 0.
    `score` is the event's surprise score, where it fired."""

    time_s: float
    pace: float
    pace_band: float
    sideways_m_s: float
    sideways_band_m_s: float
    score: float | None


@dataclass(frozen=True, slots=True)
class Trail:
    """One road user through time: `times_s` is (n,), `boxes` is (n, 4) as left, top, right, bottom."""

    track_id: int
    kind: Kind
    times_s: Floats
    boxes: Floats


@dataclass(frozen=True, slots=True)
class Event:
    """One category that an incident reached. `(incident, category)` is the same on every run of an input.

    `alert_s` is the last frame that the decision needed, and `box` (left, top, width, height) is the
    subject then. `anchor_s` is the time of the highest `score`, where 1 is the boundary of normal.
    `trails` holds the subject first, then those it interacts with. `severity` is the incident's so far.
    """

    incident: int
    category: Category
    phase: Phase
    severity: Severity
    alert_s: float
    start_s: float
    anchor_s: float
    end_s: float
    box: tuple[float, float, float, float]
    score: float
    hindsight: bool
    description: str
    trails: tuple[Trail, ...]
    site: Site = Site()
    readings: tuple[Reading, ...] = ()


@dataclass(frozen=True, slots=True)
class Tally:
    """The vehicles that drove by since the last tally, and their mean speed as a share of the usual one."""

    vehicles: int
    pace: float | None


@dataclass(frozen=True, slots=True)
class Progress:
    position_s: float
    duration_s: float | None


@dataclass(frozen=True, slots=True)
class Summary:
    """The last report on an input. Each problem is a sentence on what could not be seen or judged."""

    analysed_s: float
    width_px: int
    height_px: int
    detector: str
    problems: tuple[str, ...]
    unseen_s: tuple[tuple[float, float], ...] = ()


Report = Event | Trail | Progress | Summary
