"""Probe kernels: `probe(index id, geometry, radius)` gives the list of indexed rows that match.

This is the loop over a batch. `overlap` and `nearest` supply the search for one row. A NULL row gives an empty list,
never NULL, and for an outer join NO_MATCH is appended as the index's `Padding` says.
"""

import math
from collections.abc import Callable

from coconino.geometry.predicates.fallback import resolve_deferred
from coconino.geometry.prepared import workspace
from coconino.geometry.wkb import PLAIN_POINT_BYTES
from coconino.join.condition import Padding
from coconino.join.indexed import Indexed, check_probe
from coconino.native.call import Call, Span, emit, is_present, reserve, set_span, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.handles import Handle, check, run_pinned
from coconino.native.kernel import Kernel
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import (
    Record,
    address_of,
    atomic_add,
    doubles,
    integers,
    load_unordered,
    local,
    offset_of,
    prefetch,
    records,
)
from coconino.types import ArrayType, DoubleType, GeometryType, LongType

NO_MATCH = -1
_AHEAD = 8  # rows, to prefetch
_CANDIDATES, _MATCHES = offset_of(Indexed, "candidates"), offset_of(Indexed, "matches")
_ALWAYS, _IF_UNMATCHED = int(Padding.ALWAYS), int(Padding.IF_UNMATCHED)


class Matches(Record):
    """The matches of a batch so far. They are in the workspace's scratch buffer."""

    count: int
    candidates: int
    # For a nearest-neighbour search: the last point that was asked about, and how far its k-th neighbour was.
    x: float
    y: float
    reach: float


@inlined_kernel
def add_match(call: Call, found: Matches, row: int) -> None:
    integers(reserve(call, workspace(call).scratch, 8 * found.count + 8))[found.count] = row
    found.count += 1


@kernel
def _deliver(call: Call, index: Indexed, found: Matches) -> None:
    """Turn the matches into one list for each row. Until now a row's result held where its matches end."""
    matches = integers(workspace(call).scratch.address)
    pairs, count = resolve_deferred(call)
    for i in range(count):
        if not pairs[i].answer:
            matches[pairs[i].match] = NO_MATCH
    lists = emit(call, 8 * (found.count + call.rows)).address
    written = stop = total = 0
    for row in range(call.rows):
        start = stop
        stop = integers(call.results)[2 * row]
        first = written
        for i in range(start, stop):
            integers(lists)[written] = matches[i]
            written += matches[i] != NO_MATCH  # without a branch, a rejected pair is overwritten by the next
        total += written - first
        if index.padding == _ALWAYS or (index.padding == _IF_UNMATCHED and written == first):
            integers(lists)[written] = NO_MATCH
            written += 1
        set_span(call, row, Span(lists + 8 * first, 8 * (written - first)))
    atomic_add(address_of(index) + _CANDIDATES, found.candidates)
    atomic_add(address_of(index) + _MATCHES, total)


@inlined_kernel
def _probe_rows(call: Call, handle: Handle, search: Callable[..., None], test: Callable[..., object]) -> None:
    index = records(Indexed, handle.address)[0]
    geometries = call.columns[1]
    radii = call.columns[2]
    found = local(Matches)
    found.count, found.candidates, found.x, found.y, found.reach = 0, 0, 0.0, 0.0, math.inf
    handle_id = integers(call.columns[0].data)[0]
    stops = call.stops
    seen = call.stops_seen
    accepted = 0
    for row in range(call.rows):
        call.row = row
        if load_unordered(address_of(handle)) != handle_id or load_unordered(stops) != seen:
            check(call, handle, handle_id)
        if row + _AHEAD < call.rows:  # a sort leaves the bytes scattered: this makes such a probe five times as fast
            ahead = span_at(geometries, row + _AHEAD).address
            prefetch(ahead)
            prefetch(ahead + PLAIN_POINT_BYTES - 1)
        if is_present(geometries, row) and is_present(radii, row):
            value = span_at(geometries, row)
            accepted = check_probe(call, index, value, accepted)
            search(test, call, index, value, doubles(radii.data)[row], found)
        integers(call.results)[2 * row] = found.count
    _deliver(call, index, found)


def probe_kernel(search: Callable[..., None], test: Callable[..., object]) -> Kernel:
    """The kernel that runs `search(test, call, index, value, radius, found)` for each row. NULLs match nothing."""

    def run(address: int) -> int:
        return run_pinned(_probe_rows, address, (search, test))

    run.__module__, run.__qualname__ = test.__module__, f"probe{test.__name__}"
    return Kernel(EntryPoint(run), (LongType(), GeometryType(), DoubleType()), ArrayType(LongType()))
