"""Make batches on other threads before they are wanted, and give them in order."""

import collections
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")


def one_ahead(batches: Iterator[T]) -> Generator[T, None, None]:
    """Another thread makes the next batch while this one is used. Closing waits for it."""
    context = copy_context()

    def advance() -> T | None:
        return context.run(lambda: next(batches, None))

    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(advance)
        while (batch := coming.result()) is not None:
            coming = helper.submit(advance)
            yield batch


def read_ahead(read: Callable[[Any], Iterator[T]], splits: Iterable[Any], threads: int) -> Iterator[T]:
    """The batches of the splits in order, read on several threads.

    Each thread keeps one batch ready, so memory does not grow with a split. Splits of one batch gain most.
    """
    waiting = map(read, splits)
    first = list(itertools.islice(waiting, threads + 1 if threads > 1 else 1))
    if len(first) < 2:
        yield from itertools.chain.from_iterable(itertools.chain(first, waiting))
        return
    pool = ThreadPoolExecutor(threads)
    started: collections.deque[tuple[Iterator[T], Future[T | None]]] = collections.deque()

    def advanced(batches: Iterator[T]) -> tuple[Iterator[T], Future[T | None]]:
        return batches, pool.submit(copy_context().run, next, batches, None)  # type: ignore[arg-type]

    try:
        started.extend(map(advanced, first))
        while started:
            batches, coming = started.popleft()
            if (batch := coming.result()) is None:
                started.extend(map(advanced, itertools.islice(waiting, 1)))
            else:
                started.appendleft(advanced(batches))
                yield batch
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
