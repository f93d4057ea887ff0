import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import mot
from inference.detections import Kind
from inference.errors import InputError
from inference.mot import read_detections

CLEAN = "1,-1,10,20,30,40,0.9,2,-1,-1\n3,-1,50,60,10,10,0.5,7,-1,-1\n4,-1,-1,-1,-1,-1,-1,-1,-1,-1\n"


def read(folder, content, name="cam.txt", fps=10):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_detections(folder / name, fps, (640, 480))


def listed(file):
    return [(time_s, found.boxes.tolist(), found.scores.tolist(), found.kinds.tolist()) for time_s, found in file]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.replace(",", " , ").strip(),
        CLEAN.replace("0.9", '"9e-1"').replace("3,", "3.0,"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "  "),
        "Camera 4, exported 2027-01-04\n\nFrame,ID,bb_left,bb_top,bb_width,bb_height,conf,class,y,z\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# frame id x y w h score class\n" + CLEAN.replace(",", " "),
        "".join(reversed(CLEAN.splitlines(keepends=True))),
    ],
)
def test_every_frame_comes_with_its_time_however_the_file_was_saved(tmp_path, content):
    file = read(tmp_path, content)
    assert file.duration_s == 0.4
    assert listed(file) == [
        (0.0, [[10, 20, 40, 60]], [0.9], [Kind.CAR]),
        (0.1, [], [], []),
        (0.2, [[50, 60, 60, 70]], [0.5], [Kind.TRUCK]),
        (0.3, [], [], []),
    ]


def test_gzip_gives_the_same(tmp_path):
    assert listed(read(tmp_path, gzip.compress(CLEAN.encode()), "CAM.TXT.GZ")) == listed(read(tmp_path, CLEAN))


def test_confidence_and_class_may_be_left_out(tmp_path):
    assert listed(read(tmp_path, "1,5,10,20,30,40")) == [(0, [[10, 20, 40, 60]], [1], [Kind.UNKNOWN])]


def test_boxes_are_clipped_and_other_objects_dropped(tmp_path):
    file = read(tmp_path, "1,-1,-5,470,30,40,1,2\n1,-1,10,10,5,5,1,9\n1,-1,650,10,5,5,1,2")
    assert listed(file) == [(0, [[0, 470, 25, 480]], [1], [Kind.CAR])]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("5,-1,10,20", "expected 8 plain numbers"),
        ("5;-1;10;20;30;40;0.9;2", "expected 8 plain numbers"),
        ("5,-1,10,20,30,40,0.9,car", "expected 8 plain numbers"),
        ("5,-1,nan,20,30,40,0.9,2", "finite"),
        ("0,-1,10,20,30,40,0.9,2", "whole numbers from 1"),
        ("1.5,-1,10,20,30,40,0.9,2", "whole numbers from 1"),
        ("1e12,-1,10,20,30,40,0.9,2", "to 10,000,000"),
        ("5,-1,10,20,-30,40,0.9,2", "negative width"),
        ("5,-1,1500,20,30,40,0.9,2", "check the frame size"),
        ("5,-1,10,20,30,40,90,2", "confidence must be from 0 to 1"),
        ("5,-1,10,20,30,40,0.9,2.5", "COCO class"),
    ],
)
def test_a_bad_line_is_named_and_quoted(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"^cam\.txt, line 5: .*{cause}") as caught:
        read(tmp_path, f"{CLEAN}\n{line}\n{CLEAN}")
    assert line in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cam.txt", "\n \n", "empty"),
        ("cam.txt", CLEAN.encode("utf-16"), "not UTF-8"),
        ("cam.txt", "1,-1,0.1,0.2,0.05,0.05,0.9,2", "not fractions"),
        ("cam.txt", "1,-1,10,20,30,40,0.9,9", "no box has a road user's class"),
        ("cam.txt", "".join(f"1,-1,{x},20,{x + 30},60\n" for x in range(20)), "right and bottom edges"),
        ("cam.txt.gz", CLEAN, "not gzip"),
        ("cam.txt.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read(tmp_path, content, name)


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ("frame,id,x1,y1,x2,y2,conf,class", "the columns must be"),
        ("frame,id,left,top,width,height,class,conf", "the columns must be"),
        ("n/a,-1,10,20,30,40,0.9,2", "the columns must be"),
        ("1,-1,10,20,30,40", "expected 8 plain numbers"),
    ],
)
def test_a_first_line_that_would_change_the_meaning_of_the_rest_is_refused(tmp_path, first, cause):
    with pytest.raises(InputError, match=f"line 2: {cause}"):
        read(tmp_path, f"\n{first}\n{CLEAN}")


def test_a_missing_file_and_a_rate_of_zero_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_detections(tmp_path / "missing.txt", 10, (640, 480))
    with pytest.raises(InputError, match="frame rate"):
        read(tmp_path, CLEAN, fps=0)


def test_the_size_limit_applies_to_the_unpacked_text(tmp_path, monkeypatch):
    monkeypatch.setattr(mot, "MAX_TEXT_BYTES", 2**20)
    with pytest.raises(InputError, match="over 1 MiB"):
        read(tmp_path, gzip.compress(CLEAN.encode() * 20_000), "cam.txt.gz")


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 600)), min_size=1))
def test_each_box_lands_in_its_own_frame(tmp_path_factory, rows):
    text = "\n".join(f"{frame},-1,{left},5,20,20,0.5,2" for frame, left in rows)
    file = read(tmp_path_factory.mktemp("mot"), text, fps=1)
    found = [(time_s + 1, left) for time_s, boxes in file for left in boxes.boxes[:, 0]]
    assert np.array_equal(found, sorted(rows, key=lambda row: row[0]))
