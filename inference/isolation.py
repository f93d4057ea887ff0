"""Running a generator in another process, so that a crash or a hang in its C code ends nothing else.

Processes are started afresh, since CUDA and OpenVINO do not survive a fork, and are kept for the next call.
This module imports little, so that a command can start one before its own slow imports.
"""

import atexit
import io
import mmap
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

STALL_LIMIT_S = 30
_MOST_IDLE = 2
_PULSE_S = 0.25
_AHEAD_ITEMS, _AHEAD_BYTES = 32, 24 * 2**20
_SHARED_BYTES = _AHEAD_BYTES + 2**27  # The last item may be this much more. Only the pages that are used take memory.


class ProcessLostError(Exception):
    """The message says how: `hung`, or `crashed` and the signal."""


def isolated(function: Callable[P, Iterator[T]], *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
    """Yields and raises what `function` does, or raises `ProcessLostError`. Arrays arrive read-only."""
    process = _idle_process() or _Process(function.__module__)
    try:
        error = yield from process.run((function, args, kwargs))
    except BaseException:
        process.end()
        raise
    if len(_idle) < _MOST_IDLE:
        _idle.append(process)
    else:
        process.end()
    if error:
        raise error


def prepare(module: str) -> None:
    """Have a process import `module` meanwhile, so that the first call need not wait for it."""
    _idle.append(_idle_process() or _Process(module))


def pulse() -> None:
    """Called by an isolated function that is getting on, but may have nothing to yield for a long time."""
    if _caller:
        _caller.pulse()


class _Packer(pickle.Pickler):
    """Arrays go through shared memory, which is several times faster than the socket."""

    def __init__(self, file: io.BytesIO, memory: mmap.mmap, reserve: Callable[[int], int]) -> None:
        super().__init__(file)
        self._memory, self._reserve = memory, reserve

    def persistent_id(self, value: object) -> object:
        if not isinstance(value, np.ndarray):
            return None
        offset = self._reserve(value.nbytes)
        np.ndarray(value.shape, value.dtype, self._memory, offset)[...] = value
        return value.shape, value.dtype.str, offset


class _Unpacker(pickle.Unpickler):
    def __init__(self, message: bytes, memory: mmap.mmap) -> None:
        super().__init__(io.BytesIO(message))
        self._memory = memory

    def persistent_load(self, place: tuple[tuple[int, ...], str, int]) -> object:
        shape, kind, offset = place
        array = np.ndarray(shape, kind, self._memory, offset).copy()
        array.flags.writeable = False
        return array


class _Process:
    def __init__(self, module: str) -> None:
        self._socket, far_end = Pipe()
        self._arrivals = select.poll()
        self._arrivals.register(self._socket, select.POLLIN)
        with far_end, os.fdopen(os.memfd_create("isolated"), "r+b") as memory:
            memory.truncate(_SHARED_BYTES)
            self._memory = mmap.mmap(memory.fileno(), 0)
            shared = far_end.fileno(), memory.fileno()
            self.popen = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, module, *map(str, shared)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=shared,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the caller.
            )

    def run(self, call: object) -> Generator[Any, None, Exception | None]:
        try:
            self._socket.send(call)
            # Second by second, so that a machine that was paused does not look like a hang.
            while any(self._arrivals.poll(1000) for _ in range(STALL_LIMIT_S)):
                match _Unpacker(self._socket.recv_bytes(), self._memory).load():
                    case "item", item:
                        self._socket.send_bytes(b"taken")
                        yield item
                    case "end", Exception() | None as error:
                        return error
        except (EOFError, ConnectionError):
            status = self.popen.wait()
            raise ProcessLostError(f"crashed ({signal.strsignal(-status) if status < 0 else status})") from None
        raise ProcessLostError("hung")

    def end(self) -> None:
        self.popen.kill()
        # One that is stuck on a dead disk cannot even be killed.
        with suppress(subprocess.TimeoutExpired):
            self.popen.communicate(timeout=5)
        self._socket.close()
        self._memory.close()


class _Caller:
    """The other end of a `_Process`."""

    def __init__(self, socket: int, memory: int) -> None:
        self._socket, self._memory = Connection(socket), mmap.mmap(memory, 0)
        self._pulse_s = 0.0
        self._untaken: deque[range] = deque()  # The memory that each item holds.
        self._filling = range(0)

    def serve(self) -> None:
        while True:
            function, args, kwargs = self._socket.recv()
            try:
                self._send(function(*args, **kwargs))
            except Exception as error:
                error.add_note(traceback.format_exc())
                self._socket.send(("end", error))
            else:
                self._socket.send(("end", None))

    def pulse(self) -> None:
        if time.monotonic() >= self._pulse_s:
            self._socket.send("pulse")
            self._pulse_s = time.monotonic() + _PULSE_S

    def _send(self, items: Iterator[object]) -> None:
        """Items are made ahead of the caller, round and round the shared memory."""
        self._filling = range(0)
        try:
            for item in items:
                start = self._filling.stop if self._filling.stop < _AHEAD_BYTES else 0
                self._filling = range(start, start)
                _Packer(message := io.BytesIO(), self._memory, self._reserve).dump(("item", item))
                self._socket.send_bytes(message.getvalue())
                self._untaken.append(self._filling)
                if len(self._untaken) > _AHEAD_ITEMS:
                    self._await_taking()
        finally:
            while self._untaken:
                self._await_taking()

    def _reserve(self, size: int) -> int:
        offset = self._filling.stop
        self._filling = range(self._filling.start, offset + size)
        while any(held.start < offset + size and offset < held.stop for held in self._untaken):
            self._await_taking()
        return offset

    def _await_taking(self) -> None:
        self._socket.recv_bytes()
        self._untaken.popleft()


_idle: deque[_Process] = deque()
_caller: _Caller | None = None


def _idle_process() -> _Process | None:
    with suppress(IndexError):
        while (process := _idle.pop()).popen.poll() is not None:
            process.end()
        return process
    return None


@atexit.register
def _end_idle() -> None:
    while process := _idle_process():
        process.end()


def _serve(module: str, socket: str, memory: str) -> None:
    global _caller
    # A service manager signals every process. That must stop the caller in good order, and not look like a crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_follow_caller, daemon=True).start()
    # The caller will fail on the same import, and say what to do.
    with suppress(ImportError):
        import_module(module)
    _caller = _Caller(int(socket), int(memory))
    with suppress(EOFError, ConnectionError):
        _caller.serve()


def _follow_caller() -> None:
    """Standard input closes when the caller ends, even if it is killed while this process hangs."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    # The module that the isolated function sees, and not this second copy of it.
    import_module("inference.isolation")._serve(*sys.argv[1:])
