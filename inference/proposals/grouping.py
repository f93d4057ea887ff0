"""Decides which incident each trigger belongs to, and when each event moves to its next phase."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from inference.detections import Floats
from inference.evidence.window import event_window
from inference.kinematics.triggers import NO_TRACK, Trigger
from inference.proposals.incident import Incident
from inference.records import SEVERITY, Category, Event, Phase, Reading, Site, Trail
from inference.settings import Settings


class Proposals:
    def __init__(
        self,
        settings: Settings,
        trail_of: Callable[[int], Trail | None],
        readings_of: Callable[[int, dict[float, float]], tuple[Reading, ...]],
        site_of: Callable[[Floats], Site],
    ) -> None:
        self._settings, self._trail_of, self._readings_of, self._site_of = settings, trail_of, readings_of, site_of
        self._incidents: list[Incident] = []
        self.count = 0

    def track_ids(self) -> set[int]:
        return {track_id for incident in self._incidents for track_id in incident.track_ids}

    def step(self, now_s: float, triggers: Sequence[Trigger]) -> list[Event]:
        """The events that opened or changed phase."""
        reports = []
        for trigger in triggers:
            incident = self._incident_of(trigger, now_s)
            if trigger.category not in incident.events:
                incident.open(trigger, now_s, self._site_of(trigger.box))
                reports.append(self._report(incident, trigger.category, Phase.OPENED))
            else:
                incident.add(trigger, now_s)
        for incident in self._incidents:
            for category, event in incident.events.items():
                if event.phase is Phase.OPENED and now_s >= event_window(event)[1]:
                    reports.append(self._report(incident, category, Phase.FRAMED))
                elif event.phase is Phase.FRAMED and now_s - incident.triggered_s[category] > self._quiet_s(category):
                    reports.append(self._report(incident, category, Phase.ENDED))
        self._incidents = [i for i in self._incidents if now_s - max(i.triggered_s.values()) < self._settings.memory_s]
        return reports

    def keep_trails(self) -> None:
        """Call before tracks are dropped: events that still wait for their window keep what is known of them."""
        for incident in self._incidents:
            for category, event in incident.events.items():
                if event.phase is Phase.OPENED:
                    self._report(incident, category, Phase.OPENED)

    def finish(self) -> list[Event]:
        """The input is over: every event goes through its remaining phases."""
        reports = []
        for incident in self._incidents:
            for category in incident.events:
                for before, after in ((Phase.OPENED, Phase.FRAMED), (Phase.FRAMED, Phase.ENDED)):
                    if incident.events[category].phase is before:
                        reports.append(self._report(incident, category, after))
        self._incidents = []
        return reports

    def _quiet_s(self, category: Category) -> float:
        lasting = {
            Category.CONGESTION: self._settings.queue_gap_s,
            Category.PEDESTRIAN: self._settings.vanished_clear_s,
        }
        lasting[Category.WRONG_WAY] = lasting[Category.FIRE] = self._settings.vanished_clear_s
        return lasting.get(category, self._settings.quiet_s)

    def _incident_of(self, trigger: Trigger, now_s: float) -> Incident:
        settings, category = self._settings, trigger.category
        for incident in self._incidents:
            if (category, trigger.subject) in incident.subjects:
                return incident
        candidates = [incident for incident in self._incidents if incident.has_room_for(trigger)]
        if trigger.track_id != NO_TRACK:
            for incident in candidates:
                if not incident.track_ids.isdisjoint((trigger.track_id, *trigger.partners)):
                    return incident
            if category is Category.WRONG_WAY and (contraflow := self._contraflow_of(trigger, candidates)):
                return contraflow
            for incident in sorted(candidates, key=lambda incident: incident.distance_scales(trigger.box)):
                crash = Category.COLLISION in incident.events
                idle_s = now_s - max(incident.triggered_s.values())
                reach = settings.group_scales * (2 if crash or category is Category.WRONG_WAY else 1)
                coming_to_rest = category is Category.STOPPED_VEHICLE and idle_s <= settings.slowing_s
                recent = coming_to_rest or idle_s <= (settings.memory_s if crash else self._quiet_s(category))
                if recent and incident.distance_scales(trigger.box) < reach and incident.could_lead_to(trigger):
                    return incident
        self.count += 1
        self._incidents.append(Incident(self.count, trigger.box))
        return self._incidents[-1]

    def _contraflow_of(self, trigger: Trigger, incidents: Sequence[Incident]) -> Incident | None:
        """Wrong-way drivers on one carriageway are one event, however far apart. Far off, the two cannot be told."""
        flow = self._site_of(trigger.box).flow
        for incident in incidents:
            if (event := incident.events.get(Category.WRONG_WAY)) and flow in (None, event.site.flow):
                return incident
        return None

    def _report(self, incident: Incident, category: Category, phase: Phase) -> Event:
        event = incident.events[category]
        if phase is not Phase.ENDED:
            event = replace(event, trails=tuple(self._trail_of(trail.track_id) or trail for trail in event.trails))
            event = replace(event, readings=self._readings_of(event.trails[0].track_id, incident.scores[category]))
        severity = max(SEVERITY[reached] for reached in incident.events)
        incident.events[category] = replace(event, phase=phase, severity=severity)
        return incident.events[category]
