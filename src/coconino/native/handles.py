"""Random ids by which SQL can name native memory, such as a join's index, so that no address ever appears in a query.

An id's low bits are a slot in a table of addresses. A kernel pins the slot for one batch. Releasing the id makes
running kernels stop at their next row, and waits until none has it pinned.
"""

import ctypes
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from coconino.errors import ExecutionError
from coconino.native.call import Call, begin_batch, check_stopped, error_code, fail, is_present
from coconino.native.compiler import EntryPoint, immortal
from coconino.native.linking import fails, inlined_kernel
from coconino.native.memory import (
    Record,
    address_of,
    atomic_add,
    compare_and_swap,
    integers,
    load_published,
    offset_of,
    records,
)

_SLOTS = 1 << 14
RELEASED = error_code("the join's index is gone: its query was cancelled or has ended.", ExecutionError)


class Handle(Record):
    """One slot of the table of ids, with the memory that its id names."""

    id: int  # 0 once released. It comes first, so the record's address is also its own
    pins: int  # how many batches are using it
    address: int
    most_bytes: int  # for each Call that pins it


_PINS = offset_of(Handle, "pins")
_table = immortal((Handle * _SLOTS)())
_unused = list(range(_SLOTS))
_lock = threading.Lock()
TABLE_ADDRESS = ctypes.addressof(_table)


@inlined_kernel
def check(call: Call, handle: Handle, handle_id: int) -> None:
    """Fail if the query was cancelled, or the id has been released."""
    check_stopped(call, call.stops, call.stops_seen)
    if handle_id == 0 or load_published(address_of(handle)) != handle_id:
        fail(call, RELEASED)


@inlined_kernel
def unpinned_address(table: int, handle_id: int) -> int:
    """The address for an id, or 0 once it is released. Nothing is pinned, so the memory must outlast its query."""
    handle = records(Handle, table)[handle_id & (_SLOTS - 1)]
    return handle.address if handle_id and load_published(address_of(handle)) == handle_id else 0


@inlined_kernel
def _run_checked(body: Callable[..., None], call: Call, handle: Handle, handle_id: int, more: tuple[Any, ...]) -> None:
    begin_batch(call)
    if call.rows:
        check(call, handle, handle_id)
        body(call, handle, *more)


@inlined_kernel
def run_pinned(body: Callable[..., None], address: int, more: tuple[Any, ...]) -> int:
    """Run `body(call, handle, *more)` on a batch whose first argument is one id, and return 1 if it failed."""
    call = records(Call, address)[0]
    handle_id = integers(call.columns[0].data)[0] if call.rows and is_present(call.columns[0], 0) else 0
    handle = records(Handle, call.handles)[handle_id & (_SLOTS - 1)]
    atomic_add(address_of(handle) + _PINS, 1)
    call.most_bytes = handle.most_bytes
    status = fails(_run_checked, (body, call, handle, handle_id, more))
    atomic_add(address_of(handle) + _PINS, -1)
    return status


@EntryPoint
def _swap_id(slot: int, old: int, new: int) -> int:
    """Change a slot's id and return its pins, in an order that every thread agrees on."""
    compare_and_swap(slot, old, new)
    return atomic_add(slot + _PINS, 0)


def limit_memory(handle_id: int, most_bytes: int) -> None:
    """Make a kernel that pins this id fail if it allocates more than `most_bytes` at once."""
    _table[handle_id % _SLOTS].most_bytes = most_bytes


@contextmanager
def published(address: int) -> Iterator[int]:
    """An id for `address`. No kernel uses the address after this block."""
    with _lock:
        if not _unused:
            raise ExecutionError(f"More than {_SLOTS} join indexes are in use at once.")
        slot = _unused.pop()
    handle = _table[slot]
    handle_id = (secrets.randbits(47) + 1) * _SLOTS + slot
    handle.address, handle.most_bytes = address, 0
    _swap_id(ctypes.addressof(handle), 0, handle_id)
    try:
        yield handle_id
    finally:
        while _swap_id(ctypes.addressof(handle), handle_id, 0):
            time.sleep(0.0005)
        _unused.append(slot)
