"""A DATEX II 3 SituationPublication, with a situation and one record for each event."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from django.conf import settings
from django.utils import timezone

from events.feeds.publishing import Item
from events.models import Event, Source
from events.streaming import Chunks
from inference.records import Category, Severity

_ROOT = "http://datex2.eu/schema/3"
OPENING = (
    f'<?xml version="1.0" encoding="UTF-8"?>\n<d2:payload xmlns:d2="{_ROOT}/d2Payload" xmlns:com="{_ROOT}/common"'
    f' xmlns:sit="{_ROOT}/situation" xmlns:loc="{_ROOT}/locationReferencing"'
    ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="sit:SituationPublication"'
    ' lang="en" modelBaseVersion="3">'
)
_VEHICLE = ("VehicleObstruction", "vehicleObstructionType")
_GENERAL = ("GeneralObstruction", "obstructionType")
# No value claims a cause that a camera cannot see, as `brokenDownVehicle` or `recklessDriver` would.
RECORDS = {
    Category.COLLISION: ("Accident", "accidentType", "collision"),
    Category.STOPPED_VEHICLE: (*_VEHICLE, "vehicleInDifficulty"),
    Category.WRONG_WAY: (*_VEHICLE, "vehicleOnWrongCarriageway"),
    Category.FIRE: (*_VEHICLE, "vehicleOnFire"),
    Category.SWERVE: (*_VEHICLE, "other"),
    Category.HARD_BRAKING: (*_VEHICLE, "other"),
    Category.SPEEDING: (*_VEHICLE, "other"),
    Category.CONGESTION: ("AbnormalTraffic", "abnormalTrafficType", "queuingTraffic"),
    Category.PEDESTRIAN: (*_GENERAL, "peopleOnRoadway"),
    Category.DEBRIS: (*_GENERAL, "debris"),
    Category.OTHER: (*_GENERAL, "incident"),
}
SEVERITIES = {Severity.NOTICE: "low", Severity.WARNING: "medium", Severity.URGENT: "high", Severity.CRITICAL: "highest"}
LONGEST_TEXT = 1024
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def publication(items: Iterable[Item]) -> Chunks:
    head = Element("head")
    _add(head, "com:publicationTime", timezone.now())
    creator = _add(head, "com:publicationCreator")
    _add(creator, "com:country", settings.DATEX_COUNTRY)
    _add(creator, "com:nationalIdentifier", settings.DATEX_PUBLISHER)
    yield OPENING.encode() + b"".join(map(tostring, head))
    for item in items:
        yield tostring(_situation(item))
    yield b"</d2:payload>\n"


def _situation(item: Item) -> Element:
    event = item.event
    kind, field, value = RECORDS[Category(event.category)]
    situation = Element("sit:situation", id=f"vibes-{event.pk}")
    _add(situation, "sit:situationVersionTime", event.updated_at)
    _add(situation, "sit:headerInformation/com:informationStatus", "test" if event.source == Source.DEMO else "real")
    record = _add(situation, "sit:situationRecord", kind=f"sit:{kind}")
    record.attrib |= {"id": f"vibes-{event.pk}-1", "version": str(event.version)}
    _add(record, "sit:situationRecordCreationTime", event.created_at)
    _add(record, "sit:situationRecordVersionTime", event.updated_at)
    _add(record, "sit:probabilityOfOccurrence", item.probability)
    _add(record, "sit:severity", SEVERITIES[Severity(event.severity)])
    source = _add(record, "sit:source")
    if event.camera:
        _add(source, "com:sourceIdentification", event.camera.name)
    _add(source, "com:sourceType", "videoProcessingMonitoringStation")
    validity = _add(record, "sit:validity")
    status = "suspended" if item.cancelled else "definedByValidityTimeSpec" if item.end else "active"
    _add(validity, "com:validityStatus", status)
    period = _add(validity, "com:validityTimeSpecification")
    _add(period, "com:overallStartTime", item.start)
    if item.end:
        _add(period, "com:overallEndTime", max(item.end, item.start))
    # Not a public comment: no person has checked the VLM's wording.
    _add(record, "sit:nonGeneralPublicComment/sit:comment/com:values/com:value", event.description)
    _locate(_add(record, "sit:locationReference", kind="loc:PointLocation"), event)
    _add(record, f"sit:{field}", value)
    return situation


def _locate(location: Element, event: Event) -> None:
    camera = event.camera
    details = _add(location, "loc:supplementaryPositionalDescription")
    words = f"The position is the camera's, not the incident's. Carriageway: {event.carriageway or 'unknown'}."
    _add(details, "loc:locationDescription/com:values/com:value", words)
    if event.in_lane is False:
        carriageway = _add(details, "loc:carriageway")
        _add(carriageway, "loc:carriageway", "unspecifiedCarriageway")
        _add(carriageway, "loc:lane/loc:laneUsage", "hardShoulder")
    if camera is None:
        return
    if camera.road:
        _add(details, "loc:roadInformation/loc:roadNumber", camera.road)
    if camera.latitude is not None:
        point = _add(location, "loc:pointByCoordinates/loc:pointCoordinates")
        _add(point, "loc:latitude", camera.latitude)
        _add(point, "loc:longitude", camera.longitude)
    if camera.road and camera.kilometre_post is not None and camera.kilometre_post >= 0:
        along = _add(location, "loc:pointAlongLinearElement")
        _add(along, "loc:linearElement/loc:roadNumber", camera.road)
        distance = _add(along, "loc:distanceAlongLinearElement", kind="loc:DistanceFromLinearElementStart")
        _add(distance, "loc:distanceAlong", round(camera.kilometre_post * 1000))


def _add(parent: Element, path: str, value: Any = None, kind: str = "") -> Element:
    """Tags carry their prefixes, which `OPENING` declares. Returns the innermost element."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    if kind:
        parent.set("xsi:type", kind)
    if isinstance(value, datetime):
        parent.text = value.isoformat(timespec="milliseconds")
    elif value is not None:
        parent.text = _NOT_XML.sub(" ", str(value))[:LONGEST_TEXT]
    return parent
