import csv
from dataclasses import replace

import pytest

from inference.errors import InputError
from inference.evaluation.judging import read_sheet, write_sheet
from inference.evaluation.labels import Label
from inference.evaluation.windows import Predicted, Prediction, predicted_by, window_figures
from inference.reasoning import Explanation
from inference.records import Category, Verdict
from tests.support.findings import make_clip, make_finding, make_result

STOP, SWERVE, COLLISION = Category.STOPPED_VEHICLE, Category.SWERVE, Category.COLLISION


@pytest.mark.parametrize(("alert_s", "recall"), [(7.9, 0), (8.0, 1), (23.9, 1), (24.0, 0)])
def test_a_prediction_counts_only_in_a_window_that_the_incident_overlaps(alert_s, recall):
    result, clip = make_result(make_finding(STOP, alert_s)), make_clip(Label(STOP, 15, 24))
    assert window_figures([predicted_by(result, clip, by_vlm=False)]).recall.value == recall


def test_with_a_vlm_only_its_confirmations_count_and_under_its_category():
    def said(category):
        return Explanation(Verdict.CONFIRMED if category else Verdict.REJECTED, category, (), "")

    crash = make_finding(SWERVE, 11, said(COLLISION), explained_s=6.0)
    findings = (
        crash,
        replace(make_finding(COLLISION, 17, said(COLLISION)), renamed=True),
        make_finding(STOP, 19, said(None)),
        make_finding(STOP, 27, said(SWERVE), explained_s=17.0),
        make_finding(STOP, 35),
    )
    clip = make_clip(Label(COLLISION, 10, 12), *(Label(STOP, start_s, start_s + 2) for start_s in (18, 26, 34)))
    result = make_result(*findings, analysed_s=40, elapsed_s=20, pace=[(0, 0), (40, 20)])
    figures = window_figures([predicted_by(result, clip, by_vlm=True)])
    assert (figures.recall.value, figures.event_accuracy.value, figures.unanswered) == (0.5, 0.25, 1)
    assert (figures.mean_latency_s, figures.throughput) == (((6 - 4) + (17 - 12)) / 2, 2)


@pytest.fixture
def variants():
    clip = make_clip(Label(STOP, 1, 2, details="A red truck."), Label(COLLISION, 9, 10), Label(SWERVE, 30, 31))
    return {"VIBES": [Predicted(clip, predictions=[Prediction(0, STOP, " =1+1"), Prediction(1, SWERVE, "卡车")])]}


def test_the_sheet_leaves_open_only_what_a_person_must_judge_and_holds_no_formula(variants, tmp_path):
    rows = csv.DictReader(write_sheet(variants, tmp_path).read_text("utf-8-sig").splitlines())
    assert [(row["details"], row["description"], row["correct"]) for row in rows] == [
        ("A red truck.", "'=1+1", ""),
        ("", "卡车", "no"),
        ("", "", "no"),
    ]


def test_a_filled_sheet_is_scored_over_all_incidents_and_never_replaced(variants, tmp_path):
    sheet = write_sheet(variants, tmp_path)
    with pytest.raises(InputError, match="row 2: correct is empty"):
        read_sheet(sheet)
    sheet.write_bytes(sheet.read_bytes().replace(b',""\r\n', b",Yes\r\n"))
    assert write_sheet(variants, tmp_path).name == "judging-2.csv"
    assert read_sheet(sheet) == {"VIBES": [True, False, False]}

    sheet.write_bytes(sheet.read_bytes().replace(b"VIBES", b"vibes", 1))
    with pytest.raises(InputError, match="'vibes' has 1, 'VIBES' has 2"):
        read_sheet(sheet)
    sheet.write_bytes(sheet.read_bytes().replace(b'"no"', b"yes"))
    with pytest.raises(InputError, match=r"row 3.*must stay no"):
        read_sheet(sheet)
