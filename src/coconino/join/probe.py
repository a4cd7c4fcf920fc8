"""Probe kernels: `probe(index id, geometry, radius)` gives the list of indexed rows that match."""

from collections.abc import Callable

from coconino.geometry.referee import answers
from coconino.geometry.shape import prepare, workspace
from coconino.join.condition import Padding
from coconino.join.indexed import Indexed
from coconino.native.call import Call, Span, begin_batch, emit, is_present, reserve, set_span, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.handles import Handle, check, pin, unpin
from coconino.native.kernel import Kernel
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import Record, address_of, atomic_add, doubles, integers, local, records, size_of
from coconino.types import ArrayType, DoubleType, GeometryType, LongType

NO_MATCH = -1
_ALWAYS, _IF_UNMATCHED = int(Padding.ALWAYS), int(Padding.IF_UNMATCHED)


class Found(Record):
    """The matches of a batch so far. They are in the workspace's scratch buffer."""

    count: int
    candidates: int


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
def _probe_rows(search: Callable[..., None], test: Callable[..., object], call: Call, handle: Handle) -> None:
    ids, geometries, radii, found = call.columns[0], call.columns[1], call.columns[2], local(Found)
    found.count = found.candidates = 0
    begin_batch(call)
    for row in range(call.rows):
        call.row = row
        check(call, handle, integers(ids.data)[row] if is_present(ids, row) else 0)
        if is_present(geometries, row) and is_present(radii, row):
            shape = prepare(call, workspace(call).first, span_at(geometries, row))
            search(test, call, records(Indexed, handle.address)[0], shape, doubles(radii.data)[row], found)
        integers(call.results)[2 * row] = found.count
    if call.rows:
        _deliver(call, records(Indexed, handle.address)[0], found)


def probe_kernel(search: Callable[..., None], test: Callable[..., object]) -> Kernel:
    """The kernel that runs `search(test, call, index, shape, radius, found)` for each row. NULLs match nothing."""

    def run(address: int) -> int:
        call = records(Call, address)[0]
        handle = pin(call, integers(call.columns[0].data)[0] if call.rows else 0)
        status = fails(_probe_rows, (search, test, call, handle))
        unpin(handle)
        return status

    run.__module__, run.__qualname__ = test.__module__, f"probe{test.__name__}"
    return Kernel(EntryPoint(run), (LongType(), GeometryType(), DoubleType()), ArrayType(LongType()))
