"""Real processes for the tests: `vibes serve`, `vibes worker`, PostgreSQL and Redis, all on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

PATIENCE_S = 300  # Only ends a test that would hang: nothing is timed.
PASSWORD = "far-field-15px"


def wait_for(condition):
    """Returns the condition's first true value."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "Gave up waiting."
        time.sleep(0.1)
    return value


def program(name, *other_folders):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, other_folders)]))
    return path or pytest.skip(f"needs {name}")


class Vibes:
    """A running `vibes` command, with its output in a file."""

    def __init__(self, arguments, folder, environment):
        self.folder = folder
        models = folder / "data" / "models"
        if not models.exists():
            models.parent.mkdir(parents=True, exist_ok=True)
            models.symlink_to(Path(os.environ["VIBES_DATA_DIR"], "models").resolve())
        descriptor, self._log = tempfile.mkstemp(".log", dir=folder)
        self.process = psutil.Popen(
            [sys.executable, "-m", "vibes_site", *arguments],
            env=os.environ | {"VIBES_DATA_DIR": str(models.parent)} | {k: str(v) for k, v in environment.items()},
            stdout=descriptor,
            stderr=subprocess.STDOUT,
        )
        os.close(descriptor)

    @property
    def output(self):
        return Path(self._log).read_text()

    def printed(self, pattern):
        def search():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return wait_for(search)[1]

    @property
    def url(self):
        return self.printed(r"VIBES is at (\S+)/ ")

    @property
    def first_start_link(self):
        return self.printed(r"(http\S+/first-start/\S+)\n")

    def children(self, role=None):
        found = []
        for child in self.process.children():
            with suppress(psutil.Error):
                if role is None or child.cmdline()[-1:] == [role]:
                    found.append(child)
        return found

    @contextmanager
    def administrator(self):
        """An HTTP client, signed in through the one-time link."""
        with httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE_S) as client:
            client.get(self.first_start_link)
            form = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}
            reply = client.post(self.first_start_link, data=form, headers={"X-CSRFToken": client.cookies["vibes_csrf"]})
            assert reply.status_code == 302
            client.headers["X-CSRFToken"] = client.cookies["vibes_csrf"]
            yield client


@contextmanager
def vibes(*arguments, folder, **environment):
    running = Vibes(arguments, folder, environment)
    try:
        yield running
    finally:
        _stop(running.process, signal.SIGTERM)
        print(running.output)


def serve(*arguments, folder, **environment):
    return vibes("serve", "--port", "0", *arguments, folder=folder, **environment)


@contextmanager
def postgresql():
    """Yields the URL of a new, empty server."""
    debian_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres, isready = (program(name, *debian_folders) for name in ("initdb", "postgres", "pg_isready"))
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    port = _free_port()
    with tempfile.TemporaryDirectory(prefix="vibes-postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        as_user = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        options = ["--username=vibes", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *options, folder], check=True, **as_user)
        command = [postgres, "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with _server(command, [isready, "-h", "127.0.0.1", "-p", port, "-U", "vibes", "-d", "postgres"], **as_user):
            yield f"postgres://vibes@127.0.0.1:{port}/postgres"


@contextmanager
def redis():
    port = _free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with _server(command, [program("redis-cli"), "-p", port, "ping"], stdout=subprocess.DEVNULL):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def _server(command, probe, **options):
    process = subprocess.Popen(command, **options)
    try:
        wait_for(lambda: process.poll() is not None or not subprocess.run(probe, capture_output=True).returncode)
        assert process.poll() is None, f"{command[0]} did not start."
        yield
    finally:
        _stop(process, signal.SIGINT)


def _stop(process, stop_signal):
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(stop_signal)
            process.wait(PATIENCE_S)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])
