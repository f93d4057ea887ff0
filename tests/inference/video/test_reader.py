import re
import signal
import subprocess

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import isolation
from inference.errors import InputError
from inference.video import Video, frames_at
from inference.video.problems import ended_early
from tests.support.troubles import signal_decoder_of
from tests.support.videos import SIZE_PX, number_of, numbered, remake, write_video

CONTAINERS = [
    ("mp4", "libx264", "yuv420p"),
    ("mp4", "libx265", "yuv420p"),
    ("mov", "libx264", "yuv444p"),
    ("mkv", "libx264", "yuv420p10le"),
    ("mkv", "ffv1", "gray"),
    ("webm", "libvpx-vp9", "yuv420p"),
    ("avi", "mjpeg", "yuvj422p"),
    ("avi", "libx264", "yuv420p"),
    ("avi", "mpeg4", "yuv420p"),
    ("ts", "libx264", "yuv420p"),
    ("mpg", "mpeg2video", "yuv420p"),
    ("flv", "libx264", "yuv420p"),
    ("wmv", "wmv2", "yuv420p"),
    ("asf", "libx264", "yuv420p"),
    ("vob", "libx264", "yuv420p"),
    ("h264", "libx264", "yuv420p"),
    ("hevc", "libx265", "yuv420p"),
]


def read(path, rate_hz=10):
    with Video(path) as video:
        return list(video.frames(rate_hz)), video.problems


def times_of(frames):
    return [frame.time_s for frame in frames]


@pytest.mark.parametrize(("suffix", "codec", "pixels"), CONTAINERS)
def test_every_container_gives_the_same_pictures_at_the_same_times(tmp_path, suffix, codec, pixels):
    path = write_video(tmp_path / f"clip.{suffix}", codec=codec, pixels=pixels)
    frames, problems = read(path)
    assert list(map(number_of, frames)) == list(range(40))
    assert times_of(frames) == pytest.approx(np.arange(40) / 10, abs=0.002)
    assert problems == []
    assert not any(frame.after_jump for frame in frames)
    assert list(map(number_of, frames_at(path, [3.14, -1, 1.96, 99, 3.14]))) == [31, 0, 20, 39, 31]
    assert [number_of(frames_at(path, [number / 10])[0]) for number in range(17, 23)] == list(range(17, 23))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "clean.mp4", 20)


COVER = "-f lavfi -i color=s=640x640:d=1:r=1 -map 1 -map 0 -c:v:0 mjpeg"
DELIVERIES = {
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8",
    "recorder.mp4": "-c:v libx265 -x265-params log-level=none -crf 10 -f vob",
    "interlaced.ts": "-vf fps=20,interlace -flags +ildct+ilme",
    "odd-size.mkv": "-vf format=yuv444p,scale=161:97",
    "sound-first.mkv": "-f lavfi -i anullsrc=r=8000:cl=mono:d=3 -map 1 -map 0 -c:a pcm_alaw",
    "cover-art.mp4": f"{COVER} -disposition:v:0 attached_pic",
    "unmarked-cover.mkv": COVER,
    "unmarked-cover.mov": f"{COVER} -c:v:1 mjpeg",
    "clock-wraps.ts": "-output_ts_offset 95441.5",
}


@pytest.mark.parametrize("name", DELIVERIES)
def test_what_recorders_deliver_gives_the_same_pictures_at_the_same_times(clean, tmp_path, name):
    frames, problems = read(remake(clean, tmp_path / name, DELIVERIES[name]))
    assert (list(map(number_of, frames)), problems) == (list(range(20)), [])
    assert times_of(frames) == pytest.approx(np.arange(20) / 10, abs=0.002)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "flv", "asf", "ts"])
