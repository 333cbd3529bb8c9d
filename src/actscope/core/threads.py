"""Overlapping slow steps without letting work pile up."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, repeat
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int,
    ahead: int,
    stop: Event | None = None,
) -> Generator[Result]:
    """`map`, in order, with at most `ahead` results being made in other threads.

    `stop` is set when no more are wanted, so that long calls can give up.
    """
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if stop:
            stop.set()
        pool.shutdown(cancel_futures=True)


def in_batches(items: Iterable[Item], size: int) -> Generator[list[Item]]:
    """The first item goes alone, so that its result does not wait for a whole batch."""
    source = iter(items)
    batch = list(islice(source, 1))
    while batch:
        yield batch
        batch = list(islice(source, size))


def read_ahead(items: Iterable[Item], ahead: int) -> Generator[Item]:
    """The same items, none of which may be None, drawn in another thread."""
    drawn = map_ahead(lambda source: next(source, None), repeat(iter(items)), workers=1, ahead=ahead)
    try:
        for item in drawn:
            if item is None:
                return
            yield item
    finally:
        drawn.close()
