import csv
import io
import json

import pytest
from lxml import etree

from cameras.models import Camera
from events import selectors
from events.services import record_event
from inference.records import Category, Phase, Site
from tests.support.api import act, keyed, report
from tests.support.events import make_event


def fetch(path, **query):
    return keyed("viewer").get(f"/api/v1/{path}", query).getvalue()


def standing(**query):
    records = etree.fromstring(fetch("feeds/datex2.xml", **query)).iterfind(".//{*}situationRecord")
    names = ("probabilityOfOccurrence", "validityStatus")
    return [(record.get("version"), *(record.findtext(f".//{{*}}{name}") for name in names)) for record in records]


def test_every_category_validates_against_the_datex_schema(sited_camera, clip, shared):
    schema = etree.XMLSchema(etree.parse(shared / "schemas/datex2-3.7/DATEXII_3_D2Payload.xsd"))
    schema.assertValid(etree.fromstring(fetch("feeds/datex2.xml")))
    record_event(clip, make_event())
    for camera in (sited_camera, Camera.objects.create(name="<东> & \x0b")):
        for number, category in enumerate(Category):
            fields = {"description": "]]> \x01" * 300, "site": Site(in_lane=bool(number % 2))}
            event = act(report(camera, category, number, **fields), "confirm")
        act(event, "dismiss", "A shadow")
    feed = etree.fromstring(fetch("feeds/datex2.xml", unconfirmed=True, source=["live", "clip"]))
    schema.assertValid(feed)
    values = [record[-1].text for record in feed.iterfind(".//{*}situationRecord")]
    assert len(values) == 2 * len(Category) + 1
    assert values[1:4] == ["collision", "vehicleInDifficulty", "vehicleOnWrongCarriageway"]


def test_a_feed_publishes_on_confirmation_and_cancels_on_dismissal(sited_camera):
    event = report(sited_camera)
    act(report(Camera.objects.create(name="Demo", synthetic=True)), "confirm")
    assert (standing(), standing(unconfirmed=True)) == ([], [("1", "riskOf", "active")])
    act(event, "confirm")
    assert standing() == [("2", "certain", "active")]
    report(sited_camera, phase=Phase.ENDED)
    assert standing() == [("3", "certain", "definedByValidityTimeSpec")]
    act(event, "dismiss", "A shadow")
    assert standing() == [("4", "riskOf", "suspended")]


@pytest.mark.parametrize(("action", "status"), [("note", "active"), ("close", "ended"), ("undo", "cancelled")])
def test_geojson_says_how_an_event_stands_and_whose_position_it_has(sited_camera, action, status):
    act(act(report(sited_camera), "confirm"), action, "Seen")
    (feature,) = json.loads(fetch("feeds/events.geojson"))["features"]
    assert feature["geometry"]["coordinates"] == [-2.25, 48.5]
    assert (feature["properties"]["status"], feature["properties"]["located_by"]) == (status, "camera")


def test_the_export_comes_in_batches_and_holds_no_formula(sited_camera, monkeypatch):
    monkeypatch.setattr(selectors, "BATCH", 2)
    for number in range(5):
        report(sited_camera, incident=number, description="=1+1")
    chunks = list(keyed("viewer").get("/api/v1/events/export/").streaming_content)
    rows = list(csv.DictReader(io.StringIO(b"".join(chunks).decode("utf-8-sig"))))
    assert (len(chunks), len(rows), rows[0]["description"], rows[0]["longitude"]) == (4, 5, "'=1+1", "-2.25")
