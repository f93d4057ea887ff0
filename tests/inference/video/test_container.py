"""What is refused, and in which words."""

import os
import socket
import wave
from contextlib import suppress

import cv2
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
