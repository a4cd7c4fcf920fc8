"""Check SRIDs in kernels: that the geometries of one call share a coordinate system, and that degrees are degrees.

SRID 0, equal SRIDs and 4326 are decided by comparing numbers. Any other case goes to `crs.refusals` once. If it passes,
it is noted in a table that all threads read without the GIL.
"""

import ctypes
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from coconino.crs import refusals
from coconino.crs.srids import WGS84
from coconino.geometry.bounds import planar_bounds
from coconino.geometry.parts import with_srid
from coconino.geometry.wkb import HAS_SRID, srid_of
from coconino.native.arrow import RowFailure, arrow_call, from_numpy, pointer_to
from coconino.native.bits import external_words
from coconino.native.call import (
    Call,
    Column,
    Span,
    error_code,
    fail,
    failure,
    is_present,
    is_repeated,
    is_set,
    set_span,
    span_at,
    spans_at,
)
from coconino.native.callbacks import DONE, for_kernels
from coconino.native.compiler import EntryPoint, immortal
from coconino.native.kernel import row_kernel
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import address_of, integers, load_unordered, records, uint32s
from coconino.types import ArrayType, DataType, GeographyType, GeometryType, LongType

POLE = 90 + 1e-9  # files often overshoot it by a rounding error
_BEYOND_POLE = error_code(
    "a latitude is beyond 90 degrees: {y}. X must be the longitude and Y the latitude. Swap them with "
    "ST_FlipCoordinates, or get degrees with ST_Transform."
)
_SHAPES = (GeometryType(), GeographyType())
_SLOTS = 1021
_passed = immortal((ctypes.c_int64 * _SLOTS)())  # a hash table of `_key`s, in which a new one may replace an old one
_passed_address = external_words("coconino_passed_srids", ctypes.addressof(_passed), _SLOTS)


@inlined_kernel
def _key(first: int, second: int) -> int:
    """The table's key for a check. A second SRID of 0 stands for the check that the first is in degrees."""
    return first << 32 | second & 0xFFFFFFFF


def _check_srids(first: int, second: int) -> None:
    if second:
        refusals.require_same_system(first, second)
    else:
        refusals.require_degrees(first)
    _passed[_key(first, second) % _SLOTS] = _key(first, second)


_check_srids_in_python = for_kernels("coconino_check_srids", _check_srids)


@inlined_kernel
def _has_passed(first: int, second: int) -> bool:
    key = _key(first, second)
    return load_unordered(_passed_address() + 8 * (key % _SLOTS)) == key


@kernel
def _require(call: Call, first: int, second: int) -> None:
    if not _has_passed(first, second) and _check_srids_in_python(address_of(call), first, second) != DONE:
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


def same_crs_arguments(data_types: Sequence[DataType]) -> tuple[int, int]:
    """The arguments that must share a coordinate system, as two bit masks: single geometries, and lists of them.

    Geographies count too. Both masks are 0 if there is no list and at most one geometry, so nothing to compare.
    """
    singles = sum(1 << position for position, data_type in enumerate(data_types) if data_type in _SHAPES)
    list_types = [ArrayType(shape) for shape in _SHAPES]
    lists = sum(1 << position for position, data_type in enumerate(data_types) if data_type in list_types)
    return (singles, lists) if lists or singles.bit_count() > 1 else (0, 0)


@inlined_kernel
def _merge_srid(call: Call, common: int, value: Span) -> int:
    srid = srid_of(call, value)
    require_same_system(call, common, srid)
    return common or srid


@inlined_kernel
def _common_srid(call: Call, singles: int, lists: int, row: int) -> int:
    """The first SRID other than 0 among a row's arguments, once all the others are known to agree with it."""
    common, position = 0, 0
    while (singles | lists) >> position:
        column = call.columns[position]
        if singles >> position & 1 and is_present(column, row):
            common = _merge_srid(call, common, span_at(column, row))
        elif lists >> position & 1 and is_present(column, row):
            members = spans_at(column, row)
            for i in range(members.start, members.stop):
                if is_present(members.column, i):
                    common = _merge_srid(call, common, span_at(members.column, i))
        position += 1
    return common


@inlined_kernel
def _is_constant_without_srid(call: Call, column: Column) -> bool:
    return is_repeated(column, call.rows) and srid_of(call, span_at(column, 0)) == 0


@inlined_kernel
def _lack_srids(column: Column, start: int, stop: int) -> bool:
    """Whether some rows are sure to have no SRID. It reads only their flags, which is quicker than comparing."""
    if column.validity or column.offsets:
        return False
    for row in range(start, stop):  # noqa: SIM110  (Numba has no generators)
        if uint32s(span_at(column, row).address + 1)[0] & HAS_SRID:  # DuckDB's layout has room for this in any value
            return False
    return True


@inlined_kernel
def _members_lack_srids(column: Column, rows: int) -> bool:
    for row in range(rows):
        if is_present(column, row):
            members = spans_at(column, row)
            if not _lack_srids(members.column, members.start, members.stop):
                return False
    return True


@kernel
def check_rows(call: Call, singles: int, lists: int) -> bool:
    """Fail on the first row whose arguments are in different systems. See `same_crs_arguments`.

    Returns whether any argument may have an SRID. If none has, no result needs a label.
    """
    is_pair = singles == 0b11 and lists == 0
    if is_pair:
        a, b = call.columns[0], call.columns[1]
        # Such a constant goes with anything. Not reading the rows saves 7% of a filter on six million points.
        if _is_constant_without_srid(call, b) or _is_constant_without_srid(call, a):
            return True
        if _lack_srids(a, 0, call.rows) and _lack_srids(b, 0, call.rows):
            return False
    elif singles == 0 and lists == 0b1 and _members_lack_srids(call.columns[0], call.rows):
        return False
    seen = 0
    for row in range(call.rows):
        call.row = row
        if is_pair:  # as for a predicate: constants let the compiler unroll the loop
            seen |= _common_srid(call, 0b11, 0, row)
        else:
            seen |= _common_srid(call, singles, lists, row)
    return seen != 0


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


def common_srids(data_types: Sequence[DataType], arrays: Sequence[pa.Array], rows: int) -> np.ndarray:
    """`check_rows` for a batch, with the SRID that each row's arguments share. Raises RowFailure."""
    srids = np.zeros(rows, np.int64)
    (singles, lists) = same_crs_arguments(data_types)
    with arrow_call(data_types, arrays, rows) as call:
        call.results = pointer_to(srids)
        if _list_common_srids(ctypes.addressof(call), singles, lists):
            raise RowFailure(call.row, failure(call))
    return srids
