"""Folds as DuckDB aggregates. Each thread reduces its share of a group by stages, so no group is ever held whole."""

import ctypes
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from coconino import errors
from coconino.engines.duckdb.bridge.capi import address_for, api, object_at
from coconino.engines.duckdb.bridge.slices import evaluate_in_slices
from coconino.engines.duckdb.bridge.vectors import read_vector
from coconino.native.compiler import c_callback
from coconino.native.threads import for_each
from coconino.spatial import Overload
from coconino.spatial.values import to_arrow
from coconino.types import ArrayType, BinaryType

_PENDING_BYTES = 64 << 20  # for all groups together
_STAGE_BYTES = (4 << 10, 1 << 20)  # the least and the most that one group gathers before it is reduced
_SHARE_BYTES = 64 << 10  # less is not worth a thread


@dataclass(slots=True)
class _Group:
    values: list[bytes] = field(default_factory=list)
    size: int = 0
    reduced: int = 0  # its size after the last stage


# A state in DuckDB holds a key of `_GROUPS`, or 0 before its first row. DuckDB may move states, so no address will do.
_GROUPS: dict[int, _Group] = {}
_keys = itertools.count(1)


def _states(address: int, count: int) -> list[int]:
    return list((ctypes.c_int64 * count).from_address(address))


def _group(state: int) -> _Group:
    key = ctypes.c_int64.from_address(state)
    if not key.value:
        key.value = next(_keys)
        _GROUPS[key.value] = _Group()
    return _GROUPS[key.value]


def _values(state: int) -> list[bytes]:
    group = _GROUPS.get(ctypes.c_int64.from_address(state).value)
    return group.values if group else []


def _fold(info: int, lists: Sequence[list[bytes]]) -> list[bytes | None]:
    """Reduce each list of geometries to one.

    DuckDB gives one thread a small table, or a few groups, however long they take. So they are shared out here.
    """
    fold, threads = object_at(api("aggregate_function_get_extra_info", info))
    shares = min(len(lists), 4 * threads, 1 + sum(len(value) for each in lists for value in each) // _SHARE_BYTES)
    results: list[bytes | None] = [None] * len(lists)

    def fold_share(first: int) -> None:
        own = to_arrow(lists[first::shares], ArrayType(BinaryType()))
        results[first::shares] = evaluate_in_slices(fold, [own], len(own)).to_pylist()

    for_each(fold_share, range(shares), threads)
    return results


def _add(info: int, additions: dict[int, list[bytes]]) -> None:
    least, most = _STAGE_BYTES
    stage = min(max(_PENDING_BYTES // (len(_GROUPS) + 1), least), most)
    full = []
    for state, values in additions.items():
        group = _group(state)
        group.values += values
        group.size += sum(map(len, values))
        if group.size > stage + 3 * group.reduced:  # or a result that keeps growing would be reduced again and again
            full.append(group)
    if not full:
        return
    for group, value in zip(full, _fold(info, [each.values for each in full])):
        assert value is not None  # it has rows
        group.values, group.size, group.reduced = [value], len(value), len(value)


def _guarded(info: int, work: Callable[[], None]) -> int:
    try:
        work()
    except BaseException as error:  # ctypes would print it, and the query would go on without these rows
        api("aggregate_function_set_error", info, errors.encode(error).encode())
    return 0


@c_callback
def _state_size(info: int) -> int:
    return ctypes.sizeof(ctypes.c_int64)


@c_callback
def _initialise(info: int, state: int) -> int:
    ctypes.c_int64.from_address(state).value = 0
    return 0


@c_callback
def _update(info: int, chunk: int, states: int) -> int:
    def work() -> None:
        rows = api("data_chunk_get_size", chunk)
        additions = dict[int, list[bytes]]()
        values = read_vector(api("data_chunk_get_vector", chunk, 0), BinaryType(), rows).to_pylist() if rows else []
        for state, value in zip(_states(states, rows), values):
            if value is not None:
                additions.setdefault(state, []).append(value)
        _add(info, additions)

    return _guarded(info, work)


@c_callback
def _combine(info: int, sources: int, targets: int, count: int) -> int:
    def work() -> None:
        additions: dict[int, list[bytes]] = {}
        for source, target in zip(_states(sources, count), _states(targets, count)):
            additions.setdefault(target, []).extend(_values(source))  # a window reads a source many times
        _add(info, additions)

    return _guarded(info, work)


@c_callback
def _finalise(info: int, states: int, output: int, count: int, offset: int) -> int:
    def work() -> None:
        api("vector_ensure_validity_writable", output)
        results = _fold(info, list(map(_values, _states(states, count)))) if count else []
        for row, value in enumerate(results, offset):
            if value is None:
                api("validity_set_row_invalid", api("vector_get_validity", output), row)
            else:
                api("unsafe_vector_assign_string_element_len", output, row, value, len(value))

    return _guarded(info, work)


@c_callback
def _destroy(states: int, count: int) -> int:
    for state in _states(states, count):
        _GROUPS.pop(ctypes.c_int64.from_address(state).value, None)
    return 0


def define_fold(function: int, fold: Overload, threads: int) -> None:
    """Give a DuckDB aggregate function its behaviour."""
    api("aggregate_function_set_extra_info", function, address_for((fold, threads)), 0)
    api("aggregate_function_set_functions", function, _state_size, _initialise, _update, _combine, _finalise)
    api("aggregate_function_set_destructor", function, _destroy)
