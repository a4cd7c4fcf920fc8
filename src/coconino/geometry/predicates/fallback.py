"""The GEOS fallback: decide the pairs that `relations` leaves UNDECIDED, once for each batch.

A kernel calls `defer` for such a pair and goes on. After its last row, `resolve_deferred` hands all of them to Python.
Two polygonal geometries of ordinary magnitude go to GEOS, through Shapely. All other pairs go to `de9im`, as a kernel
of its own, so that only a query that needs it waits for it to be compiled.
"""

import ctypes
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.codecs.wkb_reader import validated
from coconino.geometry.geos.sanitising import is_extreme, without_empty_members
from coconino.geometry.predicates.de9im import matrix_shows, relate_matrix
from coconino.geometry.predicates.relations import UNDECIDED, YES, relate
from coconino.geometry.prepared import is_point_beyond, prepare_pair, workspace
from coconino.geometry.wkb import MULTIPOLYGON, POLYGON, TYPE_MASK, type_word
from coconino.native.arrow import from_numpy, to_numpy
from coconino.native.call import Call, Span, fail, reserve
from coconino.native.callbacks import DONE, for_kernels
from coconino.native.kernel import row_kernel
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, address_of, octets, records, size_of
from coconino.native.stopping import Pace
from coconino.types import LongType

# Shapely's names, in the order of the codes in `relations`.
_GEOS_NAMES = ("intersects", "contains", "covers", "within", "covered_by", "touches", "crosses", "overlaps", "equals")


class DeferredPair(Record):
    """Two values, as addresses and lengths, and the relation to test them for."""

    relation: int
    a: int
    a_length: int
    b: int
    b_length: int
    row: int
    match: int  # for a join, the pair's index among the batch's matches
    are_areas: int  # whether each is a polygon or a multipolygon
    answer: int


def _test_with_repair(predicate: Any, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Apply a Shapely predicate. GEOS gives up on some collapsed rings, so such a pair is repaired and tested again."""
    try:
        return predicate(a, b)
    except shapely.errors.GEOSException:
        if len(a) > 1:
            return np.concatenate(
                [_test_with_repair(predicate, *each) for each in zip(np.array_split(a, 2), np.array_split(b, 2))]
            )
    return predicate(*map(without_empty_members, shapely.make_valid([a, b], method="structure", keep_collapsed=True)))


def _test_pairs(predicate: Any, shapes: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """NO, YES or UNDECIDED for each pair of indexes into `shapes`. A pair's result never depends on the other pairs."""
    results = np.full(len(a), UNDECIDED)
    firsts = shapes[a]
    seconds = shapes[b]

    def decide(rows: np.ndarray) -> None:
        for part in (rows[start:stop] for start, stop in Pace().slices(len(rows))):
            results[part] = _test_with_repair(predicate, firsts[part], seconds[part])

    is_ordinary = ~is_extreme(shapes)
    is_valid = np.zeros(len(shapes), bool)
    if len(a) >= 4 * len(np.unique(a)):
        # On invalid input a prepared geometry answers otherwise, and not even the same each time.
        is_valid[is_ordinary] = shapely.is_valid(shapes[is_ordinary])
    prepared = is_valid[a] & is_valid[b]
    decide(np.flatnonzero(is_ordinary[a] & is_ordinary[b] & ~prepared))
    shapely.prepare(firsts[prepared])
    decide(np.flatnonzero(prepared))
    return results


def _answer_by_matrix(call: Call, address: int) -> int:
    """Whether the relation holds for the DeferredPair at an address, by its DE-9IM matrix."""
    pair = records(DeferredPair, address)[0]
    a, b = Span(pair.a, pair.a_length), Span(pair.b, pair.b_length)
    first, second = prepare_pair(call, a, b)
    return int(matrix_shows(relate_matrix(call, first, second), pair.relation))


_BY_MATRIX = row_kernel(_answer_by_matrix, (LongType(),), LongType())


def _resolve(address: int, count: int) -> None:
    """Fill in the answers of an array of DeferredPairs."""
    pairs: Any = np.ctypeslib.as_array((DeferredPair * count).from_address(address))
    areas = pairs["are_areas"] != 0
    pairs["answer"] = UNDECIDED
    if areas.any():
        pairs["answer"][areas] = _answer_by_geos(pairs[areas])
    rows = np.flatnonzero(pairs["answer"] == UNDECIDED)
    if len(rows):
        # Sorted, so that a geometry that many rows share is prepared once.
        rows = rows[np.argsort(pairs["a"][rows], kind="stable")]
        addresses = from_numpy(address + rows * pairs.itemsize)
        pairs["answer"][rows] = to_numpy(_BY_MATRIX(addresses), np.int64)


def _answer_by_geos(pairs: np.ndarray) -> np.ndarray:
    count = len(pairs)
    spans = np.concatenate([pairs[[side, f"{side}_length"]].astype("i8,i8") for side in "ab"])
    distinct, indexes = np.unique(spans, return_inverse=True)
    predicate = getattr(shapely, _GEOS_NAMES[pairs["relation"][0]])
    try:
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkb([ctypes.string_at(start, length) for start, length in distinct.tolist()])
            return _test_pairs(predicate, shapes, indexes[:count], indexes[count:])
    except (shapely.errors.GEOSException, NotImplementedError) as error:  # the second is for a curve
        raise GeometryError(f"{str(error).strip()}. Repair invalid geometries first.") from None


_resolve_in_python = for_kernels("coconino_resolve_pairs", _resolve)


@inlined_kernel
def _is_area(call: Call, value: Span) -> bool:
    return type_word(call, value) & TYPE_MASK in (POLYGON, MULTIPOLYGON)


@kernel
def defer(call: Call, relation: int, a: Span, b: Span, match: int) -> None:
    """Leave a pair to be decided after the batch's last row. All pairs of one batch must have the same relation."""
    count, a, b = call.deferred, validated(call, a), validated(call, b)  # GEOS can crash on what this refuses or mends
    pairs = reserve(call, workspace(call).deferred_pairs, (count + 1) * size_of(DeferredPair))
    pair = records(DeferredPair, pairs)[count]
    pair.relation, pair.row, pair.match = relation, call.row, match
    pair.a, pair.a_length, pair.b, pair.b_length = a.address, a.length, b.address, b.length
    pair.are_areas = _is_area(call, a) and _is_area(call, b)
    call.deferred = count + 1


@kernel
def resolve_deferred(call: Call) -> tuple[Pointer[DeferredPair], int]:
    """Decide the batch's deferred pairs. Returns them, and their number."""
    address = workspace(call).deferred_pairs.address
    count = call.deferred
    if count and _resolve_in_python(address_of(call), address, count) != DONE:
        call.row = -1
        fail(call, 0)
    return records(DeferredPair, address), count


@inlined_kernel
def holds(call: Call, relation: int, a: Span, b: Span) -> bool:
    """A predicate's result for the current row, which `resolve_deferred_rows` may still correct."""
    if is_point_beyond(call, a, b, 0.0):
        return False
    first, second = prepare_pair(call, a, b)
    verdict = relate(relation, first, second)
    if verdict == UNDECIDED:
        defer(call, relation, a, b, 0)
    return verdict == YES


@kernel
def resolve_deferred_rows(call: Call) -> None:
    """The `finish` step of a predicate: write the result of each row that `holds` deferred."""
    pairs, count = resolve_deferred(call)
    for i in range(count):
        octets(call.results)[pairs[i].row] = pairs[i].answer
