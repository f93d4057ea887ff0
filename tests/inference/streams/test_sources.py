"""Each kind of source, from real servers on loopback. Every picture shows its own number."""

import re
import subprocess
import time
from contextlib import closing
from ipaddress import ip_network
from itertools import count, pairwise

import cv2
import httpx
import pytest

from cameras import addresses
from inference.streams import http
from inference.streams.feed import Feed
from inference.streams.http import HttpSource
from inference.streams.rtsp import RtspSource
from inference.video import Video
from tests.support.processes import program, wait_for
from tests.support.streams import PASSWORD, USERNAME, mediamtx, publisher, web_server
from tests.support.videos import number_of, numbered, write_video


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """So that a busy machine skips no frame."""
    monkeypatch.setattr("inference.streams.feed.LATE_S", 600)
    monkeypatch.setattr("inference.streams.decoder.SHED_BEYOND_S", 600)
    monkeypatch.setattr("inference.streams.decoder.RESUME_WITHIN_S", 600)
    monkeypatch.setattr(http, "CLIP_POLL_S", 0.05)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with mediamtx(tmp_path_factory.mktemp("mediamtx")) as server:
        yield server


def rtsp(url, password=PASSWORD, verify_tls=True):
    return closing(Feed(RtspSource(url, USERNAME, password, verify_tls, addresses.allowed_addresses), 10))


def web(url, username="", password=""):
    return closing(Feed(HttpSource(url, username, password, addresses.guarded_client), 10))


def take(feed, number):
    return [wait_for(lambda: feed.take(1)) for _ in range(number)]


def replayed(feed, frames, folder):
    """The numbers that the ring's footage shows at the times of those frames."""
    footage = feed.decoder.ring.since(frames[0].time_s)
    (folder / "footage.mkv").write_bytes(footage.matroska())
    return list(map(number_of, Video(folder / "footage.mkv").frames_at(f.time_s - footage.start_s for f in frames)))


@pytest.mark.parametrize(("codec", "tls"), [("libx264", False), ("libx265", False), ("libx264", True)])
def test_rtsp_gives_frames_in_order_and_footage_on_the_same_clock(server, tmp_path, codec, tls):
    path = write_video(tmp_path / "road.mp4", 200, codec=codec)
    url = f"{server.tls_url if tls else server.url}/{tmp_path.name}"
    with publisher(path, f"{server.url}/{tmp_path.name}"), rtsp(url, verify_tls=False) as feed:
        frames = take(feed, 16)[6:]
        numbers = list(map(number_of, frames))
        assert numbers == list(range(numbers[0], numbers[0] + 10))
        assert [b.time_s - a.time_s for a, b in pairwise(frames)] == pytest.approx([0.1] * 9, abs=0.002)
        assert replayed(feed, frames, tmp_path) == numbers


def test_a_cut_stream_is_reopened_and_no_speed_spans_the_gap(server, tmp_path):
    camera = publisher(write_video(tmp_path / "road.mp4", 600), f"{server.url}/cut")
    with camera, rtsp(camera.url) as feed:
        take(feed, 3)
        camera.stop()
        wait_for(lambda: feed.problem and not feed.take(0.1))
        while feed.take(0):
            pass
        before_s = feed.decoder.ring.since(0).packets[-1].time_s
        camera.start()
        (first,) = take(feed, 1)
        assert (first.after_jump, feed.problem) == (True, None)
        assert first.time_s > before_s + 0.4


def test_a_wrong_password_and_an_untrusted_certificate_are_named_without_the_address(server, tmp_path):
    with publisher(write_video(tmp_path / "road.mp4", 600), f"{server.url}/locked"):
        with rtsp(f"{server.url}/locked") as feed:
            take(feed, 1)
        with rtsp(f"{server.url}/locked", "wrong-secret") as feed:
            assert wait_for(lambda: feed.problem) == "The camera refused the user name or password."
        with rtsp(f"{server.tls_url}/locked") as feed:
            assert "certificate" in wait_for(lambda: feed.problem)
            assert feed.take(0) is None


@pytest.mark.parametrize(("kind", "key"), [("mpegts", None), ("fmp4", None), ("mpegts", "iv"), ("mpegts", "no iv")])
def test_hls_follows_its_best_variant_from_the_newest_segment_without_a_seam(tmp_path, kind, key):
    options = ["-c", "copy", "-hls_time", "1", "-hls_list_size", "0", "-hls_segment_type", kind, tmp_path / "all.m3u8"]
    if key:
        (tmp_path / "key").write_bytes(bytes(range(16)))
        (tmp_path / "key.txt").write_text(f"key\n{tmp_path / 'key'}\n{'ab' * 16 if key == 'iv' else ''}")
        # With this flag and no vector given, FFmpeg uses each segment's number, which is also the standard's default.
        options = ["-hls_key_info_file", tmp_path / "key.txt", "-hls_flags", "periodic_rekey", *options]
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", write_video(tmp_path / "road.mp4", 60), *options], check=True
    )
    playlist = (tmp_path / "all.m3u8").read_text().replace("#EXT-X-ENDLIST", "")
    head, *segments = (re.sub(r",IV=\w+", "", playlist) if key == "no iv" else playlist).split("#EXTINF")
    pages = {f"/hd/{path.name}": path.read_bytes() for path in tmp_path.iterdir()}
    lengths = count(2)
    pages["/hd/live.m3u8"] = lambda ask: ask.answer(200, "#EXTINF".join([head, *segments[: next(lengths)]]).encode())
    pages["/road"] = (
        b"\xef\xbb\xbf#EXTM3U\r\n#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=80x48\r\nsd.m3u8\r\n"
        b"#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=160x96\r\nhd/live.m3u8\r\n"
    )
    with web_server(pages) as site, web(f"{site.url}/road") as feed:
        frames = take(feed, 25)
        numbers = list(map(number_of, frames))
        assert numbers == replayed(feed, frames, tmp_path) == list(range(numbers[0], numbers[0] + 25))
    assert numbers[0] >= 10
    assert not any(frame.after_jump for frame in frames[1:])


