import os
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from botocore.config import Config
from storages.backends.s3 import S3Storage

from cameras.models import Clip
from events import scratch, storage
from tests.support.processes import wait_for


@pytest.fixture(autouse=True)
def uploads(settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "uploads"
    settings.FILE_UPLOAD_TEMP_DIR.mkdir()
    return settings.FILE_UPLOAD_TEMP_DIR


def age(*paths):
    for path in paths:
        os.utime(path, (time.time() - 2 * 24 * 3600,) * 2)


def left(uploads):
    return {path.name for path in uploads.glob("[!.]*")}


def test_what_a_killed_process_left_is_removed_and_what_is_in_use_is_not(uploads):
    with scratch.folder() as busy:
        (uploads / "copy-killed").mkdir()
        for name in ("copy-killed/video.mp4", "killed.upload.mp4", "arriving.upload.mp4"):
            (uploads / name).write_bytes(b"video")
        age(busy, uploads / "copy-killed", uploads / "killed.upload.mp4")
        with scratch.folder() as new:
            assert left(uploads) == {busy.name, new.name, "arriving.upload.mp4"}
    assert left(uploads) == {"arriving.upload.mp4"}


def test_a_shared_folder_goes_by_itself_once_nobody_has_used_it_for_a_while(uploads, monkeypatch):
    monkeypatch.setattr(scratch, "KEPT_S", 0)
    with scratch.shared_folder("clip") as path:
        assert path.exists()
    wait_for(lambda: not path.exists())


@pytest.fixture
def bucket(settings, tmp_path):
    """A server of the files in tmp_path/media, which is all of S3 that a download needs."""
    settings.S3_BUCKET = "media"
    (tmp_path / "media").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, config = f"http://127.0.0.1:{server.server_port}", Config(proxies={}, s3={"addressing_style": "path"})
        login = {"access_key": "test-key", "secret_key": "test-secret", "region_name": "us-east-1"}
        yield S3Storage(bucket_name="media", endpoint_url=url, client_config=config, **login)
        server.shutdown()


def test_a_video_is_fetched_from_a_bucket_once_for_the_jobs_that_follow_each_other(bucket, tmp_path):
    file, stored = Clip(file="a.mp4").file, tmp_path / "media" / "a.mp4"
    file.storage = bucket
    with pytest.raises(storage.StorageError, match="could not be fetched"), storage.local_path(file):
        pass
    stored.write_bytes(b"video")
    for _ in range(2):
        with storage.local_path(file) as path:
            assert path.read_bytes() == b"video"
        stored.unlink(missing_ok=True)
