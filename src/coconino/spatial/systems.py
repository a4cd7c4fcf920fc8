"""Check SRIDs in kernels: that geometries which meet share a coordinate system, and that degrees are degrees.

SRID 0, equal SRIDs and 4326 are settled by comparing numbers. Any other case is put to `crs.refusals` once, and if it
passes, is noted in a table that all threads read without the GIL.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import llvmlite.binding
import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from coconino.crs import refusals
from coconino.crs.srids import WGS84
from coconino.geometry.bounds import planar_bounds
from coconino.geometry.parts import with_srid
from coconino.geometry.wkb import srid_of
from coconino.native.arrow import RowFailure, arrow_call, from_numpy, pointer_to
from coconino.native.call import Call, Span, fail, failure, is_present, is_set, problem, set_span, span_at, spans_at
from coconino.native.callbacks import DONE, for_kernels
from coconino.native.compiler import EntryPoint, immortal
from coconino.native.kernel import row_kernel
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import address_of, integers, load_unordered, records
from coconino.types import ArrayType, DataType, GeographyType, GeometryType, LongType

POLE = 90 + 1e-9  # files often overshoot it by a rounding error
_BEYOND_POLE = problem(
    "a latitude is beyond 90 degrees: {y}. X must be the longitude and Y the latitude. Swap them with "
    "ST_FlipCoordinates, or get degrees with ST_Transform."
)
_SHAPES = (GeometryType(), GeographyType())
_SLOTS, _SYMBOL = 1021, "coconino_passed_srids"
_passed = immortal((ctypes.c_int64 * _SLOTS)())  # a hash table of `_key`s, in which a new one may replace an old one
llvmlite.binding.add_symbol(_SYMBOL, ctypes.addressof(_passed))


@intrinsic
def _passed_address(typing: Any) -> Any:
    """The table is linked by name, because an address would defeat the kernel cache."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        word, module = ir.IntType(64), builder.module
        table = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, ir.ArrayType(word, _SLOTS), _SYMBOL)
        return builder.ptrtoint(table, word)

    return types.int64(), generate


@inlined_kernel
def _key(first: int, second: int) -> int:
    """A second SRID of 0 asks whether the first is in degrees."""
    return first << 32 | second & 0xFFFFFFFF


def _judge(first: int, second: int) -> None:
    if second:
        refusals.require_same_system(first, second)
    else:
        refusals.require_degrees(first)
    _passed[_key(first, second) % _SLOTS] = _key(first, second)


_judge_in_python = for_kernels("coconino_judge_srids", _judge)


@inlined_kernel
def _has_passed(first: int, second: int) -> bool:
    key = _key(first, second)
    return load_unordered(_passed_address() + 8 * (key % _SLOTS)) == key


@kernel
def _require(call: Call, first: int, second: int) -> None:
    if not _has_passed(first, second) and _judge_in_python(address_of(call), first, second) != DONE:
        fail(call, 0)


@inlined_kernel
def are_known_to_agree(first: int, second: int) -> bool:
    """True only if `require_same_system` would pass at once."""
    return first == second or first == 0 or second == 0 or _has_passed(first, second)


@inlined_kernel
def is_known_as_degrees(srid: int) -> bool:
    """True only if `require_degrees` would pass at once."""
    return srid in (0, WGS84) or _has_passed(srid, 0)


@inlined_kernel
def require_same_system(call: Call, first: int, second: int) -> None:
    if first != second and first != 0 and second != 0:
        _require(call, first, second)


@inlined_kernel
def require_degrees(call: Call, value: Span) -> None:
    """Refuse a value whose SRID is neither 0 nor longitude and latitude."""
    srid = srid_of(call, value)
    if not is_known_as_degrees(srid):
        _require(call, srid, 0)


@inlined_kernel
def on_globe(call: Call, value: Span) -> Span:
    """The value itself, unless `require_degrees` refuses it or it has a latitude beyond a pole."""
    require_degrees(call, value)
    _, south, _, north = planar_bounds(call, value)
    if south < -POLE or north > POLE:
        call.y = north if north > POLE else south
        fail(call, _BEYOND_POLE)
    return value