def test_mjpeg_is_timed_by_arrival_and_answers_a_digest_challenge(tmp_path):
    def stream(ask):
        if not ask.headers.get("Authorization", "").startswith('Digest username="viewer"'):
            ask.answer(401, WWW_Authenticate='Digest realm="camera", nonce="1", qop="auth"')
            return
        ask.answer(200, Content_Type="multipart/x-mixed-replace; boundary=next")
        for number in count():
            jpeg = cv2.imencode(".jpg", numbered(number))[1].tobytes()
            ask.wfile.write(
                b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
            )
            time.sleep(0.2)

    with web_server({"/video": stream}) as site, web(f"{site.url}/video", USERNAME, PASSWORD) as feed:
        frames = take(feed, 10)[4:]
        assert replayed(feed, frames, tmp_path) == list(map(number_of, frames))
    assert frames[-1].time_s - frames[0].time_s > 0.6  # FFmpeg would give 0.2, at its 25 a second.
    assert [ask.headers.get("Authorization", "none")[:6] for ask in site.requests] == ["none", "none", "Digest"]


def test_a_refreshed_clip_is_played_once_and_a_stale_one_is_a_fault(tmp_path, monkeypatch):
    first, second = (
        write_video(tmp_path / "clip.mp4", 20, draw=lambda n, size, base=base: numbered(base + n)).read_bytes()
        for base in (0, 100)
    )
    monkeypatch.setattr(http, "LEAST_CLIP_PATIENCE_S", 0.2)
    with web_server({"/latest.mp4": first}) as site, web(f"{site.url}/latest.mp4") as feed:
        frames = take(feed, 20)
        wait_for(lambda: len(site.requests) > 3)
        site.pages["/latest.mp4"] = second
        frames += take(feed, 20)
        assert wait_for(lambda: feed.problem) == "The clip at the address is no longer being replaced."
        assert feed.take(0) is None
        assert replayed(feed, frames, tmp_path) == [*range(20), *range(100, 120)]
    assert list(map(number_of, frames)) == [*range(20), *range(100, 120)]
    assert [index for index, frame in enumerate(frames) if frame.after_jump] == [0, 20]


def test_a_consumer_that_falls_behind_gets_the_newest_frame_and_still_learns_of_a_jump(tmp_path, monkeypatch):
    monkeypatch.setattr("inference.streams.feed.LATE_S", -600)
    with (
        web_server({"/a.mp4": write_video(tmp_path / "a.mp4", 12).read_bytes()}) as site,
        web(f"{site.url}/a.mp4") as feed,
    ):
        wait_for(lambda: len(site.requests) > 1)
        frame = feed.take(0)
    assert (number_of(frame), frame.after_jump, feed.skipped) == (11, True, 11)


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        (None, "HTTP status 404"),
        (b"<!doctype html><title>Sign in</title>", "a web page, not video"),
        (b"\xff\xd8\xff\xe0", "a still picture"),
        (b"ffconcat version 1.0\nfile road.mp4\n", "not give video in a supported format"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:soon\n", "malformed"),
        (b'#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="key"\n#EXTINF:1,\na.ts\n', "Only AES-128"),
        (b'#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="road?token=hunter2"\n#EXTINF:1,\nroad?token=hunter2\n', "decrypted"),
        (b"#EXTM3U\n#EXTINF:1,\nfile:///no/such/segment.ts\n", "must start with one of: http"),
    ],
)
def test_what_is_not_a_stream_is_named(page, problem):
    with web_server({"/road?token=hunter2": page}) as site, web(f"{site.url}/road?token=hunter2") as feed:
        assert problem in wait_for(lambda: feed.problem)
        assert "hunter2" not in feed.problem


@pytest.mark.parametrize("way", ["redirect", "segment", "variant", "key", "rtsp"])
def test_a_forbidden_address_is_not_reached_by_any_way(monkeypatch, way):
    monkeypatch.setattr(addresses, "FORBIDDEN", [ip_network("127.0.0.2/32")])
    with web_server({}, "127.0.0.2") as forbidden:
        pages = {
            "/redirect": lambda ask: ask.answer(302, Location=forbidden.url),
            "/segment": f"#EXTM3U\n#EXTINF:1,\n{forbidden.url}/a.ts\n".encode(),
            "/key": f'#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="{forbidden.url}/key"\n#EXTINF:1,\na.ts\n'.encode(),
            "/variant": f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{forbidden.url}/a.m3u8\n".encode(),
        }
        with (
            web_server(pages) as site,
            rtsp(forbidden.url.replace("http", "rtsp")) if way == "rtsp" else web(f"{site.url}/{way}") as feed,
        ):
            assert "not allowed" in wait_for(lambda: feed.problem)
    assert forbidden.requests == []


def test_the_password_goes_only_to_the_cameras_own_server():
    with web_server({"/a.ts": lambda ask: ask.answer(401, WWW_Authenticate="Basic")}) as other:

        def playlist(ask):
            known = ask.headers.get("Authorization") == httpx.BasicAuth(USERNAME, PASSWORD)._auth_header
            ask.answer(200 if known else 401, f"#EXTM3U\n#EXTINF:1,\n{other.url}/a.ts\n".encode())

        with web_server({"/road": playlist}) as site, web(f"{site.url}/road", USERNAME, PASSWORD) as feed:
            assert "401" in wait_for(lambda: feed.problem)
    assert {ask.headers.get("Authorization") for ask in other.requests} == {None}
