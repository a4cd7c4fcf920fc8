"""Interrupt a call into GEOS, ours or Shapely's, when its query is cancelled.

GEOS polls a callback that belongs to the calling thread, so nobody else's calls are touched. Its C API sets that only
through a context, and Shapely's contexts are private. So this calls the C++ function behind it: see `library`.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from coconino.geometry.geos.library import interrupt_registrar
from coconino.native.compiler import EntryPoint, c_callback, external
from coconino.native.linking import inlined_kernel
from coconino.native.memory import Record, address_of, call_entry_point, load_unordered, local, records
from coconino.native.stopping import STOPS_ADDRESS

_REGISTRAR = interrupt_registrar()
_ADDRESS = _REGISTRAR or c_callback(lambda check, watch: 0)
_register = external("coconino_register_interrupt", _ADDRESS, 2)
_register_from_python = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)(_ADDRESS)


class _Watch(Record):
    stops: int  # the address of the counter
    seen: int
    polls: int  # since it changed


@EntryPoint
def _is_stopped(address: int) -> int:
    """GEOS's callback: true from the second poll after a cancellation.

    The first poll often follows a buffer's long noding, where an interrupt would make GEOS leak all the edges.
    """
    watch = records(_Watch, address)[0]
    watch.polls += load_unordered(watch.stops) != watch.seen
    return watch.polls > 1


def stop_check() -> int:
    """The callback's address, or 0 if this GEOS takes none."""
    return _is_stopped.address if _REGISTRAR else 0


@inlined_kernel
def call_stoppably(entry_point: int, argument: int, check: int, stops: int) -> int:
    """Call an entry point, with the callback `check` registered meanwhile unless it is 0."""
    if check == 0:
        return call_entry_point(entry_point, argument)
    watch = local(_Watch)
    watch.stops, watch.seen, watch.polls = stops, load_unordered(stops), 0
    _register(check, address_of(watch))
    result = call_entry_point(entry_point, argument)
    _register(0, 0)
    return result


@contextmanager
def stoppable() -> Iterator[None]:
    """In this block, the thread's Shapely calls raise once the running batches have been stopped."""
    watch = _Watch(STOPS_ADDRESS, ctypes.c_int64.from_address(STOPS_ADDRESS).value)
    _register_from_python(stop_check(), ctypes.addressof(watch))
    try:
        yield
    finally:
        _register_from_python(0, 0)
