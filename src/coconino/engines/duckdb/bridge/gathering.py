"""`collect_list` of geometries as a native aggregate. With DuckDB's `list`, many small groups take half as long again.

Each value is copied once, into a `Pool` that its query owns. A group is a linked list, from its last value to its
first.
"""

import ctypes

from numba import types

from coconino import errors
from coconino.engines.duckdb.bridge.capi import api, linked
from coconino.engines.duckdb.bridge.native import (
    chunk_size,
    chunk_vector,
    describe,
    list_child,
    list_reserve,
    list_set_size,
    vector_data,
)
from coconino.engines.duckdb.bridge.registry import Registry
from coconino.native.call import SPAN_BYTES, STRING_BYTES, Column, free, is_present, malloc, point_at, span_at
from coconino.native.compiler import EntryPoint, immortal
from coconino.native.handles import TABLE_ADDRESS, unpinned_address
from coconino.native.linking import kernel
from coconino.native.memory import (
    Record,
    atomic_add,
    compare_and_swap,
    copy_bytes,
    integers,
    local,
    offset_of,
    prefetch,
    records,
    size_of,
    stack_words,
    words_for,
)
from coconino.types import ArrayType, GeometryType, LongType

_NAME = "coconino_gather"
_extra_info = linked("aggregate_function_get_extra_info", 1)
_set_error = linked("aggregate_function_set_error", 2, types.void)
_list_size = linked("list_vector_get_size", 1)


class Pool(Record):
    """Blocks of memory, each of which starts with the address of the one before."""

    block: int
    bytes_left: int

    def close(self) -> None:
        _free_pool(ctypes.addressof(self))


class _Shared(Record):
    handles: int
    message: int


class _Group(Record):
    last: int
    first: int
    count: int


class _Link(Record):
    """A node of a group's list. The value's bytes follow it in memory."""

    previous: int
    length: int


class _Walk(Record):
    """A position in one group's list, whose strings are being filled in from the last."""

    link: int
    left: int
    strings: int


_INTERLEAVED = 64
_WALK_WORDS = words_for(_Walk, _INTERLEAVED)
_BYTES_LEFT = offset_of(Pool, "bytes_left")
_BLOCK_HEADER = 8  # bytes, for the address of the block before


@EntryPoint
def _free_pool(address: int) -> int:
    pool = records(Pool, address)[0]
    while pool.block:
        block, pool.block = pool.block, integers(pool.block)[0]
        free(block)
    return 0


@kernel
def _new_block(address: int, size: int) -> int:
    """The address of `size` new bytes in the pool at `address`, or 0 if the pool is gone or full."""
    block = malloc(size + _BLOCK_HEADER) if address and atomic_add(address + _BYTES_LEFT, -size) >= size else 0
    while block:
        integers(block)[0] = latest = integers(address)[0]
        if compare_and_swap(address, latest, block) == latest:
            return block + _BLOCK_HEADER
    return 0


@EntryPoint
def _state_size(info: int) -> int:
    return size_of(_Group)


@EntryPoint
def _initialise(info: int, state: int) -> int:
    group = records(_Group, state)[0]
    group.last = group.first = group.count = 0
    return 0


@EntryPoint
def _update(info: int, chunk: int, states: int) -> int:
    rows = chunk_size(chunk)
    shared = records(_Shared, _extra_info(info))[0]
    values = local(Column)
    size = 0
    describe(values, chunk_vector(chunk, 1))
    values.offsets = 0
    for row in range(rows):
        if is_present(values, row):
            size += size_of(_Link) + span_at(values, row).length
    if size == 0:
        return 0
    pool = unpinned_address(shared.handles, integers(vector_data(chunk_vector(chunk, 0)))[0])
    room = _new_block(pool, size)
    if room == 0:
        _set_error(info, shared.message)
        return 0
    for row in range(rows):
        if is_present(values, row):
            value = span_at(values, row)
            link = records(_Link, room)[0]
            group = records(_Group, integers(states)[row])[0]
            link.previous, link.length = group.last, value.length
            copy_bytes(room + size_of(_Link), value.address, value.length)
            if group.count == 0:
                group.first = room
            group.last, group.count = room, group.count + 1
            room += size_of(_Link) + value.length
    return 0


@EntryPoint
def _combine(info: int, sources: int, targets: int, count: int) -> int:
    """Append each source's list to its target's. A window combines a source many times, so this cannot serve one."""
    for i in range(count):
        source, target = records(_Group, integers(sources)[i])[0], records(_Group, integers(targets)[i])[0]
        if source.count:
            if target.count:
                records(_Link, source.first)[0].previous = target.last
            else:
                target.first = source.first
            target.last, target.count = source.last, target.count + source.count
    return 0


@EntryPoint
def _finalise(info: int, states: int, output: int, count: int, offset: int) -> int:
    entries = integers(vector_data(output) + SPAN_BYTES * offset)
    total = _list_size(output)
    for i in range(count):
        entries[2 * i], entries[2 * i + 1] = total, records(_Group, integers(states)[i])[0].count
        total += entries[2 * i + 1]
    if list_reserve(output, total) or list_set_size(output, total):
        _set_error(info, records(_Shared, _extra_info(info))[0].message)
        return 0
    # Each link is a miss in the CPU's cache. Walking many chains in turn lets those overlap, which halves the time.
    strings = vector_data(list_child(output))
    walks = records(_Walk, stack_words(_WALK_WORDS))
    live = 0
    started = 0
    while live or started < count:
        while live < _INTERLEAVED and started < count:
            walk = walks[live]
            group = records(_Group, integers(states)[started])[0]
            walk.link, walk.left, walk.strings = group.last, group.count, strings + STRING_BYTES * entries[2 * started]
            prefetch(walk.link)
            live, started = live + (walk.left > 0), started + 1
        walked, live = live, 0
        for i in range(walked):
            walk, link = walks[i], records(_Link, walks[i].link)[0]
            walk.left -= 1
            point_at(walk.strings + STRING_BYTES * walk.left, walk.link + size_of(_Link), link.length)
            walk.link = link.previous
            prefetch(walk.link)
            walks[live] = walk
            live += walk.left > 0
    return 0


_FULL = errors.ExecutionError("The collected geometries do not fit in memory. Raise spark.driver.memory.")
_message = immortal(ctypes.create_string_buffer(errors.encode(_FULL).encode()))
_shared = immortal(_Shared(TABLE_ADDRESS, ctypes.addressof(_message)))


def _define(function: int) -> None:
    api("aggregate_function_set_extra_info", function, ctypes.addressof(_shared), 0)
    api("aggregate_function_set_special_handling", function)
    steps = (_state_size, _initialise, _update, _combine, _finalise)
    api("aggregate_function_set_functions", function, *(step.address for step in steps))


def require_gathering(registry: Registry) -> str:
    """The name of an aggregate of a pool's id and a geometry, which lists the geometries that are not NULL."""
    registry.require_aggregate(_NAME, [LongType(), GeometryType()], ArrayType(GeometryType()), _define)
    return _NAME