ON_GLOBE = row_kernel(on_globe, [GeometryType()], GeometryType())


def check_on_globe(values: pa.Array) -> pa.Array:
    """`on_globe` for a batch. Raises RowFailure."""
    return ON_GLOBE(values, blame_row=True)


def meeting_arguments(kinds: Sequence[DataType]) -> tuple[int, int]:
    """A bit for each argument that is a shape, and one for each that is a list of them; 0 and 0 if no two meet."""
    singles = sum(1 << place for place, kind in enumerate(kinds) if kind in _SHAPES)
    list_types = [ArrayType(shape) for shape in _SHAPES]
    lists = sum(1 << place for place, kind in enumerate(kinds) if kind in list_types)
    return (singles, lists) if lists or singles.bit_count() > 1 else (0, 0)


@inlined_kernel
def _joined(call: Call, common: int, value: Span) -> int:
    srid = srid_of(call, value)
    require_same_system(call, common, srid)
    return common or srid


@inlined_kernel
def _common_srid(call: Call, singles: int, lists: int, row: int) -> int:
    """The first SRID other than 0 among a row's arguments, once all the others are known to agree with it."""
    common, place = 0, 0
    while (singles | lists) >> place:
        column = call.columns[place]
        if singles >> place & 1 and is_present(column, row):
            common = _joined(call, common, span_at(column, row))
        elif lists >> place & 1 and is_present(column, row):
            members = spans_at(column, row)
            for i in range(members.start, members.stop):
                if is_present(members.column, i):
                    common = _joined(call, common, span_at(members.column, i))
        place += 1
    return common


@kernel
def check_rows(call: Call, singles: int, lists: int) -> None:
    """Fail on the first row whose arguments are in different systems. See `meeting_arguments`."""
    for row in range(call.rows):
        call.row = row
        if singles == 0b11 and lists == 0:  # as for a predicate: constants let the compiler unroll the loop
            _common_srid(call, 0b11, 0, row)
        else:
            _common_srid(call, singles, lists, row)


@inlined_kernel
def _labelled(call: Call, value: Span, srid: int) -> Span:
    return value if srid == 0 or srid_of(call, value) else with_srid(call, value, srid)


@kernel
def label_results(call: Call, singles: int, lists: int) -> None:
    """Give a result that has no SRID that of the row's arguments, as when only the second of them has one."""
    spans = integers(call.results)
    for row in range(call.rows):
        if is_set(call.validity.address, row):
            value = Span(spans[2 * row], spans[2 * row + 1])
            set_span(call, row, _labelled(call, value, _common_srid(call, singles, lists, row)))


_LABELLED = row_kernel(_labelled, [GeometryType(), LongType()], GeometryType())


def labelled(results: pa.Array, srids: np.ndarray) -> pa.Array:
    """`label_results` for a batch, given `common_srids`."""
    return _LABELLED(results, from_numpy(srids)) if srids.any() else results


@inlined_kernel
def _list_rows(call: Call, singles: int, lists: int) -> None:
    for row in range(call.rows):
        call.row = row
        integers(call.results)[row] = _common_srid(call, singles, lists, row)


@EntryPoint
def _list_common_srids(call: int, singles: int, lists: int) -> int:
    return fails(_list_rows, (records(Call, call)[0], singles, lists))


def common_srids(kinds: Sequence[DataType], arrays: Sequence[pa.Array], rows: int) -> np.ndarray:
    """`check_rows` for a batch, with the SRID that each row's arguments share. Raises RowFailure."""
    srids, (singles, lists) = np.zeros(rows, np.int64), meeting_arguments(kinds)
    with arrow_call(kinds, arrays, rows) as call:
        call.results = pointer_to(srids)
        if _list_common_srids(ctypes.addressof(call), singles, lists):
            raise RowFailure(call.row, failure(call))
    return srids
