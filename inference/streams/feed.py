"""A source read in a thread and reopened for ever, for a consumer that must stay current."""

import logging
import queue
import threading
import time
import traceback
from contextlib import closing, suppress
from dataclasses import replace
from math import inf

import av
import httpx

from inference.errors import InputError
from inference.streams.decoder import Decoder, LiveFrame
from inference.streams.source import Source
from inference.video import Frame

logger = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 8.0
STEADY_S = 10.0  # A connection that lasted this long starts the waits afresh.
LATE_S = 0.5
_WAITING_FRAMES = 16


class Feed:
    """`problem` says why the last connection failed, until a picture comes again."""

    def __init__(self, source: Source, rate_hz: float) -> None:
        self.source, self.decoder = source, Decoder(rate_hz)
        self.problem: str | None = None
        self.skipped = 0
        self._frames: queue.Queue[LiveFrame] = queue.Queue(_WAITING_FRAMES)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._read, name="stream reader", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Returns at once. The connection ends with its next packet or timeout."""
        self._stopping.set()

    def take(self, wait_s: float) -> Frame | None:
        """The oldest frame that is not late, so that a slow consumer gets an even, lower rate."""
        try:
            live = self._frames.get(timeout=wait_s)
        except queue.Empty:
            return None
        jumped = live.frame.after_jump
        while time.monotonic() - live.due_s > LATE_S and not self._frames.empty():
            live = self._frames.get()
            jumped |= live.frame.after_jump
            self.skipped += 1
        return replace(live.frame, after_jump=jumped)

    def _read(self) -> None:
        wait_s = FIRST_WAIT_S
        while not self._stopping.is_set():
            first_frame_s = inf
            try:
                with closing(self.source.parts(self._stopping)) as parts:
                    for live in (live for part in parts for live in self.decoder.frames(part)):
                        self.problem, first_frame_s = None, min(first_frame_s, time.monotonic())
                        if not self._offer(live):
                            return
                self.problem = "The camera ended the stream."
            except Exception as error:
                self.problem = describe(error)
            if time.monotonic() - first_frame_s > STEADY_S:
                wait_s = FIRST_WAIT_S
            self._stopping.wait(wait_s)
            wait_s = min(2 * wait_s, LONGEST_WAIT_S)

    def _offer(self, live: LiveFrame) -> bool:
        while not self._stopping.is_set():
            with suppress(queue.Full):
                self._frames.put(live, timeout=0.2)
                return True
        return False


def describe(error: Exception) -> str:
    """Never with a library's own message, which may hold the address and its password."""
    match error:
        case InputError():
            return str(error)
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return "The camera refused the user name or password."
        case av.HTTPNotFoundError():
            return "The camera has no stream at that path."
        case av.ExitError() | httpx.TimeoutException() | TimeoutError():
            return "The camera sent nothing in time."
        case av.InvalidDataError() | av.ArgumentError():
            return "The address does not give video in a supported format."
        case httpx.ConnectError() if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "The camera's TLS certificate is not trusted."
        case httpx.ConnectError():
            return "The camera could not be reached."
        case httpx.HTTPError() | httpx.InvalidURL():
            return f"The exchange with the camera failed ({type(error).__name__})."
        case av.FFmpegError() | OSError():
            return f"The stream could not be read ({error.strerror})."
    logger.error(
        "Reading a stream raised %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return f"VIBES met an unexpected {type(error).__name__}. The worker's log has the details."
