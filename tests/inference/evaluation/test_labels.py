import unicodedata
from datetime import time

import openpyxl
import pytest

from inference.errors import InputError
from inference.evaluation.labels import Label, read_labels
from inference.records import Category

HEADER = "file,category,start_s,end_s,x,y,radius_px,camera\n"
STOP = Label(Category.STOPPED_VEHICLE, 24.5, 66.0, (343.0, 205.0, 24.0))


@pytest.fixture
def read(tmp_path):
    (tmp_path / "clips").mkdir()
    for name in ("clips/süd.mp4", "b.mp4"):
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.csv")

    return read


def test_rows_are_grouped_by_file_in_order_of_appearance(read, tmp_path):
    rows = "b.mp4,swerve,3,4,,,,north\nclips/süd.mp4,none,,\n./b.mp4,ignore,1:00:00,1:00:07.5\n"
    first, second = read(HEADER + rows)
    assert (first.path, first.camera) == (tmp_path / "b.mp4", "north")
    assert first.labels == (Label(Category.SWERVE, 3, 4), Label(None, 3600, 3607.5))
    assert (second.name, second.labels) == ("clips/süd.mp4", ())


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "clips/süd.mp4,stopped_vehicle,24.5,66,343,205,24,",
        "\ufeff" + HEADER.replace(",", ";") + "clips\\süd.mp4;Stopped vehicle;24,5;66;343;205;24;\r\n;;;;;;;\r\n",
        HEADER + "clips/su\u0308d.mp4,stopped_vehicle,24.5 s,\uff16\uff16,343 px,205,24,",
        "Acceptance test\n\n"
        + HEADER.replace(",", "\t")
        + "clips/süd.mp4\tstopped-vehicle\t0:24.5\t1:06\t343\t205\t24",
        '"Radius (px)", "X", "Y", "Note", "File", "Category", "Start (s)", "End (s)",,\r'
        '24, 343, 205, "two\rlines, one comma", clips/süd.mp4 , STOPPED_VEHICLE, 24.50, 66.0,,\r',
    ],
)
def test_the_forms_that_spreadsheets_save_give_the_same_label(read, text):
    (clip,) = read(text)
    assert clip.labels == (STOP,)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("", "no row under the header"),
        ("c.mp4,none,,", "row 2: file is 'c.mp4'. There is no such file"),
        ("x" * 300 + ",none,,", "no such file"),
        ("\nb.mp4,crash,1,2", "row 3: category is 'crash'. It must be one of collision"),
        ("b.mp4,,,", "category is empty"),
        ("b.mp4,swerve,1", "end_s is empty"),
        ("b.mp4,swerve,nan,2", "start_s is 'nan'"),
        ("b.mp4,swerve,-1,2", "not below 0"),
        ("b.mp4,swerve,1:75,200", "start_s is '1:75'"),
        ('b.mp4,swerve,1,"1,234"', "thousands or decimals"),
        ("b.mp4,swerve,20:00,24:30:00", "a typed 24:30"),
        (",swerve,1,2", "Name the clip"),
        ("b.mp4,swerve,5,2", "before start_s"),
        ("b.mp4,swerve,1,2,300,200", "all of x, y and radius_px"),
        ("b.mp4,swerve,1,2,0.5,0.4,0.1", "in pixels"),
        ("b.mp4,swerve,1,5,2,5,300,200,20,north", "more cells than the header"),
        ('b.mp4,swerve,1,2,,,,"north\nb.mp4,swerve,5,6', "row 2: Check the quotes"),
        ("b.mp4,swerve,1,2\nb.mp4,swerve,1,2", "row 3: this repeats"),
        ("b.mp4,swerve,1,2\nb.mp4,none,,", "both `none` and with an incident"),
        ("b.mp4,none,0,10", "whole file"),
        ("b.mp4,swerve,1,2,,,,north\nb.mp4,swerve,5,6,,,,south", "the camera 'north'"),
    ],
)
def test_a_bad_row_is_refused_with_its_row_and_cause(read, rows, words):
    with pytest.raises(InputError, match=r"^labels\.csv") as raised:
        read(HEADER + rows)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        (HEADER, "utf-16", "CSV UTF-8"),
        ("", "utf-8", "No header in the first 20 rows names file, category, start_s, end_s"),
        ("file,category,start_s,end_s,End_s\n", "utf-8", "Two columns both mean end_s"),
        ("file,category,start (ms),end_s\n", "utf-8", "The header lacks start_s"),
        ("file;category;start_s;end_s\nb.mp4;swerve;1;1.234", "utf-8", "thousands or decimals"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, text, encoding, words):
    with pytest.raises(InputError, match=words):
        read(text, encoding)


def test_a_file_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="over the limit of 5 MB"):
        read(HEADER + "\n" * 5_000_000)


def test_a_clip_from_a_mac_is_found_and_cameras_match_in_any_case(read, tmp_path):
    (tmp_path / unicodedata.normalize("NFD", "é.mp4")).touch()
    first, second = read(HEADER + "é.mp4,none,,,,,,North\nb.mp4,none,,,,,,north")
    assert (first.path.exists(), first.camera) == (True, second.camera)


def test_a_workbook_is_read_but_not_its_times_of_day(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["file", "category", "start_s", "end_s"])
    book.active.append(["b.mp4", "swerve", 1.125, "2:10"])
    book.save(path := tmp_path / "labels.xlsx")
    assert read_labels(path)[0].labels == (Label(Category.SWERVE, 1.125, 130),)
    book.active["D2"] = time(2, 10)
    book.save(path)
    with pytest.raises(InputError, match=r"row 2: end_s .* time of day"):
        read_labels(path)
