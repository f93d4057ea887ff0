"""Where vehicles stand. A stop belongs to a place, so it outlasts track ids and passing traffic."""

from dataclasses import dataclass, replace

import numpy as np

from inference import boxes as geometry
from inference.detections import Bools
from inference.kinematics.traffic import Traffic
from inference.kinematics.triggers import Trigger
from inference.settings import Settings

_SAME_PLACE_IOU = 0.25


@dataclass(slots=True)
class _Spot:
    first: Trigger
    trigger: Trigger
    view: int
    clear_s: float = 0.0
    departed: bool = False


class Spots:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._spots: list[_Spot] = []
        self._count = 0
        self._time_s = 0.0

    def __len__(self) -> int:
        return len(self._spots)

    def triggers(self) -> list[Trigger]:
        return [spot.trigger for spot in self._spots]

    def add(self, trigger: Trigger, view: int, blob: bool) -> None:
        """A `blob` that so much as overlaps a standing vehicle is a part of it."""
        for spot in self._spots:
            if spot.trigger.track_id == trigger.track_id and not self._moved_on(spot.first, trigger):
                spot.trigger, spot.departed = replace(trigger, subject=spot.trigger.subject), False
                return
        places = np.array([spot.trigger.box for spot in self._spots if spot.view == view]).reshape(-1, 4)
        if not (geometry.ious(places, trigger.box[None]) > (0.05 if blob else _SAME_PLACE_IOU)).any():
            self._count += 1
            self._spots.append(_Spot(trigger, replace(trigger, subject=self._count), view))

    def _moved_on(self, first: Trigger, again: Trigger) -> bool:
        """Stop-and-go over a few metres is one stop. A vehicle that halts somewhere else later is another."""
        boxes = np.array([first.box, again.box])
        apart = geometry.lengths(np.diff(geometry.ground_points(boxes), axis=0))[0] / geometry.scales(boxes).mean()
        return bool(
            apart > self._settings.moved_on_scales and again.until_s - first.until_s > self._settings.moved_on_s
        )

    def follow(self, traffic: Traffic, slow: Bools) -> Bools:
        """Keep each spot on its vehicle, and end it once the place is seen clear. Returns the rows that hold one."""
        settings, sightings, claimed = self._settings, traffic.sightings, np.zeros(len(slow), bool)
        elapsed_s, self._time_s = min(sightings.time_s - self._time_s, 1.0), sightings.time_s
        # A stop in another view stays open: nobody has seen its place clear.
        spots = [spot for spot in self._spots if spot.view == traffic.view]
        if not spots:
            return claimed
        places = np.array([spot.trigger.box for spot in spots])
        overlaps = geometry.ious(places, traffic.outlines)
        parts = geometry.covered(traffic.outlines, places).T > 0.8
        hidden = geometry.covered(places, sightings.occupied).max(axis=1, initial=0) > 0.3
        resting = np.abs(traffic.slow_velocity) < settings.creeping_pace * traffic.reference_speed + traffic.slow_error
        for spot, overlap, part, covered in zip(spots, overlaps, parts, hidden, strict=True):
            own = sightings.ids == spot.trigger.track_id
            holders = (slow | own) & (overlap > _SAME_PLACE_IOU)
            claimed |= holders | (slow & part)
            holders &= sightings.seen
            if holders.any():
                row = int(((overlap + own) * holders).argmax())
                box = traffic.outlines[row] if resting[row] else spot.trigger.box
                spot.trigger = replace(
                    spot.trigger, track_id=int(sightings.ids[row]), box=box, until_s=sightings.time_s
                )
                spot.clear_s, spot.departed = 0.0, False
            elif (own & sightings.seen & resting).any() and not spot.departed:
                spot.trigger = replace(spot.trigger, box=traffic.outlines[own][0], until_s=sightings.time_s)
                claimed |= own
            else:
                spot.departed |= bool((own & sightings.seen).any())
                # One that has only crawled off may well stop again.
                spot.clear_s += 0 if covered or not traffic.trusted else elapsed_s / (1 + (own & slow).any())
        limits_s = {True: settings.departed_clear_s, False: settings.vanished_clear_s}
        self._spots = [spot for spot in self._spots if spot.clear_s < limits_s[spot.departed]]
        return claimed
