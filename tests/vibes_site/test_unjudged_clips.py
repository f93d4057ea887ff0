"""What was not seen never reads as a quiet road, in the command, its report, the API or the console."""

import json
import signal

import pytest
from django.core.files.base import ContentFile

from events import clips
from events.work.analyse_clip import Recorder
from inference.synthetic import Road
from tests.support.jobs import run_due_jobs
from tests.support.troubles import signal_decoder_of
from tests.support.videos import remake
from vibes_site.commandline.analyze import main
from vibes_site.commandline.display import Display

CAUSES = {
    "black.mp4": "The picture was black",
    "short.mp4": "too short",
    "panning.mp4": "The camera moved",
    "time-lapse.mp4": "under 2.5 pictures a second",
    "cut.mkv": "cut short",
    "holed.ts": "The video is damaged",
    "headless.mp4": "its MP4 index cannot be read",
    "playlist.mp4": "not a video in a supported format",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unjudged")
    Road(duration_s=8, size_px=(320, 180)).write_video(road := folder / "road.mp4")
    remake(road, folder / "black.mp4", "-t 4 -vf drawbox=c=black:t=fill")
    remake(road, folder / "short.mp4", "-t 1")
    remake(road, folder / "panning.mp4", "-t 4 -vf crop=160:120:40*t:60")
    remake(road, folder / "time-lapse.mp4", "-r 1")
    data = remake(road, folder / "cut.mkv", "-c copy").read_bytes()
    (folder / "cut.mkv").write_bytes(data[: len(data) // 2])
    data = remake(road, folder / "holed.ts", "-c copy -t 4").read_bytes()
    (folder / "holed.ts").write_bytes(data[: len(data) // 2] + bytes(10**5) + data[-len(data) // 3 :])
    data = remake(road, folder / "headless.mp4", "-c copy").read_bytes()
    (folder / "headless.mp4").write_bytes(data[: len(data) // 2])
    (folder / "playlist.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{folder}/holed.ts\n")
    # Longer than is decoded ahead, so its decoder is still at work when the first progress is reported.
    remake(road, folder / "long.mp4", "-vf loop=2:80 -preset ultrafast")
    (folder / "joined.ts").write_bytes(
        b"".join(
            remake(road, folder / f"{start_s}.ts", f"-t 1 -c copy -output_ts_offset {start_s}").read_bytes()
            for start_s in (500, 0)
        )
    )
    return folder


@pytest.fixture(autouse=True)
def detector(yolo_weights, monkeypatch, settings):
    settings.DETECTOR = str(yolo_weights)
    monkeypatch.setenv("VIBES_DETECTOR", settings.DETECTOR)


def upload(user, path):
    return clips.add_clip(ContentFile(path.read_bytes(), path.name), user)


def test_the_command_and_its_report_say_why(folder, tmp_path, capsys):
    assert main([*(str(folder / name) for name in CAUSES), "--out", str(tmp_path)]) == 1
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text("utf-8")):
        assert [cause for cause in CAUSES.values() if cause not in text] == []
        assert "no incident" not in text.lower()
    assert f"{len(CAUSES)} of {len(CAUSES)} inputs could not be judged in full" in text


def test_the_api_and_the_console_say_why(folder, user, signed_in):
    uploaded = [upload(user, folder / name) for name in CAUSES]
    run_due_jobs()
    for clip in uploaded:
        resource = signed_in.get(f"/api/v1/clips/{clip.pk}/").json()
        assert (resource["fully_judged"], CAUSES[clip.name] in " ".join(resource["problems"])) == (False, True)
        page = signed_in.get(f"/clips/{clip.pk}/").text
        assert (CAUSES[clip.name] in page, "No incident" in page) == (True, False)
    assert "No incident" not in signed_in.get("/clips/").text


def test_a_clock_that_resets_neither_fails_a_file_nor_stretches_its_timeline(folder, user):
    assert main([str(folder / "joined.ts")]) == 0
    clip = upload(user, folder / "joined.ts")
    run_due_jobs()
    clip.refresh_from_db()
    assert clip.length_s == pytest.approx(2, abs=0.5)


def test_a_decoder_that_crashes_fails_one_input_and_the_next_is_done(folder, capsys, monkeypatch):
    doomed = [folder / "long.mp4"]
    monkeypatch.setattr(Display, "advance", lambda *_: doomed and signal_decoder_of(doomed.pop(), signal.SIGKILL))
    assert main(["--jsonl", str(folder / "long.mp4"), str(folder / "short.mp4")]) == 1
    failed, done = map(json.loads, capsys.readouterr().out.splitlines())
    assert failed["problems"] == ["long.mp4: the decoder crashed (Killed). Try again, or export the video anew."]
    assert done["analysed_s"] == 1


def test_a_decoder_that_crashes_fails_one_upload_at_once_and_the_next_is_done(folder, user, monkeypatch):
    failed, done = upload(user, folder / "long.mp4"), upload(user, folder / "short.mp4")
    doomed, store = [failed.file.path], Recorder.store

    def crash_and_store(recorder, report):
        if doomed:
            signal_decoder_of(doomed.pop(), signal.SIGKILL)
        store(recorder, report)

    monkeypatch.setattr(Recorder, "store", crash_and_store)
    run_due_jobs()
    for clip in (failed, done):
        clip.refresh_from_db()
    assert (failed.state, done.state) == ("failed", "analysed")
    assert failed.problems[0].startswith("long.mp4: the decoder crashed")
