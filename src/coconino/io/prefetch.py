"""Read several splits at once, and give their batches in order."""

import collections
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")


def read_ahead(read: Callable[[Any], Iterator[T]], splits: Sequence[Any], threads: int) -> Iterator[T]:
    """Each thread keeps one batch ready, so memory does not grow with a split. Splits of one batch gain most."""
    if threads == 1 or len(splits) == 1:
        for split in splits:
            yield from read(split)
        return
    waiting, pool = map(read, splits), ThreadPoolExecutor(threads)
    started: collections.deque[tuple[Iterator[T], Future[T | None]]] = collections.deque()

    def advanced(batches: Iterator[T]) -> tuple[Iterator[T], Future[T | None]]:
        return batches, pool.submit(copy_context().run, next, batches, None)  # type: ignore[arg-type]

    try:
        started.extend(map(advanced, itertools.islice(waiting, threads + 1)))
        while started:
            batches, coming = started.popleft()
            if (batch := coming.result()) is None:
                started.extend(map(advanced, itertools.islice(waiting, 1)))
            else:
                started.appendleft(advanced(batches))
                yield batch
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
