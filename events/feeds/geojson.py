"""A GeoJSON FeatureCollection (RFC 7946)."""

import json
from collections.abc import Iterable
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from events.api.shapes import LocationSerializer
from events.feeds.publishing import Item
from events.streaming import Chunks

FIELDS = ("version", "source", "category", "severity", "verdict", "review", "description", "reference", "updated_at")


def collection(items: Iterable[Item]) -> Chunks:
    locations = LocationSerializer()
    yield b'{"type": "FeatureCollection", "features": ['
    for number, item in enumerate(items):
        feature = _feature(item, locations.to_representation(item.event))
        yield (b", " if number else b"") + json.dumps(feature, cls=DjangoJSONEncoder).encode()
    yield b"]}\n"


def _feature(item: Item, location: dict[str, Any]) -> dict[str, Any]:
    coordinates = [location.pop("longitude"), location.pop("latitude")]
    standing = {"status": item.status, "probability": item.probability, "start": item.start, "end": item.end}
    return {
        "type": "Feature",
        "id": item.event.pk,
        "geometry": None if None in coordinates else {"type": "Point", "coordinates": coordinates},
        "properties": standing | {name: getattr(item.event, name) for name in FIELDS} | location,
    }
