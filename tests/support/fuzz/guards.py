"""Run kernels with bounds checking. They use raw pointers, so the hardware has to do it.

Each argument, result and scratch buffer lies against a page that cannot be touched, and one byte too far kills the
process. A batch has them all either just before such a page or just after one.
"""

import ctypes
import itertools
import mmap
import pickle
import threading
from contextlib import contextmanager, suppress
from unittest import mock

import numpy as np
import pyarrow as pa
import shapely

from coconino.errors import AnalysisException, CoconinoError, GeometryError
from coconino.native import arrow
from coconino.native.arrow import layout
from coconino.native.call import Call, failure
from coconino.native.compiler import c_callback
from coconino.spatial.evaluation import evaluate
from coconino.spatial.values import to_arrow
from coconino.types import ArrayType, BinaryType, StringType

_PAGE, _ROOM, _SLOTS = mmap.PAGESIZE, 1 << 17, 6000
_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int
ONE_BY_ONE = threading.Event()  # set to find the row that a kernel dies on
_NOTE = mmap.mmap(-1, 1 << 22)  # shared with the parent process, which reads it after a crash


def start_notes():
    """Stop sharing them with the process that this one was forked from."""
    global _NOTE
    _NOTE = mmap.mmap(-1, len(_NOTE))


def note(*inputs):
    """Say what is about to run."""
    data = pickle.dumps(inputs)
    _NOTE[: len(data)] = data


def shown(value):
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, bytes) and len(value) < 900:  # too short for nesting that GEOS could not take
        with suppress(Exception), np.errstate(all="ignore"):
            return shapely.to_wkt(shapely.from_wkb(value), rounding_precision=-1)
    return value.hex() if isinstance(value, bytes) else repr(value)


def last_note():
    return shown(pickle.loads(_NOTE))[:4000]


class _Slots:
    def __init__(self, count, room):
        self.room, self.step = room, room + _PAGE
        self.memory = mmap.mmap(-1, count * self.step + _PAGE, mmap.MAP_PRIVATE)
        self.buffer = pa.py_buffer(self.memory)
        for start in range(0, len(self.memory), self.step):
            assert _protect(self.buffer.address + start, _PAGE, 0) == 0

    def offset(self, slot, size, at_end):
        assert size <= self.room and (slot + 1) * self.step < len(self.memory)
        return slot * self.step + _PAGE + (self.room - size) * at_end


