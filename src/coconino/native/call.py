"""The calling convention of native kernels, which is the same on every engine.

An engine points a `Call` at a batch of argument columns and at room for the results, and runs the kernel. Each thread
keeps its own `Call` from batch to batch, and the `Call` owns all memory that the kernel takes.

A kernel gets room for a result from `emit`, and scratch memory from `reserve`. It reports an error with `fail` and a
code from `error_code`, and Python then builds the exception with `failure`.
"""

import ctypes
import sys
import zlib
from typing import NamedTuple

from numba import types

from coconino import errors
from coconino.errors import CoconinoError, ExecutionError, GeometryError, TooManyMatches
from coconino.native.compiler import EntryPoint, external, function_address
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import (
    Pointer,
    Record,
    address_of,
    call_entry_point,
    copy_bytes,
    fill_bytes,
    integers,
    load_unordered,
    octets,
    offset_of,
    records,
    size_of,
    uint32s,
)
from coconino.native.stopping import CANCELLED

_libc = ctypes.cdll.ucrtbase if sys.platform == "win32" else ctypes.CDLL(None)
malloc = external("coconino_malloc", function_address(_libc.malloc), 1)
free = external("coconino_free", function_address(_libc.free), 1, types.void)
compare_bytes = external("coconino_memcmp", function_address(_libc.memcmp), 3, types.int32)
parse_double = external("coconino_strtod", function_address(_libc.strtod), 2, types.float64)

# DuckDB's string is a length, and then either this many bytes padded with zeros, or the first four and an address.
INLINE_BYTES = 12
STRING_BYTES, LENGTH_BYTES = 16, 4  # of such a string, and of the length at its start
SPAN_BYTES = 16  # of a result's address and length, and likewise of DuckDB's offset and length of a list
_BLOCK_HEADER = 16  # bytes at the start of an arena's block
_DOUBLING_LIMIT, _SPARE_BYTES = 1 << 26, 4096  # a new block has twice the room of the last, up to a limit, and this too
_ERRORS: dict[int, tuple[type[CoconinoError], str]] = {}


def error_code(message: str, error_type: type[CoconinoError] = GeometryError) -> int:
    """Register an error, and return its code for `fail`. The message may quote the Call's `{x}` and `{y}`.

    The code depends on the message alone, so cached kernels keep their meaning.
    """
    code = zlib.crc32(message.encode())
    _ERRORS[code] = error_type, message
    return code


OUT_OF_MEMORY = error_code(errors.OUT_OF_MEMORY, ExecutionError)
_STOPPED = error_code(CANCELLED, ExecutionError)
_OVER_LIMIT = error_code(
    "one batch of rows has more matches than fit in memory. Raise spark.driver.memory, or partition the join: "
    "set sedona.join.autoBroadcastJoinThreshold to -1, and give no BROADCAST hint.",
    TooManyMatches,
)


class Span(NamedTuple):
    """Some bytes that the kernel does not own."""

    address: int
    length: int


class Column(Record):
    """An argument. Strings and lists are in Arrow's layout if `offsets` is set, and otherwise in DuckDB's."""

    data: int
    validity: int  # a bitmap, or 0 when no row is NULL
    offsets: int
    members: int  # the address of the Column that holds a list's members


class Arena(Record):
    """Memory handed out piece by piece and freed at once. Each block starts with the address of the one before."""

    block: int
    used: int
    capacity: int


class Buffer(Record):
    """Scratch memory that grows."""

    address: int
    capacity: int


