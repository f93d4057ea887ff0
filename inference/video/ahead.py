"""A look at the items that an iterator will give next."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def with_coming(items: Iterable[T], count: int) -> Iterator[tuple[T, Sequence[T]]]:
    """Each item, with up to `count` that follow it."""
    coming: deque[T] = deque()
    for item in items:
        coming.append(item)
        if len(coming) > count:
            yield coming.popleft(), coming
    while coming:
        yield coming.popleft(), coming
