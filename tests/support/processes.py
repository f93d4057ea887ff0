"""Real processes for the tests: `vibes serve`, `vibes worker`, PostgreSQL and Redis, all on loopback."""

import os
import random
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
from platformdirs import user_cache_path

PATIENCE_S = 300  # Only ends a test that would hang: nothing is timed.
TOOLS = user_cache_path("vibes") / "test-tools" / "bin"  # Where .ci/run puts what Debian lacks.
PASSWORD = "far-field-15px"
# Each is given once. They lie below those that the system hands out, so none is taken while its server is stopped.
_PORTS = iter(random.SystemRandom().sample(range(15_000, 32_000), 5000))


def wait_for(condition):
    """Returns the condition's first true value."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "Gave up waiting."
        time.sleep(0.1)
    return value


def program(name, *other_folders):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, other_folders), str(TOOLS)]))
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
    with postgresql_server() as server:
        yield server.url


@contextmanager
def postgresql_server():
    debian_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres, isready = (program(name, *debian_folders) for name in ("initdb", "postgres", "pg_isready"))
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="vibes-postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        as_user = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        options = ["--username=vibes", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *options, folder], check=True, **as_user)
        command = [postgres, "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        probe = [isready, "-h", "127.0.0.1", "-p", port, "-U", "vibes", "-d", "postgres"]
        with Server(f"postgres://vibes@127.0.0.1:{port}/postgres", command, succeeds(probe), **as_user) as server:
            yield server


@contextmanager
def redis():
    with redis_server() as server:
        yield server.url


@contextmanager
def redis_server():
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    probe = succeeds([program("redis-cli"), "-p", port, "ping"])
    with Server(f"redis://127.0.0.1:{port}/0", command, probe, stdout=subprocess.DEVNULL) as server:
        yield server


class Server:
    """A process that can be stopped and started again at the same `url`."""

    def __init__(self, url, command, is_ready, stop_signal=signal.SIGINT, **options):
        self.url, self._command, self._is_ready, self._options = url, command, is_ready, options
        self._stop_signal = stop_signal

    def start(self):
        self.process = subprocess.Popen(self._command, **self._options)
        wait_for(lambda: self.process.poll() is not None or self._is_ready())
        assert self.process.poll() is None, f"{self._command[0]} did not start."
        return self

    def stop(self, *exception):
        _stop(self.process, self._stop_signal)

    __enter__, __exit__ = start, stop


def succeeds(command):
    return lambda: not subprocess.run(command, capture_output=True).returncode


def listening(port):
    def probe():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", int(port))) == 0

    return probe


def _stop(process, stop_signal):
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(stop_signal)
            process.wait(PATIENCE_S)


def free_port():
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return str(port)
    raise AssertionError("No port is free.")
