"""Probe kernels: `probe(index id, geometry, radius)` gives the list of indexed rows that match."""

import math
from collections.abc import Callable

from coconino.geometry.predicates.fallback import answers
from coconino.geometry.shape import workspace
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
    prefetch,
    records,
    size_of,
)
from coconino.types import ArrayType, DoubleType, GeometryType, LongType

NO_MATCH = -1
_AHEAD = 8
_ALWAYS, _IF_UNMATCHED = int(Padding.ALWAYS), int(Padding.IF_UNMATCHED)


class Found(Record):
    """The matches of a batch so far. They are in the workspace's scratch buffer."""

    count: int
    candidates: int
    # For a nearest-neighbour search: the last point that was asked about, and how far its k-th neighbour was.
    x: float
    y: float
    reach: float


@inlined_kernel
def add_match(call: Call, found: Found, row: int) -> None:
    integers(reserve(call, workspace(call).scratch, 8 * found.count + 8))[found.count] = row
    found.count += 1


@kernel
def _deliver(call: Call, index: Indexed, found: Found) -> None:
    """Turn the matches into one list for each row. Until now a row's result held where its matches end."""
    matches = integers(workspace(call).scratch.address)
    questions, count = answers(call)
    for i in range(count):
        if not questions[i].answer:
            matches[questions[i].place] = NO_MATCH
    lists = emit(call, 8 * (found.count + call.rows)).address
    written = stop = total = 0
    for row in range(call.rows):
        start, stop, first = stop, integers(call.results)[2 * row], written
        for i in range(start, stop):
            integers(lists)[written] = matches[i]
            written += matches[i] != NO_MATCH
        total += written - first
        if index.padding == _ALWAYS or (index.padding == _IF_UNMATCHED and written == first):
            integers(lists)[written] = NO_MATCH
            written += 1
        set_span(call, row, Span(lists + 8 * first, 8 * (written - first)))
    counters = address_of(index) + size_of(Indexed) - 16
    atomic_add(counters, found.candidates)
    atomic_add(counters + 8, total)


@inlined_kernel
def _probe_rows(call: Call, handle: Handle, search: Callable[..., None], test: Callable[..., object]) -> None:
    index, geometries, radii, found = (
        records(Indexed, handle.address)[0],
        call.columns[1],
        call.columns[2],
        local(Found),
    )
    found.count, found.candidates, found.x, found.y, found.reach = 0, 0, 0.0, 0.0, math.inf
    handle_id, stops, seen = integers(call.columns[0].data)[0], call.stops, call.stops_seen
    accepted = 0
    for row in range(call.rows):
        call.row = row
        if load_unordered(address_of(handle)) != handle_id or load_unordered(stops) != seen:
            check(call, handle, handle_id)
        if row + _AHEAD < call.rows:  # a sort leaves the bytes scattered: this makes such a probe five times as fast
            ahead = span_at(geometries, row + _AHEAD).address
            prefetch(ahead)
            prefetch(ahead + 20)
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
