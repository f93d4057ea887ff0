"""What zones, mutes and carriageway names mean for a finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from shapely import Point, Polygon

from cameras.models import Camera
from events.models import Carriageway, Finding, Mute, Zone
from inference.records import Category

SPARED_UNLESS_NAMED = frozenset({Category.WRONG_WAY, Category.COLLISION})


def spot(box: Sequence[float], size_px: tuple[int, int]) -> list[float]:
    """The middle of the box's lower edge: a lorry's roof may hang over another lane, but its wheels do not."""
    left, top, width, height = box
    return [min(max(share, 0.0), 1.0) for share in ((left + width / 2) / size_px[0], (top + height) / size_px[1])]


def covers(zone: Zone, finding: Finding) -> bool:
    return zone.view == finding.view and finding.spot is not None and Polygon(zone.points).covers(Point(finding.spot))


@dataclass(frozen=True)
class Road:
    """What holds for one camera now."""

    zones: Sequence[Zone] = ()
    mutes: Sequence[Mute] = ()
    carriageways: Sequence[Carriageway] = ()

    @classmethod
    def of(cls, camera_id: int) -> Self:
        camera = Camera.objects.get(pk=camera_id)
        mutes = list(Mute.objects.in_force().filter(camera=camera).select_related("zone").order_by("id"))
        if not camera.in_contraflow:
            return cls(list(camera.zones.order_by("id")), mutes, list(camera.carriageways.all()))
        # A flow's usual name may now be on the wrong carriageway, and a scene learned afresh numbers its views afresh.
        if camera.contraflow == Camera.RELEARN:
            return cls(mutes=[mute for mute in mutes if mute.zone is None])
        return cls(list(camera.zones.order_by("id")), mutes)

    def silencer(self, finding: Finding) -> str:
        """Why the finding stays out of the queue, or nothing."""
        for zone in self.zones:
            allowed = zone.kind == Zone.Kind.STOPPING_ALLOWED and finding.category == Category.STOPPED_VEHICLE
            if (allowed or zone.kind == Zone.Kind.IGNORE) and covers(zone, finding):
                return f"Zone: {zone.name}"
        for mute in self.mutes:
            named = finding.category in (mute.categories or set(Category) - SPARED_UNLESS_NAMED)
            if named and (mute.zone is None or covers(mute.zone, finding)):
                return f"Mute: {mute.reason}"
        return ""

    def in_lane(self, finding: Finding) -> bool | None:
        if any(zone.kind == Zone.Kind.SHOULDER and covers(zone, finding) for zone in self.zones):
            return False
        return finding.in_lane

    def carriageway(self, finding: Finding) -> str:
        return next((row.name for row in self.carriageways if (row.view, row.flow) == (finding.view, finding.flow)), "")