def test_a_clock_that_starts_late_does_not_lengthen_the_video(clean, tmp_path, suffix):
    with Video(remake(clean, tmp_path / f"late.{suffix}", "-bf 0 -output_ts_offset 50000")) as video:
        assert (len(list(video.frames())), video.problems) == (20, [])
        assert video.duration_s == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize(
    ("name", "options"), [("dump.hevc", "-x265-params log-level=none:vui-timing-info=0"), ("dump.mjpeg", "")]
)
def test_a_dump_that_states_no_rate_says_what_was_assumed_and_its_advice_works(clean, tmp_path, name, options):
    frames, (problem,) = read(dump := remake(clean, tmp_path / name, options), rate_hz=25)
    assert times_of(frames) == pytest.approx(np.arange(20) / 25)
    assert problem.startswith("The video states no frame rate, so 25 a second was assumed")
    advice = problem.partition("with: ")[2].replace("RATE", "10").replace("FILE", str(dump))
    subprocess.run(advice.split(), cwd=tmp_path, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    frames, problems = read(tmp_path / "timed.mp4")
    assert (list(map(number_of, frames)), problems) == (list(range(20)), [])
    assert times_of(frames) == pytest.approx(np.arange(20) / 10, abs=0.002)


@pytest.mark.parametrize(
    "name", ["caméra 1: nord.mp4", "100%d.mp4", "-i.mp4", "川 高速.MP4", "clip.avi", "clip", "clip.txt"]
)
def test_the_name_of_a_file_does_not_matter(tmp_path, name):
    frames, _ = read(write_video(tmp_path / "a.mp4", 5).rename(tmp_path / name))
    assert len(frames) == 5


def test_a_title_that_is_not_utf_8_does_not_matter(tmp_path):
    path = write_video(tmp_path / "clip.mkv", 5, prepare=lambda stream: stream.metadata.update(title="ABCD"))
    path.write_bytes(path.read_bytes().replace(b"ABCD", "高速".encode("gbk"), 1))
    assert len(read(path)[0]) == 5


@pytest.mark.parametrize(("fps", "stride"), [(5, 1), (10, 1), (12, 1), (15, 2), (25, 3), (30, 3), (60, 6)])
def test_frames_are_chosen_evenly_at_about_ten_a_second(tmp_path, fps, stride):
    frames, _ = read(write_video(tmp_path / "clip.mp4", 60, fps=fps))
    assert list(map(number_of, frames)) == list(range(0, 60, stride))
    assert times_of(frames) == pytest.approx(np.arange(0, 60, stride) / fps)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_variable_rate_keeps_its_real_times_from_zero(tmp_path, suffix):
    times_s = np.cumsum([0, *[0.1, 0.25, 0.12, 0.4] * 6])
    frames, problems = read(write_video(tmp_path / f"clip.{suffix}", times_s=500 + times_s), rate_hz=100)
    assert times_of(frames) == pytest.approx(times_s, abs=0.002)
    assert problems == []


def test_a_gap_is_reported_and_no_speed_spans_it(tmp_path):
    frames, problems = read(write_video(tmp_path / "clip.mkv", times_s=np.r_[0:20, 70:90] / 10))
    assert [frame.time_s for frame in frames if frame.after_jump] == [7.0]
    assert problems == ["The video has no pictures from 1.9 to 7.0 s."]


@pytest.mark.parametrize("second_starts_s", [0, 3000])
def test_joined_recordings_carry_on_across_a_reset_or_leap_of_the_clock(tmp_path, second_starts_s):
    first = write_video(tmp_path / "a.ts", times_s=100 + np.arange(80) / 10)
    second = write_video(
        tmp_path / "b.ts",
        times_s=second_starts_s + np.arange(20) / 10,
        size_px=(320, 192),
        draw=lambda number, size_px: numbered(80 + number, size_px),
    )
    path = tmp_path / "joined.ts"
    path.write_bytes(first.read_bytes() + second.read_bytes())
    frames, problems = read(path)
    assert list(map(number_of, frames)) == list(range(100))
    assert times_of(frames) == pytest.approx(np.arange(100) / 10)
    assert {frame.luma.shape[::-1] for frame in frames} == {SIZE_PX}
    assert [number_of(frame) for frame in frames if frame.after_jump] == [80]
    assert "The video's timestamps jump at 8.0 s: footage may be missing there." in problems
    assert number_of(frames_at(path, [9.3])[0]) == 93


@pytest.mark.parametrize(("suffix", "options"), [("mp4", {"movflags": "faststart"}), ("mkv", None), ("avi", None)])
def test_a_file_cut_short_is_read_as_far_as_it_goes_and_says_so(tmp_path, suffix, options):
    path = write_video(tmp_path / f"clip.{suffix}", 100, muxer_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames, problems = read(path)
    assert 35 < len(frames) < 60
    assert problems[-1].startswith("The file is cut short: it should last 10.")
    assert ended_early(problems)
    assert frames_at(path, [9])[0].time_s == frames[-1].time_s


def test_damage_in_the_middle_is_reported_and_reading_goes_on(tmp_path):
    path = write_video(tmp_path / "clip.mp4", 100)
    data = bytearray(path.read_bytes())
    data[len(data) * 45 // 100 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 45 // 100)
    path.write_bytes(data)
    frames, problems = read(path)
    assert (number_of(frames[-1]), frames[-1].time_s) == (99, pytest.approx(9.9))
    assert problems[0].startswith("The video is damaged")


def quick(stream):
    stream.options |= {"preset": "ultrafast"}


@pytest.mark.parametrize("suffix", ["ts", "vob", "mkv", "flv", "h264"])
def test_reading_goes_on_after_a_large_hole(tmp_path, suffix):
    path = write_video(tmp_path / f"clip.{suffix}", 100, size_px=(320, 192), prepare=quick)
    data = path.read_bytes()
    start, end = len(data) * 3 // 10, len(data) * 7 // 10
    assert end - start > 2 * 65_536
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])
    frames, problems = read(path)
    assert (number_of(frames[-1]), bool(problems), ended_early(problems)) == (99, True, False)
    assert frames[-1].time_s == pytest.approx(9.9) or "later times may be too early" in problems[0]


def test_a_start_that_cannot_be_decoded_is_reported(tmp_path):
    path = remake(write_video(tmp_path / "a.mp4", 80), tmp_path / "clip.ts", "-c:v libx264 -g 50 -sc_threshold 0")
    path.write_bytes(path.read_bytes()[path.stat().st_size // 188 // 8 * 188 :])
    frames, problems = read(path)
    assert (len(frames), number_of(frames[0]), frames[0].time_s) == (30, 50, 0)
    assert re.match(r"The video's first [34]\.\d s could not be decoded", problems[0])


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "long.mp4", 400)


@given(st.lists(st.integers(0, 399), max_size=5), st.floats(-0.04, 0.04))
def test_seeking_finds_the_nearest_picture_in_the_order_asked(long_clip, numbers, miss_s):
    assert list(map(number_of, frames_at(long_clip, [number / 10 + miss_s for number in numbers]))) == numbers


def test_leaving_early_ends_the_decoding_process(long_clip):
    with Video(long_clip) as video:
        frames = video.frames()
        assert (number_of(next(frames)), video.duration_s) == (0, 40)
        during = len(psutil.Process().children())
    assert len(psutil.Process().children()) == during - 1


@pytest.mark.parametrize(("number", "words"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "hung")])
def test_a_decoder_that_crashes_or_hangs_fails_only_that_pass(long_clip, monkeypatch, number, words):
    with Video(long_clip) as video, monkeypatch.context() as impatient:
        frames = video.frames_between(0, 40, 10)
        next(frames)
        signal_decoder_of(long_clip, number)
        impatient.setattr(isolation, "STALL_LIMIT_S", 1 if words == "hung" else 60)
        with pytest.raises(InputError, match=f"^long.mp4: the decoder {words}"):
            list(frames)
    assert len(read(long_clip)[0]) == 400
