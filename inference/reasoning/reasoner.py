"""Asking the VLM within a deadline, with retries and a cap on requests in flight."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import wait

import anyio
from anyio.from_thread import start_blocking_portal

from inference.reasoning.answer import Answer
from inference.reasoning.explanation import Explanation
from inference.reasoning.prompt import Part, about_event, about_frames
from inference.reasoning.server import Server, ServerError
from inference.reasoning.settings import VlmSettings
from inference.records import Event

FIRST_BACKOFF_S = 0.25
CANCEL_POLL_S = 0.2


class Reasoner:
    """Threads may share one, and then share its cap. No failure of the server raises: it leaves `unverified`."""

    def __init__(self, settings: VlmSettings) -> None:
        self.settings = settings
        self._server = Server(settings)
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._cancelled = threading.Event()

    def explain(self, event: Event, storyboard_jpeg: bytes, comparison_jpeg: bytes) -> Explanation:
        return self._ask(about_event(self.settings, event, storyboard_jpeg, comparison_jpeg), event.description)

    def review_frames(self, frames: Sequence[tuple[float, bytes]]) -> Explanation:
        """Judges whole frames, each a time and a JPEG, with no hint: the paper's "w/o Bayes"."""
        return self._ask(about_frames(self.settings, frames), "")

    def cancel(self) -> None:
        """Gives up the requests in flight and all later ones, so that a program can end at once."""
        self._cancelled.set()

    def _ask(self, parts: Sequence[Part], measured: str) -> Explanation:
        try:
            return self._answer_in_time(parts).explanation(measured)
        except ServerError as error:
            problem = f"The VLM at {self.settings.host} {error}"
            return Explanation.unverified(measured, problem, retryable=error.retryable)

    def _answer_in_time(self, parts: Sequence[Part]) -> Answer:
        deadline = time.monotonic() + self.settings.timeout_s
        if self._slots.acquire(timeout=self.settings.timeout_s):
            try:
                # Unlike a blocking read, a task can be cancelled at any point.
                with start_blocking_portal() as portal:
                    task = portal.start_task_soon(self._answer_with_retries, parts)
                    while not self._cancelled.is_set() and (left_s := deadline - time.monotonic()) > 0:
                        if wait([task], timeout=min(left_s, CANCEL_POLL_S)).done:
                            return task.result()
                    task.cancel()
            finally:
                self._slots.release()
        raise ServerError(f"gave no answer within {self.settings.timeout_s:g} s.", retryable=True)

    async def _answer_with_retries(self, parts: Sequence[Part]) -> Answer:
        for attempt in range(self.settings.attempts - 1):
            try:
                return await self._server.answer(parts)
            except ServerError as error:
                if not error.retryable:
                    raise
            await anyio.sleep(FIRST_BACKOFF_S * 2**attempt)
        return await self._server.answer(parts)