class _Pool:
    slots, used, at_end, large = None, 0, True, ()

    def reset(self, at_end):
        self.slots = self.slots or _Slots(_SLOTS, _ROOM)
        self.used, self.at_end, self.large = 0, at_end, []

    def allocate(self, size):
        slots, slot = self.slots, self.used
        if size > _ROOM or slot == _SLOTS:
            self.large.append(slots := _Slots(1, -(-size // _PAGE) * _PAGE))
            slot = 0
        else:
            self.used += 1
        return slots.buffer.address + slots.offset(slot, size, self.at_end)

    def spaced(self, values, kind):
        """An array with a NULL after each value. The NULLs hold the guard pages, so reading one is fatal too."""
        offsets, memory = [], self.slots.memory
        for value in values:
            value = value.encode() if isinstance(value, str) else value
            start = self.slots.offset(self.used, len(value), self.at_end)
            memory[start : start + len(value)] = value
            offsets += start, start + len(value)
            self.used += 1
        offsets = pa.py_buffer(np.array([*offsets, self.used * self.slots.step + _PAGE]))
        buffers = [pa.py_buffer(bytearray(b"\x55" * (len(values) // 4 + 1))), offsets, self.slots.buffer]
        return pa.Array.from_buffers(arrow.storage_type(kind), 2 * len(values), buffers)


_POOL = _Pool()
_ALLOCATOR = c_callback(_POOL.allocate)


@contextmanager
def checking_bounds(at_end=True):
    _POOL.reset(at_end)
    with mock.patch.object(arrow, "Call", lambda: Call(allocator=_ALLOCATOR)):
        yield


def guarded(values, kind):
    """Value i is in row 2i."""
    if layout(kind) == "s":
        return _POOL.spaced(values, kind)
    if not isinstance(kind, ArrayType):
        return arrow.from_numpy(np.repeat(np.array(values, arrow.NUMBERS[layout(kind)]), 2))
    members = guarded([member for each in values for member in each], kind.elementType)
    offsets = np.cumsum([0, *itertools.chain.from_iterable((2 * len(each), 0) for each in values)])
    buffers = [None, pa.py_buffer(offsets)]
    return pa.Array.from_buffers(arrow.storage_type(kind), 2 * len(values), buffers, children=[members])


def run_guarded(kernel, rows, at_end=True):
    """Each row's result, or the error that refused it."""
    try:
        return _run_batch(kernel, rows, at_end)
    except arrow.RowFailure as failed:  # GEOS or PROJ refused one of the rows that were left to it
        assert isinstance(failed.cause, GeometryError), repr(failed.cause)
        if len(rows) == 1:
            return [failed.cause]
    return run_guarded(kernel, rows[: len(rows) // 2], at_end) + run_guarded(kernel, rows[len(rows) // 2 :], at_end)


def _run_batch(kernel, rows, at_end):
    errors, count = {}, 2 * len(rows)
    with checking_bounds(at_end):
        arrays = list(map(guarded, zip(*rows), kernel.parameters))
        wanted, first = bytearray(b"\x55" * (len(rows) // 4 + 1)), arrays[0]

        def masked():
            children = [first.values] if isinstance(kernel.parameters[0], ArrayType) else None
            buffers = [pa.py_buffer(wanted), *first.buffers()[1 : first.type.num_buffers]]
            return [pa.Array.from_buffers(first.type, count, buffers, children=children), *arrays[1:]]

        # A batch stops at its first bad row, so those are found first, each time going on from the last.
        used, spans = _POOL.used, np.zeros((count, 2), np.int64)
        with arrow.arrow_call(kernel.parameters, masked(), count) as call:
            call.results, address, done = arrow.pointer_to(spans), ctypes.addressof(call), 0
            while kernel.entry(address):
                error = failure(call)
                assert isinstance(error, (GeometryError, AnalysisException)), repr(error)
                if call.row < 0:
                    raise arrow.RowFailure(call.row, error)
                errors[call.row // 2] = error
                wanted[done >> 3 : call.row >> 3] = bytes((call.row >> 3) - (done >> 3))
                wanted[call.row >> 3] &= 254 << (call.row & 7) & 255
                done = call.row
        wanted[:] = np.packbits(
            [at % 2 == 0 and at // 2 not in errors for at in range(8 * len(wanted))], 0, "little"
        ).data
        _POOL.used = used
        results = (
            kernel(*masked(), rows=count, blame_row=True).take(arrow.from_numpy(np.arange(0, count, 2))).to_pylist()
        )
    return [errors.get(row, result) for row, result in enumerate(results)]


def _column(values, kind):
    if isinstance(kind, ArrayType):
        return pa.array(values, arrow.storage_type(kind))
    return to_arrow(values, BinaryType() if layout(kind) == "s" and kind != StringType() else kind)


def evaluated(overload, rows):
    """A batch's results. A kernel that a library function borrows has its results and buffers guarded."""
    note(str(overload), *rows)
    with checking_bounds():
        return evaluate(overload, list(map(_column, zip(*rows), overload.types)), len(rows)).to_pylist()


def outcomes(overload, rows, at_end=True):
    """For each row of arguments, a function's result or its error. Only Coconino's own errors are caught."""
    if overload.is_native and ONE_BY_ONE.is_set() and rows[1:]:
        return [outcomes(overload, [row], at_end)[0] for row in rows]
    if overload.is_native:
        note(str(overload), *rows[:1])
        return run_guarded(overload.kernel, rows, at_end)
    results = []
    for row in rows:
        try:
            results += evaluated(overload, [row])
        except GeometryError as error:
            results.append(error)
    return results


def is_error(outcome):
    return isinstance(outcome, CoconinoError)
