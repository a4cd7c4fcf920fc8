"""Random ids by which SQL can name native memory, so that no address ever appears in a query.

A kernel pins an id for one batch. Releasing it makes running kernels stop at their next row, and waits for them.
"""

import ctypes
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from coconino.errors import ExecutionError
from coconino.native.call import Call, check_stopped, fail, problem
from coconino.native.compiler import EntryPoint, immortal
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, address_of, atomic_add, compare_and_swap, load_published, records

_SLOTS = 1 << 14
RELEASED = problem("the join's index is gone: its query was cancelled or has ended.", ExecutionError)


class Handle(Record):
    id: int
    pins: int
    address: int
    most_bytes: int  # for each Call that pins it


_table = immortal((Handle * _SLOTS)())
_unused = list(range(_SLOTS))
_lock = threading.Lock()
TABLE_ADDRESS = ctypes.addressof(_table)


@kernel
def pin(call: Call, handle_id: int) -> Handle:
    """Hold a slot until `unpin`. Its address is only good once `check` has passed."""
    handle = records(Handle, call.handles)[handle_id & (_SLOTS - 1)]
    atomic_add(address_of(handle) + 8, 1)
    call.most_bytes = handle.most_bytes
    return handle


@inlined_kernel
def check(call: Call, handle: Handle, handle_id: int) -> None:
    check_stopped(call, call.stops, call.stops_seen)
    if handle_id == 0 or load_published(address_of(handle)) != handle_id:
        fail(call, RELEASED)


@kernel
def unpin(handle: Handle) -> None:
    atomic_add(address_of(handle) + 8, -1)


@EntryPoint
def _swap_id(slot: int, old: int, new: int) -> int:
    """Change a slot's id and return its pins, in an order that every thread agrees on."""
    compare_and_swap(slot, old, new)
    return atomic_add(slot + 8, 0)


def limit_memory(handle_id: int, most_bytes: int) -> None:
    _table[handle_id % _SLOTS].most_bytes = most_bytes


@contextmanager
def published(address: int) -> Iterator[int]:
    """An id for `address`. No kernel uses the address after this block."""
    with _lock:
        if not _unused:
            raise ExecutionError(f"More than {_SLOTS} join indexes are in use at once.")
        slot = _unused.pop()
    handle, handle_id = _table[slot], (secrets.randbits(47) + 1) * _SLOTS + slot
    handle.address, handle.most_bytes = address, 0
    _swap_id(ctypes.addressof(handle), 0, handle_id)
    try:
        yield handle_id
    finally:
        while _swap_id(ctypes.addressof(handle), handle_id, 0):
            time.sleep(0.0005)
        _unused.append(slot)