class Call(Record):
    """The arguments, results and memory of one kernel on one thread."""

    rows: int
    columns: Pointer[Column]
    results: int  # a number for each row, or an address and a length
    validity: Buffer  # of the results
    has_nulls: bool
    changed: bool  # false while every result is the first argument itself, which then needs no copy
    row: int  # the one being worked on, which an error is blamed on; -1 for none
    deferred: int  # how many items of this batch are left for the kernel's `finish` step
    error_code: int  # why the batch failed
    x: float  # an error's message may quote these two
    y: float
    output: Arena  # lasts for one batch
    lasting: Arena  # lasts as long as the Call
    handles: int  # the address of the table in `handles`
    state: int  # whatever the kernel keeps between batches, in `lasting`
    batch: int  # counts batches, because an address may hold other bytes in the next one
    stops: int  # the address of the counter in `stopping`, if the batch belongs to a query
    stops_seen: int  # its value when the batch began
    most_bytes: int  # that a probe may take at once, or 0 for any number
    allocator: int  # 0, or a C function that gives each allocation its own guarded room, to check bounds


_STOPS_SEEN = offset_of(Call, "stops_seen")


@kernel
def fail(call: Call, code: int) -> None:
    """Stop the batch. The engine's adapter reports the error, with the inputs of the current row."""
    call.error_code = code
    raise ValueError


@kernel
def _allocate_anew(call: Call, arena: Arena, size: int) -> int:
    if 0 < call.most_bytes < size:
        fail(call, _OVER_LIMIT)
    if call.allocator:
        return call_entry_point(call.allocator, size)
    growth = 2 * arena.capacity if arena.capacity < _DOUBLING_LIMIT // 2 else _DOUBLING_LIMIT
    capacity = size + _BLOCK_HEADER + growth + _SPARE_BYTES
    block = malloc(capacity)
    if block == 0:
        call.row = -1  # showing the row's inputs would take more memory
        fail(call, OUT_OF_MEMORY)
    integers(block)[0] = arena.block
    arena.block, arena.used, arena.capacity = block, _BLOCK_HEADER + ((size + 7) & ~7), capacity
    return block + _BLOCK_HEADER


@inlined_kernel
def allocate(call: Call, arena: Arena, size: int) -> int:
    """The address of `size` uninitialised bytes, which last as long as the arena's other contents."""
    if arena.used + size > arena.capacity:
        return _allocate_anew(call, arena, size)
    address = arena.block + arena.used
    arena.used += (size + 7) & ~7  # the next piece starts on a whole word
    return address


@inlined_kernel
def emit(call: Call, size: int) -> Span:
    """Room for a result's bytes. A kernel returns such a span, a part of one, or its first argument unchanged."""
    call.changed = True
    return Span(allocate(call, call.output, size), size)


@kernel
def _grow(call: Call, buffer: Buffer, size: int) -> None:
    capacity = size if call.allocator else 2 * size
    address = allocate(call, call.lasting, capacity)
    copy_bytes(address, buffer.address, buffer.capacity)
    buffer.address, buffer.capacity = address, capacity


@inlined_kernel
def reserve(call: Call, buffer: Buffer, size: int) -> int:
    """The buffer's address once it can hold `size` bytes. Its contents move with it."""
    if size > buffer.capacity:
        _grow(call, buffer, size)
    return buffer.address


@kernel
def _free_blocks(block: int) -> None:
    while block:
        previous = integers(block)[0]
        free(block)
        block = previous


@kernel
def begin_batch(call: Call) -> None:
    """Free the last batch's results, and mark every row as not NULL."""
    if call.output.block:
        _free_blocks(integers(call.output.block)[0])
        integers(call.output.block)[0] = 0
        call.output.used = _BLOCK_HEADER
    call.has_nulls = call.changed = False
    call.error_code = call.row = call.deferred = 0
    call.batch += 1
    if call.stops == 0:
        call.stops = address_of(call) + _STOPS_SEEN  # which never differs from itself
    call.stops_seen = load_unordered(call.stops)
    size = (call.rows + 63) // 64 * 8  # a bit for each row, in whole words
    fill_bytes(reserve(call, call.validity, size), 255, size)


@inlined_kernel
def check_stopped(call: Call, stops: int, seen: int) -> None:
    """Fail if the query was cancelled. `stops` and `seen` are the Call's fields, passed so as to stay in registers."""
    if load_unordered(stops) != seen:
        call.row = -1
        fail(call, _STOPPED)


