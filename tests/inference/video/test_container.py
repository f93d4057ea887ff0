"""What is refused, and in which words."""

import json
import os
import socket
import subprocess
import sys
import wave
from contextlib import suppress
from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.errors import InputError
from inference.video import Video, container
from tests.support.videos import numbered, write_video


def refusal(path):
    with pytest.raises(InputError, match=r"^upload\.mp4: ") as caught:
        Video(path, "upload.mp4")
    assert str(path.parent) not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"Minutes of the meeting\n" * 200, "not a video"),
        (b"<html>Please sign in</html>", "not a video"),
        (bytes(5000), "not a video"),
        (cv2.imencode(".png", numbered(1))[1].tobytes(), "still image"),
        (cv2.imencode(".jpg", numbered(1))[1].tobytes(), "still image"),
    ],
    ids=["empty", "text", "page", "zeros", "png", "jpeg"],
)
def test_a_file_that_is_not_video_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "clip.mp4").write_bytes(content)
    assert cause in refusal(tmp_path / "clip.mp4")


def test_a_missing_file_a_folder_and_a_pipe_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "missing.mp4")
    assert "not a file" in refusal(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert "not a file" in refusal(tmp_path / "pipe")


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "clip.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    assert "sound only" in refusal(tmp_path / "clip.mp4")


def test_a_video_of_one_picture_is_a_still(tmp_path):
    assert "still image" in refusal(write_video(tmp_path / "clip.mp4", 1))


@pytest.mark.parametrize(("suffix", "kept_bytes"), [("mp4", 20_000), ("mp4", 20), ("mkv", 60), ("avi", 60)])
def test_a_file_cut_before_its_index_or_in_its_header_says_so(tmp_path, suffix, kept_bytes):
    path = write_video(tmp_path / f"clip.{suffix}")
    path.write_bytes(path.read_bytes()[:kept_bytes])
    assert "cut short" in refusal(path)


def test_a_picture_outside_the_limits_is_refused(tmp_path):
    assert "20x96, under 32 pixels" in refusal(write_video(tmp_path / "a.mp4", 3, size_px=(20, 96)))
    huge = tmp_path / "huge.y4m"
    huge.write_bytes(b"YUV4MPEG2 W9000 H9000 F10:1 Ip A1:1 C420\nFRAME\n" + bytes(100))
    assert "9000x9000, over the limit" in refusal(huge)
    container.check_size(8192, 4352, "largest.mp4")


def test_a_recording_of_over_three_days_is_refused_and_one_of_twelve_hours_is_not(tmp_path):
    assert "73.0 hours, over the limit of 72" in refusal(write_video(tmp_path / "a.mkv", times_s=[0, 1, 73 * 3600]))
    assert Video(write_video(tmp_path / "b.mkv", times_s=[0, 1, 12 * 3600])).duration_s > 12 * 3600 - 1


def test_one_that_states_no_length_is_read_for_three_days(tmp_path):
    path = write_video(tmp_path / "a.mkv", times_s=[0, 1, 73 * 3600], muxer_options={"live": "1"})
    with Video(path) as video:
        assert len(list(video.frames())) == 2
    assert video.problems[-1] == "The file is too long: nothing after 72 hours was read. Split it."


def test_pictures_that_claim_gigabytes_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    """Each decoder's own header lies, so that the container's does not give it away."""
    side = (16000).to_bytes(2)
    avi = write_video(tmp_path / "a.avi", 3, codec="mjpeg", pixels="yuvj444p").read_bytes()
    claim = b"\x08\x00\x60\x00\xa0\x03"
    (tmp_path / "a.avi").write_bytes(avi.replace(claim, b"\x08" + 2 * side + b"\x03"))
    gif = write_video(tmp_path / "b.gif", 3, codec="gif", pixels="rgb8").read_bytes()
    (tmp_path / "b.gif").write_bytes(gif[:6] + 2 * side[::-1] + gif[10:])
    (tmp_path / "c.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F10:1 Ip A1:1 C444p16\nFRAME\n" + bytes(100))
    write_video(
        tmp_path / "d.mkv",
        3,
        prepare=lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(90)),
        size_px=(1280, 720),
        draw=lambda number, size_px: np.zeros((720, 1280, 3), np.uint8),
    )
    code = """if True:
        import json, resource, sys
        from inference.errors import InputError
        from inference.video import Video
        resource.setrlimit(resource.RLIMIT_DATA, (500 * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        for path in sys.argv[1:]:
            try:
                Video(path)
            except InputError as error:
                print(json.dumps(str(error)))
    """
    paths = sorted(tmp_path.iterdir())
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, check=True, env=environment)
    refusals = [json.loads(line) for line in done.stdout.splitlines()]
    assert ["over the limit of 8192x4352" in words for words in refusals] == [True] * len(paths), refusals


@pytest.mark.parametrize("suffix", ["mp4", "m3u8", "ffconcat"])
@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{other}\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nhttp://127.0.0.1:{port}/other.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "local playlist", "remote playlist"],
)
def test_a_playlist_reads_no_other_file_and_no_address(tmp_path, script, suffix):
    other, path = write_video(tmp_path / "other.ts", 5), tmp_path / f"list.{suffix}"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        path.write_text(script.format(other=other, port=listener.getsockname()[1]))
        assert "not a video in a supported format" in refusal(path)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.fixture(scope="module", params=["mp4", "mkv", "avi", "ts"])
def sound_clip(request, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / f"clip.{request.param}", 20)


@given(st.integers(-1500, 1500), st.binary(min_size=1, max_size=40), st.booleans())
def test_any_damage_gives_increasing_times_or_a_refusal(sound_clip, offset, junk, cut):
    data, path = sound_clip.read_bytes(), sound_clip.with_stem("damaged")
    path.write_bytes(data[:offset] + junk + (b"" if cut else data[offset:][len(junk) :]))
    with suppress(InputError), Video(path) as video:
        times_s = [frame.time_s for frame in video.frames()]
        assert times_s == sorted(set(times_s))
        assert times_s[0] == 0
