"""What people decided about events, as labels for `vibes evaluate`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from accounts import audit
from accounts.access import Access
from accounts.models import Role, Scope
from cameras.models import Clip
from events import archives, rules, selectors
from events.feeds.export import lines
from events.models import Event, Miss, Review, Source
from inference.evaluation.labels import IGNORE, NORMAL

MOST_EVENTS = 2000
_A_WEEK_S = 7 * 86_400  # Past the end of any video that states no length.
HEADER = ("file", "category", "start_s", "end_s", "details")
Row = tuple[str, float, float, str]


def mark_miss(access: Access, clip: Clip, **fields: Any) -> Miss:
    access.require(Role.OPERATOR, Scope.CLIPS)
    miss = Miss(clip=clip, marked_by=access.name, **fields)
    miss.full_clean()
    if not 0 <= miss.start_s <= miss.end_s or miss.start_s > clip.length_s:
        raise ValidationError({"end_s": f"It must start within {clip.length_s:.0f} s, and not end before it starts."})
    miss.save()
    audit.record(access, "miss.mark", clip, category=miss.category, start_s=miss.start_s)
    return miss


def remove_miss(access: Access, miss: Miss) -> None:
    access.require(Role.OPERATOR, Scope.CLIPS)
    audit.record(access, "miss.remove", miss.clip, category=miss.category, start_s=miss.start_s)
    miss.delete()


def members(access: Access, filters: Mapping[str, Any]) -> list[archives.Member]:
    """labels.csv and the videos that it names. What has no video any more is left out."""
    access.require(Role.VIEWER, Scope.CLIPS)
    events = selectors.matching(access, filters)
    decided = list(events.filter(review__in=[Review.CONFIRMED, Review.DISMISSED]).order_by("id")[: MOST_EVENTS + 1])
    if len(decided) > MOST_EVENTS:
        raise ValidationError(f"More than {MOST_EVENTS} reviewed events match. Choose a shorter time.")
    clip_ids = {event.clip_id for event in decided if event.clip_id}
    clip_ids |= set(_with_misses(access, filters).values_list("pk", flat=True))
    videos: list[tuple[str, Any, list[Row]]] = [
        (f"clip-{clip.pk}{PurePath(clip.file.name or '').suffix}", clip.file, list(_clip_rows(clip)))
        for clip in Clip.objects.filter(pk__in=clip_ids).order_by("id")
    ]
    for event in decided:
        if not event.clip_id:
            finding = rules.leading(list(event.findings.defer("framed", "readings")), event.footage_s)
            rows = _event_rows(event, finding.footage_start_s or 0, finding.end_s)
            videos.append((f"event-{event.pk}.mkv", finding.footage, rows))
    if not (videos := [video for video in videos if archives.exists(video[1])]):
        raise ValidationError("Nothing that matches has been confirmed, dismissed or marked and still has its video.")
    table = [HEADER, *(line for name, _, rows in videos for line in _table(name, rows))]
    return [("labels.csv", lines(table)), *((name, file) for name, file, _ in videos)]


def _with_misses(access: Access, filters: Mapping[str, Any]) -> QuerySet[Clip]:
    """These may have no event for a filter to match, so any filter but by clip or for all clips leaves them out."""
    clips = access.limit(Clip.objects.exclude(misses=None))
    if "clip" in filters:
        return clips.filter(pk=filters["clip"])
    narrowed = any(value for name, value in filters.items() if (name, value) != ("source", [Source.CLIP]))
    return clips.none() if narrowed else clips


def _clip_rows(clip: Clip) -> Iterator[Row]:
    """All of its events, whatever the filter: a label file speaks for the whole of each video."""
    for event in clip.events.order_by("alert_s"):
        yield from _event_rows(event, 0, clip.length_s)
    for miss in clip.misses.all():
        yield miss.category, miss.start_s, miss.end_s, miss.note
    if clip.state != Clip.State.ANALYSED:
        # Nobody was shown the alerts that the rest would raise.
        yield IGNORE, clip.analysed_s, max(clip.duration_s or _A_WEEK_S, clip.analysed_s), "Not analysed"


def _event_rows(event: Event, origin_s: float, last_s: float) -> list[Row]:
    """What nobody has decided is not scored."""
    if event.review == Review.DISMISSED:
        return []
    category = event.category if event.review == Review.CONFIRMED else IGNORE
    end_s = max(last_s if event.end_s is None else event.end_s, event.alert_s)
    return [(category, max(event.start_s - origin_s, 0), max(end_s - origin_s, 0), "")]


def _table(name: str, rows: Sequence[Row]) -> list[tuple[Any, ...]]:
    # `vibes evaluate` refuses a row that repeats another.
    details = {(category, round(start_s, 2), round(end_s, 2)): text for category, start_s, end_s, text in rows}
    normal = [] if any(row[0] != IGNORE for row in rows) else [(name, NORMAL, "", "", "")]
    return [*normal, *((name, *label, text) for label, text in details.items())]
