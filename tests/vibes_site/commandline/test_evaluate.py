import json
import subprocess
import sys

import pytest

from tests.support.mock_vlm import answer, mock_vlm
from vibes_site.commandline.evaluate import main

HEADER = "file,category,start_s,end_s\n"
COMMAND = ["labels.csv", "--fps", "10", "--frame-size", "640x360"]


@pytest.fixture
def evaluate(here, capsys):
    def evaluate(rows, *options):
        (here / "labels.csv").write_text(HEADER + rows)
        return main([*COMMAND, "--json", *options]), json.loads(capsys.readouterr().out)

    return evaluate


def test_the_figures_the_plot_and_the_sheet_follow_from_the_labels(evaluate, here, capsys):
    status, figures = evaluate("stop.txt,stopped_vehicle,22,32\nquiet.txt,collision,10,12", "--out", "kept")
    overall = figures["acceptance"]["overall"]
    assert (status, overall["detection_rate"]["value"], overall["false_per_camera_day"]["count"]) == (0, 0.5, 0)
    assert figures["acceptance"]["exposed_s"] == 17 + 54
    assert figures["missed"] == [{"file": "quiet.txt", "time_s": 10, "categories": ["collision"]}]
    assert list(figures["tradeoff"]) == ["low", "normal", "high"]
    low, normal, high = (point["median_delay_s"]["value"] for point in figures["tradeoff"].values())
    assert low > normal > high
    assert json.loads((here / "kept" / "figures.json").read_text()) == figures
    assert "data:image/png" in (here / "kept" / "evaluation.html").read_text("utf-8")

    sheet = here / "kept" / "judging.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b',""\r\n', b",yes\r\n"))
    assert main(["--judged", str(sheet)]) == 0
    assert "50%" in capsys.readouterr().out


def test_an_alert_on_a_normal_clip_is_false_and_listed(here, capsys):
    (here / "labels.csv").write_text(HEADER + "stop.txt,none,,")
    assert main([*COMMAND, "--out", "kept", "--no-sweep"]) == 0
    printed = capsys.readouterr().out
    assert " 2700" in printed  # One in 32 s.
    assert "stop.txt" in printed.partition("\nFalse alerts\n")[2]
    assert not (here / "kept" / "tradeoff.png").exists()


def test_the_papers_method_is_swept_over_alpha(evaluate):
    _, figures = evaluate("quiet.txt,none,,", "--method", "paper", "--alpha", "0.2", "--out", "kept")
    assert list(figures["tradeoff"]) == ["as chosen", "alpha 0.001", "alpha 0.01", "alpha 0.05"]


@pytest.mark.parametrize(
    ("row", "words"),
    [("bad.mp4,swerve,1,2", "bad.mp4: the file is empty"), ("quiet.txt,swerve,1:07:00,1:08:00", "4020 s")],
)
def test_a_clip_that_is_unreadable_or_shorter_than_its_labels_makes_the_figures_incomplete(evaluate, here, row, words):
    (here / "bad.mp4").touch()
    status, figures = evaluate(row)
    assert (status, figures["complete"], figures["acceptance"]["overall"]["detection_rate"]["value"]) == (1, False, 0)
    assert words in figures["problems"][0]


def test_a_bad_label_file_gets_one_sentence(here, capsys):
    assert main(["absent.csv"]) == 1
    assert capsys.readouterr().err == "vibes evaluate: absent.csv: cannot be opened: No such file or directory.\n"


def test_the_report_is_kept_when_nobody_reads_the_output(here):
    (here / "labels.csv").write_text("file,category,start_s,end_s\nquiet.txt,none,,")
    options = ["--fps", "10", "--frame-size", "640x360", "--out", "results", "--no-sweep"]
    command = [sys.executable, "-m", "vibes_site", "evaluate", "labels.csv", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (here / "results" / "evaluation.html").exists()


def test_without_a_vlm_two_ablations_run_and_the_third_says_why_not(evaluate):
    _, figures = evaluate("quiet.txt,none,,", "--ablations")
    assert list(figures["windows"]) == ["VIBES", "w/o Frenet", "w/o Update"]
    assert "VIBES_VLM_URL" in figures["problems"][0]


@pytest.mark.usefixtures("without_detector")
def test_without_bayes_shows_the_vlm_four_whole_frames_of_every_window(evaluate, monkeypatch):
    windows = []

    def reply(request):
        texts = [part["text"] for part in request.body["messages"][0]["content"][1:] if "text" in part]
        if not texts[0].startswith("At "):
            return answer("stopped_vehicle")
        windows.append(texts)
        return answer("debris" if texts[0] == "At 24.0 s:" else "nothing_wrong")

    with mock_vlm(reply) as server:
        monkeypatch.setenv("VIBES_VLM_URL", server.url)
        _, figures = evaluate("stop.mp4,stopped_vehicle,22,32", "--ablations")
    assert windows == [[f"At {first + step}.0 s:" for step in (0, 2, 4, 6)] for first in (0, 8, 16, 24)]
    scores = {
        key: (each["recall"]["value"], each["event_accuracy"]["value"]) for key, each in figures["windows"].items()
    }
    assert scores == {"VIBES": (1, 1), "w/o Bayes": (1, 0), "w/o Frenet": (1, 1), "w/o Update": (1, 1)}
    assert all(each["mean_latency_s"] is not None for each in figures["windows"].values())
