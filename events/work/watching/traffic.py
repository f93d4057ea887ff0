"""A camera's counts and tracks, stored minute by minute."""

from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from cameras import trails
from cameras.models import Minute, TrackBatch
from events.work.watching.scribe import Scribe
from inference.records import Tally, Trail


class TrafficLog:
    def __init__(self, camera_id: int, scribe: Scribe) -> None:
        self._camera_id, self._scribe = camera_id, scribe
        self._minute = _this_minute()
        self.seen_s = 0.0
        self.trails: list[Trail] = []

    @property
    def due(self) -> bool:
        return self._minute != _this_minute()

    def flush(self, tally: Tally, now_s: float, now: datetime) -> None:
        """`now_s` is a recent time on the stream's clock, and `now` is the same moment."""
        if self.seen_s:
            self._scribe.write(partial(add_to_minute, self._camera_id, self._minute, self.seen_s, tally))
        if ended := [trail for trail in self.trails if len(trail.times_s)]:
            first_s = min(float(trail.times_s[0]) for trail in ended)
            batch = partial(
                TrackBatch.objects.create,
                camera_id=self._camera_id,
                started_at=now - timedelta(seconds=now_s - first_s),
                ended_at=now,
                data=trails.pack_many(trails.rebased(trail, first_s) for trail in ended),
            )
            self._scribe.write(batch)
        self._minute, self.seen_s, self.trails = _this_minute(), 0.0, []


def add_to_minute(camera_id: int, at: datetime, seen_s: float, tally: Tally) -> None:
    """Two watchers may each have seen a part of it."""
    minute, _ = Minute.objects.get_or_create(camera_id=camera_id, at=at)
    if tally.pace is not None:
        earlier, later = 0 if minute.pace is None else minute.vehicles, max(tally.vehicles, 1)
        minute.pace = ((minute.pace or 0) * earlier + tally.pace * later) / (earlier + later)
    minute.vehicles += tally.vehicles
    minute.seen_s += seen_s
    minute.save()


def _this_minute() -> datetime:
    return timezone.now().replace(second=0, microsecond=0)
