"""Running an iterator a bounded distance ahead of its consumer."""

import queue
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _End:
    error: BaseException | None = None


def with_coming(items: Iterable[T], count: int) -> Iterator[tuple[T, Sequence[T]]]:
    """Each item, with up to `count` that follow it."""
    coming: deque[T] = deque()
    for item in items:
        coming.append(item)
        if len(coming) > count:
            yield coming.popleft(), coming
    while coming:
        yield coming.popleft(), coming


def run_ahead(items: Generator[T, None, None], depth: int) -> Generator[T, None, None]:
    """Yields `items` from a thread and raises what they raise. Closing this ends the thread and closes `items`."""
    ready: queue.Queue[T | _End] = queue.Queue(max(depth, 2))
    leaving = threading.Event()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    ready.put(item)
                    if leaving.is_set():
                        break
        except BaseException as error:
            ready.put(_End(error))
        else:
            ready.put(_End())

    thread = threading.Thread(target=produce, name="video-decoder", daemon=True)
    thread.start()
    try:
        while not isinstance(item := ready.get(), _End):
            yield item
        if item.error:
            raise item.error
    finally:
        leaving.set()
        # The thread puts at most one more item and the end, and an emptied queue has room for both.
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        # At exit Python freezes daemon threads, and only then closes a forgotten generator.
        if not sys.is_finalizing():
            thread.join()