@inlined_kernel
def is_set(bitmap: int, row: int) -> bool:
    return (octets(bitmap)[row >> 3] >> (row & 7)) & 1 != 0


@inlined_kernel
def is_present(column: Column, row: int) -> bool:
    """Whether the row is not NULL. A NULL row holds garbage, and must never be read."""
    return column.validity == 0 or is_set(column.validity, row)


@inlined_kernel
def set_null(call: Call, row: int) -> None:
    octets(call.validity.address)[row >> 3] &= 255 ^ (1 << (row & 7))
    call.has_nulls = True


@inlined_kernel
def span_at(column: Column, row: int) -> Span:
    """A row's bytes, in a column of strings, binaries or geometries."""
    if column.offsets:
        offsets = integers(column.offsets)
        return Span(column.data + offsets[row], offsets[row + 1] - offsets[row])
    string = column.data + STRING_BYTES * row
    length = uint32s(string)[0] + 0
    return Span(string + LENGTH_BYTES if length <= INLINE_BYTES else integers(string)[1], length)


@inlined_kernel
def is_repeated(column: Column, rows: int) -> bool:
    """Whether every row of a column in DuckDB's layout refers to the same bytes, as those of a constant do."""
    if rows == 0 or column.offsets or column.validity:
        return False
    words = integers(column.data)  # two for each row
    first, second = words[0], words[1]
    if words[2 * rows - 1] != second:
        return False
    differences = 0
    for row in range(rows):  # with no early exit, so that it is vectorised
        differences |= (words[2 * row] ^ first) | (words[2 * row + 1] ^ second)
    return differences == 0


class Spans(NamedTuple):
    """A list argument: some rows of its members' column."""

    column: Column
    start: int
    stop: int


@inlined_kernel
def spans_at(column: Column, row: int) -> Spans:
    members = records(Column, column.members)[0]
    if column.offsets:
        return Spans(members, integers(column.offsets)[row], integers(column.offsets)[row + 1])
    entries = integers(column.data)
    return Spans(members, entries[2 * row], entries[2 * row] + entries[2 * row + 1])


class SpanPair(Record):
    """Room to present two arguments as a list."""

    column: Column
    first_length: int
    first_address: int
    second_length: int
    second_address: int


@inlined_kernel
def point_at(string: int, address: int, length: int) -> None:
    """Write a string in DuckDB's layout. Only a short one is copied."""
    integers(string)[0], integers(string)[1] = length, 0
    if length <= INLINE_BYTES:
        copy_bytes(string + LENGTH_BYTES, address, length)
    else:
        uint32s(string)[1], integers(string)[1] = uint32s(address)[0], address


@inlined_kernel
def as_list(room: SpanPair, first: Span, second: Span) -> Spans:
    """Present two values as a list argument, without copying more than a short one."""
    column = room.column
    column.data, column.validity, column.offsets = address_of(room) + size_of(Column), 0, 0
    point_at(column.data, first.address, first.length)
    point_at(column.data + STRING_BYTES, second.address, second.length)
    return Spans(column, 0, 2)


@inlined_kernel
def set_span(call: Call, row: int, span: Span) -> None:
    integers(call.results)[2 * row] = span.address
    integers(call.results)[2 * row + 1] = span.length


@kernel
def release_memory(call: Call) -> None:
    _free_blocks(call.output.block)
    _free_blocks(call.lasting.block)


@EntryPoint
def release_call(address: int) -> int:
    release_memory(records(Call, address)[0])
    return 0


# Exceptions that Python code raised while a kernel was calling it, by the address of the Call.
CALLBACK_ERRORS: dict[int, BaseException] = {}


def failure(call: Call) -> BaseException:
    """The exception for a batch that failed."""
    if (error := CALLBACK_ERRORS.pop(ctypes.addressof(call), None)) is not None:
        return error
    error_type, message = _ERRORS.get(call.error_code, (ExecutionError, "a native kernel failed."))
    return error_type(message.format(x=f"{call.x:.16g}", y=f"{call.y:.16g}"))
