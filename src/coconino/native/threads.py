"""Spread calls that release the GIL over threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from typing import TypeVar

from coconino.native.stopping import check_cancelled

T = TypeVar("T")
_SMALLEST_SHARE = 50_000  # rows; below this a thread costs more than it saves


def for_each(work: Callable[[T], object], items: Sequence[T], threads: int) -> None:
    """Call `work` on each item. The first error is raised once the calls under way have returned."""

    def checked(item: T) -> None:
        check_cancelled()
        work(item)

    if threads == 1 or len(items) <= 1:
        for item in items:
            checked(item)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        for done in as_completed([pool.submit(copy_context().run, checked, item) for item in items]):
            done.result()
    finally:
        pool.shutdown(cancel_futures=True)


def worthwhile(threads: int, rows: int) -> int:
    """How many of the threads are worth starting for this many rows."""
    return max(1, min(threads, rows // _SMALLEST_SHARE))


def ranges(rows: int, threads: int) -> list[tuple[int, int]]:
    """Split rows into an even range for each thread that is worth starting."""
    shares = worthwhile(threads, rows)
    return [(rows * share // shares, rows * (share + 1) // shares) for share in range(shares)]


def for_ranges(work: Callable[[int, int], object], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on ranges that together cover the rows."""
    shares = ranges(rows, threads)
    for_each(lambda share: work(*share), shares, len(shares))
