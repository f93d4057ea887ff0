import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from inference.settings import Method
from tests.support.mock_vlm import answer, mock_vlm, refusal
from vibes_site.commandline import runner
from vibes_site.commandline.analyze import main

DETECTIONS = ["--fps", "10", "--frame-size", "640x360"]
pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def analyze(capsys):
    def analyze(*arguments):
        """The exit status, the event lines and the closing lines."""
        status = main(["--jsonl", *DETECTIONS, *arguments])
        lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        return status, *([line for line in lines if line["type"] == kind] for kind in ("event", "input"))

    return analyze


@pytest.fixture
def calls(monkeypatch):
    """The settings and the scene that each input was analysed with."""
    calls, analyse = [], runner.analyse_detections
    monkeypatch.setattr(runner, "analyse_detections", lambda *given: calls.append(given[3:]) or analyse(*given))
    return calls


def test_jsonl_gives_the_stop_and_closes_each_input(analyze, stop_box):
    status, (event,), inputs = analyze("stop.txt", "quiet.txt")
    assert (status, event["category"], event["verdict"], event["storyboard"]) == (
        0,
        "stopped_vehicle",
        "unverified",
        None,
    )
    assert event["start_s"] < event["alert_s"] == pytest.approx(25, abs=5)
    assert event["box"] == pytest.approx([*stop_box[:2], *(stop_box[2:] - stop_box[:2])], abs=8)
    assert [(line["source"], line["analysed_s"], line["problems"]) for line in inputs] == [
        ("stop.txt", 32, []),
        ("quiet.txt", 60, []),
    ]


def test_the_table_calls_only_an_input_that_was_read_quiet(capsys):
    assert main(["[red]gone.mp4", "stop.txt", *DETECTIONS, "quiet.txt"]) == 1
    printed = capsys.readouterr().out
    for words in (
        "[red]gone.mp4: Not analysed.",
        "stop.txt: 1 incident in 0:32.0.",
        "quiet.txt: No incident in 1:00.0.",
    ):
        assert words in printed


def test_bad_files_are_named_with_their_causes_and_the_others_are_still_done(analyze, here):
    causes = {"gone.mp4": "No such file", "nothing.mp4": "empty", "words.mp4": "not a video", "words.txt": "line 1"}
    (here / "nothing.mp4").touch()
    for name in ("words.mp4", "words.txt"):
        (here / name).write_text("Dear colleague,\n")
    status, events, (*bad, good) = analyze(*causes, "stop.txt")
    assert (status, len(events), good["problems"]) == (1, 1, [])
    for line, (name, cause) in zip(bad, causes.items(), strict=True):
        assert name in line["problems"][0]
        assert cause in line["problems"][0]


def test_a_video_that_is_cut_short_is_analysed_that_far_and_fails(analyze, here, yolo_weights, monkeypatch):
    monkeypatch.setenv("VIBES_DETECTOR", str(yolo_weights))
    whole = (here / "stop.mp4").read_bytes()
    (here / "cut.mp4").write_bytes(whole[: len(whole) // 8])
    status, _, (line,) = analyze("cut.mp4")
    assert (status, line["analysed_s"]) == (1, pytest.approx(4, abs=2))
    assert "cut short" in " ".join(line["problems"])


def test_with_no_detector_a_video_fails_with_advice_and_detections_are_still_done(analyze, here, monkeypatch):
    monkeypatch.setenv("VIBES_DETECTOR", str(here / "absent" / "model.pt"))
    status, events, (video, _) = analyze("stop.mp4", "stop.txt")
    assert (status, len(events)) == (1, 1)
    assert "Set VIBES_DETECTOR" in video["problems"][0]


def test_detections_need_their_rate_and_size(capsys):
    assert main(["stop.txt", "--jsonl"]) == 1
    assert "stop.txt is read as detections, which need --fps and --frame-size" in capsys.readouterr().err


def test_a_category_can_be_switched_off(analyze):
    assert analyze("stop.txt", "--sensitivity", "Stopped-Vehicle=off")[1] == []


def test_only_same_camera_carries_the_scene_on(analyze, calls):
    analyze("quiet.txt", "quiet.txt")
    analyze("quiet.txt", "quiet.txt", "--same-camera")
    scenes = [scene for _, scene in calls]
    assert (scenes[0] is scenes[1], scenes[2] is scenes[3]) == (False, True)


def test_the_papers_method_takes_alpha_and_windows(analyze, calls):
    analyze("quiet.txt", "--method", "paper", "--alpha", "0.01", "--history", "2", "--recent", "0.5")
    ((settings, _),) = calls
    assert (settings.method, settings.alpha, settings.history_s, settings.recent_s) == (Method.PAPER, 0.01, 2, 0.5)


@pytest.mark.parametrize(
    "option",
    [
        "--fps=0",
        "--fps=nan",
        "--frame-size=640",
        "--alpha=1",
        "--history=1e9",
        "--sensitivity=debris=low",
        "--sensitivity=swerve",
    ],
)
def test_a_bad_option_is_a_usage_error(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["stop.txt", option])
    assert f"argument {option.partition('=')[0]}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--alpha", "0.1"], "need --method paper"),
        (["--out", "stop.txt"], "cannot be written to"),
    ],
)
def test_what_cannot_work_is_refused_before_any_analysis(options, words, capsys, calls):
    assert (main(["stop.txt", *DETECTIONS, *options]), calls) == (1, [])
    assert words in capsys.readouterr().err


@pytest.mark.usefixtures("without_detector")
def test_out_keeps_the_evidence_and_a_report_in_which_the_vlms_words_stay_text(analyze, here, monkeypatch):
    with mock_vlm(answer("fire", "<script>Flames</script>", vehicles=["<b>van"])) as server:
        monkeypatch.setenv("VIBES_VLM_URL", server.url)
        _, (stop, fire), _ = analyze("stop.mp4", "--out", "kept")
    assert (stop["verdict"], fire["category"], fire["severity"]) == ("confirmed", "fire", "critical")
    assert (fire["incident"], fire["alert_s"] > stop["alert_s"]) == (stop["incident"], True)
    assert Path(stop["storyboard"]).read_bytes().startswith(b"\xff\xd8")
    page = (here / "kept" / "report.html").read_text("utf-8")
    assert ("&lt;script&gt;Flames" in page, "<script" in page, "<b>" in page) == (True, False, False)
    assert page.count("data:image/jpeg") == 4


@pytest.mark.usefixtures("without_detector")
def test_a_failing_vlm_is_mentioned_and_holds_no_event_back(capsys, monkeypatch):
    with mock_vlm(refusal(404, "No such model.")) as server:
        monkeypatch.setenv("VIBES_VLM_URL", server.url)
        assert main(["stop.mp4", "--jsonl"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out.splitlines()[0])["verdict"] == "unverified"
    assert "Check VIBES_VLM_MODEL" in printed.err


def test_the_command_shows_its_progress_on_standard_error_and_loads_no_django():
    code = (
        "import sys; from vibes_site.main import main; status = main(); "
        "sys.exit(status or bool({'django', 'torch', 'matplotlib'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, "analyze", "--jsonl", "quiet.txt", *DETECTIONS]
    terminal = os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=terminal)
    assert json.loads(done.stdout)["source"] == "quiet.txt"
    assert "1/1 quiet.txt" in done.stderr
