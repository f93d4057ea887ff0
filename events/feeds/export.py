"""Events as CSV, for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from events import selectors
from events.api.shapes import LocationSerializer
from events.models import Event
from events.streaming import Chunks
from inference.evaluation.spreadsheet import inert

FIELDS = (
    "id", "version", "source", "alert_at", "started_at", "ended_at", "category", "severity", "lane", "verdict", "state",
    "review", "taken_by", "acknowledged_at", "closed_at", "dismiss_reason", "reference", "description", "clip_id",
    "alert_s", "camera_id",
)  # fmt: skip


def table(events: QuerySet[Event]) -> Chunks:
    locations = LocationSerializer()
    # Excel needs the byte-order mark to read UTF-8.
    yield "\ufeff".encode() + lines([[*FIELDS, *locations.fields]])
    for batch in selectors.in_batches(events):
        yield lines(
            [*(getattr(event, name) for name in FIELDS), *locations.to_representation(event).values()]
            for event in batch
        )


def lines(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    return inert(value) if isinstance(value, str) else value
