import io
from datetime import date

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cameras.models import Camera
from tests.support.api import keyed

pytestmark = pytest.mark.usefixtures("user")
PLAIN = "name,road,km,latitude,longitude,time zone,group\nPont é,A1,12.345,48.5,-2.25,Europe/Paris,north\n"


def send(data, store=True, **key):
    file = SimpleUploadedFile("cameras", data.encode() if isinstance(data, str) else data)
    return keyed(**key).post("/api/v1/cameras/import/", {"file": file, "store": store}).json()


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        "\ufeffCameras\r\n\r\nName;Road;KM;Lat;Lon;Timezone;Group\r\n"
        ";;\r\nPont é ;A1;12,345;48,5;-2,25;europe/paris;north",
        "Camera\tRoute\tChainage\tLatitude (WGS 84)\tLng\tTZ\tGroup\n"
        "Pont é\tA1\tK12+345\t48.5° N\t2.25 W\tEurope/Paris\tnorth",
        workbook(
            ["Title"], PLAIN.split("\n")[0].split(","), ["Pont é", "A1", 12.345, 48.5, -2.25, "Europe/Paris", "north"]
        ),
    ],
    ids=["plain", "semicolons", "tabs", "xlsx"],
)
def test_files_as_people_save_them_give_the_same_camera(data):
    assert send(data)["stored"]
    fields = ("name", "road", "kilometre_post", "latitude", "longitude", "time_zone", "group")
    assert Camera.objects.values_list(*fields).get() == ("Pont é", "A1", 12.345, 48.5, -2.25, "Europe/Paris", "north")


def test_a_preview_stores_nothing_and_a_second_import_changes_nothing():
    assert (send(PLAIN, store=False)["rows"][0]["action"], Camera.objects.count()) == ("add", 0)
    assert [send(data)["rows"][0]["action"] for data in (PLAIN, PLAIN, PLAIN.replace("A1", "A2"))] == [
        "add", "unchanged", "change",
    ]  # fmt: skip


def test_each_bad_row_is_named_and_none_is_stored():
    outcome = send('name,km,lat,lon,url,owner\nA,1.5\nB,"1,234"\nC,,95,2\na\nD,,,,file:///x\nE,,48\n')
    problems = {row["row"]: list(row["problems"]) for row in outcome["rows"]}
    assert problems == {2: [], 3: ["kilometre_post"], 4: ["latitude"], 5: ["name"], 6: ["url"], 7: ["row"]}
    assert (outcome["stored"], outcome["ignored_columns"], Camera.objects.count()) == (False, ["owner"], 0)


def test_a_cell_that_became_a_date_and_a_foreign_group_are_refused():
    assert list(send(workbook(["name", "km"], ["A", date(2027, 4, 12)]))["rows"][0]["problems"]) == ["kilometre_post"]
    assert list(send(PLAIN, camera_groups=["south"])["rows"][0]["problems"]) == ["group"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(PLAIN.encode("cp1252"), "CSV UTF-8"), (b"PK\x03\x04", "damaged"), ("name,road\n" + "a,b\n" * 5001, "5,000 rows")],
    ids=["encoding", "workbook", "rows"],
)
def test_a_file_that_cannot_be_read_says_why(data, cause):
    assert cause in send(data)["detail"]


def test_a_remark_under_the_table_and_a_misspelt_group_become_no_cameras():
    rows = send("name,group\nA\N{NO-BREAK SPACE}1,North\nB,north.\nExported on Monday\n")["rows"]
    assert ([list(row["problems"]) for row in rows], rows[0]["camera"]["name"]) == ([[], ["group"], ["row"]], "A 1")
