"""One happening on the road, and the categories that it has reached."""

from dataclasses import dataclass, field, replace

import numpy as np

from inference import boxes as geometry
from inference.detections import Floats, Kind
from inference.kinematics.triggers import Trigger
from inference.records import SEVERITY, Category, Event, Phase, Site, Trail

_SEQUELS = {
    Category.SWERVE: {Category.HARD_BRAKING, Category.STOPPED_VEHICLE, Category.COLLISION},
    Category.HARD_BRAKING: {Category.SWERVE, Category.STOPPED_VEHICLE, Category.COLLISION},
    Category.SPEEDING: {Category.COLLISION},
    Category.WRONG_WAY: {Category.COLLISION, Category.STOPPED_VEHICLE},
    Category.STOPPED_VEHICLE: {Category.COLLISION, Category.PEDESTRIAN},
    Category.PEDESTRIAN: {Category.COLLISION},
    Category.COLLISION: set(Category) - {Category.CONGESTION, Category.SPEEDING},
}


@dataclass(slots=True)
class Incident:
    """`events` holds each category's latest report; `triggered_s` is when each was last triggered."""

    number: int
    box: Floats
    track_ids: set[int] = field(default_factory=set)
    subjects: set[tuple[Category, int]] = field(default_factory=set)
    events: dict[Category, Event] = field(default_factory=dict)
    triggered_s: dict[Category, float] = field(default_factory=dict)
    scores: dict[Category, dict[float, float]] = field(default_factory=dict)

    def distance_scales(self, box: Floats) -> float:
        pair = np.stack([self.box, box])
        return float(geometry.lengths(np.diff(geometry.to_centred(pair), axis=0))[0] / geometry.scales(pair).mean())

    def has_room_for(self, trigger: Trigger) -> bool:
        """A category that has ended cannot open again, and only a collision leaves several vehicles standing."""
        if (event := self.events.get(trigger.category)) is None:
            return True
        return event.phase is not Phase.ENDED and (trigger.subject is None or Category.COLLISION in self.events)

    def could_lead_to(self, trigger: Trigger) -> bool:
        """Whether another vehicle's trigger nearby is likely this happening."""
        return trigger.category in self.events or any(
            trigger.category in _SEQUELS.get(category, ()) for category in self.events
        )

    def open(self, trigger: Trigger, now_s: float, site: Site) -> None:
        """The incident reaches a new category."""
        left, top, right, bottom = trigger.box.tolist()
        at_alert = np.array([now_s]), trigger.box[None]
        self.scores[trigger.category] = {}
        self.events[trigger.category] = Event(
            incident=self.number,
            category=trigger.category,
            phase=Phase.OPENED,
            severity=SEVERITY[trigger.category],
            alert_s=now_s,
            start_s=trigger.start_s,
            anchor_s=now_s,
            end_s=now_s,
            box=(left, top, right - left, bottom - top),
            score=trigger.score,
            hindsight=False,
            description=trigger.description,
            trails=tuple(
                Trail(track_id, Kind.UNKNOWN, *at_alert) for track_id in (trigger.track_id, *trigger.partners)
            ),
            site=site,
        )
        self.add(trigger, now_s)

    def add(self, trigger: Trigger, now_s: float) -> None:
        """The anchor is the trigger with the highest score."""
        self.box, self.triggered_s[trigger.category] = trigger.box, now_s
        self.track_ids.update((trigger.track_id, *trigger.partners))
        if trigger.subject is not None:
            self.subjects.add((trigger.category, trigger.subject))
        event = self.events[trigger.category]
        if event.phase is Phase.OPENED:
            self.scores[trigger.category][now_s] = trigger.score
            event = replace(event, anchor_s=now_s) if trigger.score > event.score else event
        if event.phase is not Phase.ENDED:
            end_s, score = max(event.end_s, trigger.until_s), max(event.score, trigger.score)
            self.events[trigger.category] = replace(event, end_s=end_s, score=score)
