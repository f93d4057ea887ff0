"""VIBES as its wheel installs it, in a new environment outside the checkout that borrows this one's dependencies."""

import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tomllib
import venv
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from packaging.requirements import Requirement

from inference.synthetic import Road, Stop
from tests.support.mock_vlm import mock_vlm
from tests.support.processes import PATIENCE_S, program, wait_for
from vibes_site.installation import PACKAGES

PROJECT = Path(__file__).parents[2]
SOURCES = ("vibes_site", *PACKAGES)


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def files_in(root):
    found = (path for name in SOURCES for path in (root / name).rglob("*"))
    return {path.relative_to(root) for path in found if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    """The working tree goes into a repository, whose URL gives the wheel."""
    folder = tmp_path_factory.mktemp("installed")
    for name in SOURCES:
        shutil.copytree(PROJECT / name, folder / "source" / name)
    for name in ("pyproject.toml", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, folder / "source")
    git = [program("git"), "-C", folder / "source", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "--message", "Test"]):
        run(*git, *arguments, env={"PATH": os.environ["PATH"]})
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-index", "--no-cache-dir"]
    run(*pip, "wheel", *offline, "--no-build-isolation", f"git+file://{folder}/source", cwd=folder)
    venv.create(folder / "env", symlinks=True)
    run(*pip, "--python", folder / "env", "install", *offline, *folder.glob("*.whl"), cwd=folder)
    (installed,) = folder.glob("env/lib/*/site-packages")
    # A plain path, so the link to the checkout that lies in that folder is not followed.
    (installed / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return installed


class Newcomer:
    """Runs the installed command with a home of their own, and with no right to pass over a file's permissions."""

    def __init__(self, site_packages, home):
        self.home, self.data = home, home / ".local" / "share" / "vibes"
        self._vibes = site_packages.parents[2] / "bin" / "vibes"
        self._plain = [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []

    @contextmanager
    def starts(self, *arguments, under=(), **settings):
        # Nothing else is passed on: some libraries keep quiet when they see that they run in a test.
        environment = {"HOME": self.home, "PATH": os.environ["PATH"], "CUDA_VISIBLE_DEVICES": "", **settings}
        with (self.home / "output").open("w") as output:
            command = [*under, *self._plain, self._vibes, *arguments]
            process = psutil.Popen(command, cwd=self.home, env=environment, stdout=output, stderr=output)
        try:
            yield process
        finally:
            if process.poll() is None:
                (process.children()[0] if under else process).terminate()
                process.wait(PATIENCE_S)
            print(self.output)

    def runs(self, *arguments, **options):
        with self.starts(*arguments, **options) as process:
            return process.wait(PATIENCE_S)

    def is_refused(self, *arguments, **settings):
        assert self.runs(*arguments, **settings) == 1
        assert "Traceback" not in self.output
        return self.output

    @property
    def output(self):
        return (self.home / "output").read_text()


@pytest.fixture
def newcomer(site_packages, tmp_path):
    return Newcomer(site_packages, tmp_path)


def test_the_wheel_holds_every_template_static_file_and_migration(site_packages):
    assert files_in(site_packages) == files_in(PROJECT)


def test_each_dependency_admits_its_pin_and_not_the_next_major_release():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (PROJECT / "requirements.txt").read_text(), re.MULTILINE))
    pins["opencv-python"] = pins["opencv-python-headless"]
    for needed in map(Requirement, tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[needed.name] in needed.specifier, needed
        assert str(int(pins[needed.name].split(".")[0]) + 1) not in needed.specifier, needed


def test_analyze_and_serve_work_and_contact_only_the_addresses_that_they_were_given(newcomer, yolo_weights):
    """strace sees what C libraries and child processes do too, name look-ups included."""
    trace = newcomer.home / "trace"
    traced = [program("strace"), "-fqqA", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg", "-o", trace]

    def contacted():
        addresses = re.findall(r'sin6?_port=htons\((\d+)\),[^"]*"([^"]+)"', trace.read_text())
        return {(host, int(port)) for port, host in addresses}

    # In the default detector's place, and not yet exported, so that torch and Ultralytics are watched as well.
    (newcomer.data / "models").mkdir(parents=True)
    shutil.copy(yolo_weights, newcomer.data / "models" / "yolo26s.pt")
    video = newcomer.home / "stop.mp4"
    Road(duration_s=28, size_px=(640, 360), incidents=[Stop(at_s=18, distance_m=45)]).write_video(video)
    assert newcomer.runs("analyze", video, "--out", "report", under=traced) == 0
    assert "stopped_vehicle" in newcomer.output
    assert "data:image/jpeg" in (newcomer.home / "report" / "report.html").read_text()
    assert contacted() == set()

    assert newcomer.runs("key", "test", "--role", "administrator", under=traced) == 0
    key = {"Authorization": f"Bearer {newcomer.output.strip()}"}
    with (
        mock_vlm() as vlm,
        socket.socket() as camera,
        newcomer.starts("serve", "--port", "0", under=traced, VIBES_VLM_URL=vlm.url) as server,
    ):
        wait_for(lambda: server.poll() is not None or "/first-start/" in newcomer.output)
        link = re.search(r"(http\S+)/first-start/\S+", newcomer.output)
        with httpx.Client(base_url=link[1], headers=key, trust_env=False, timeout=PATIENCE_S) as client:
            files = re.findall(r'"(/static/[^"]+)"', client.get(link[0]).raise_for_status().text)
            assert {client.get(file).status_code for file in files} == {200}
            camera.bind(("127.0.0.1", 0))  # It never listens.
            stream = f"rtsp://127.0.0.1:{camera.getsockname()[1]}/"
            client.post("/api/v1/cameras/", json={"name": "A1", "url": stream}).raise_for_status()
            client.post("/api/v1/clips/", files={"file": (video.name, video.read_bytes())}).raise_for_status()
            wait_for(lambda: any(e["verdict"] == "confirmed" for e in client.get("/api/v1/events/").json()["results"]))
        given = {camera.getsockname(), vlm.server_address}
        wait_for(lambda: contacted() >= given)
    assert contacted() == given
    assert (newcomer.data / "vibes.sqlite3").stat().st_mode & 0o007 == 0


@pytest.mark.parametrize("command", [["analyze", "clip.mp4"], ["serve", "--port", "0"]])
def test_an_opencv_that_lacks_libgl_gets_advice(newcomer, command):
    cause = "libGL.so.1: cannot open shared object file: No such file or directory"
    (newcomer.home / "cv2.py").write_text(f"raise ImportError({cause!r}, name='cv2')")
    assert newcomer.runs(*command, PYTHONPATH=newcomer.home) == 1
    assert f"OpenCV cannot be loaded ({cause})" in newcomer.output
    assert 'install "opencv-python-headless' in newcomer.output


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_that_hides_one_of_ours_is_named(newcomer, name):
    (other := newcomer.home / f"{name}.py").touch()
    assert f"{other}, hides VIBES's own" in newcomer.is_refused("serve", "--port", "0", PYTHONPATH=newcomer.home)


def test_a_package_installed_over_one_of_ours_is_named(newcomer, site_packages):
    ours = site_packages / "events" / "__init__.py"
    original = ours.read_bytes()
    try:
        ours.write_text("class Events: ...")
        assert f"overwritten VIBES's own {ours.parent}" in newcomer.is_refused("serve", "--port", "0")
    finally:
        ours.write_bytes(original)


@pytest.mark.parametrize("name", [".", "vibes.sqlite3", "media"])
def test_a_data_folder_that_cannot_be_written_gets_advice(newcomer, name):
    (newcomer.data / "media").mkdir(parents=True)
    (newcomer.data / "vibes.sqlite3").touch()
    (newcomer.data / name).chmod(0o500)
    assert f"may not write to {newcomer.data / name}. Give" in newcomer.is_refused("serve", "--port", "0")


def test_analyze_blames_the_data_folder_when_it_has_nowhere_to_keep_the_detector(newcomer):
    newcomer.data.mkdir(0o500, parents=True)
    (weights := newcomer.home / "own.pt").touch()
    Road(duration_s=1, size_px=(160, 96)).write_video(video := newcomer.home / "road.mp4")
    assert "set VIBES_DATA_DIR" in newcomer.is_refused("analyze", video, VIBES_DETECTOR=weights)


@pytest.mark.parametrize("command", [[], ["analyze"], ["evaluate"]])
def test_help_waits_for_no_large_library(newcomer, command):
    assert newcomer.runs(*command, "--help", PYTHONPROFILEIMPORTTIME="1") == 0
    imported = set(re.findall(r"\| +(\w+)", newcomer.output))
    assert imported & {"vibes_site", "numpy", "cv2", "django", "torch", "av"} == {"vibes_site"}
