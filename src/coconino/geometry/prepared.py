"""A geometry prepared for predicates and distances, as in JTS: an R-tree over short runs of its edges.

A run is up to 16 consecutive edges of one path, or a lone point. Runs stay in path order, except that more than 64
parts are sorted along a Z-order curve. An empty geometry has no runs. It points to the vertices, so the value must
outlast its prepared form. In kernels, a variable named `shape` holds a PreparedGeometry.

Finding a geometry's bounds already reads every vertex, so preparing costs little more than that. Every geometry is
therefore prepared, and a predicate runs the same code whether or not its argument came from an index.
"""

import math

from coconino.geometry.boxes import Node, pack, packed_size, set_box
from coconino.geometry.wkb import (
    HOLE,
    POINT,
    POLYGON,
    TYPE_MASK,
    XY_BYTES,
    Walk,
    is_plain_point,
    next_path,
    plain_xy,
    start_walk,
    type_word,
)
from coconino.native.call import Buffer, Call, Span, allocate, compare_bytes, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import (
    Pointer,
    Record,
    address_of,
    copy_bytes,
    doubles,
    fill_bytes,
    greatest,
    integers,
    local,
    records,
    size_of,
    widen_box,
)

RUN_EDGES = 16
_FEW_PARTS, _MOST_CELL_BITS = 64, 10
_WORTH_KEEPING = 4096  # bytes; a smaller constant is simply prepared again in each batch


class Run(Record):
    """Consecutive vertices of one path, or a lone point."""

    vertices: int
    count: int
    stride: int
    role: int
    polygon: int  # which of the geometry's polygons a ring belongs to
    starts_path: bool
    ends_path: bool


class PreparedGeometry(Record):
    address: int  # of the value
    length: int
    geometry_type: int
    dimension: int  # the highest among its parts, or -1 if it is empty
    runs: Pointer[Run]
    run_count: int
    nodes: Pointer[Node]  # node i is the box of run i
    root: int


class Slot(Record):
    """Room for one prepared geometry at a time.

    Given the same value again, as a constant is, it is not prepared again.
    """

    shape: PreparedGeometry
    run_buffer: Buffer
    node_buffer: Buffer
    copy: Buffer
    spare: Buffer
    batch: int
    given: int  # the address it was last given, which differs from the shape's if that is on `copy`


class Workspace(Record):
    """The memory that geometry kernels keep in their Call, from row to row and from batch to batch."""

    first: Slot
    second: Slot
    scratch: Buffer  # for any kernel, so it may be overwritten by the next that is called
    deferred_pairs: Buffer
    ranking: Buffer  # the heap of a KNN search
    sized_batch: int  # the last batch whose results were found to fit


@kernel
def _new_workspace(call: Call) -> None:
    address = allocate(call, call.lasting, size_of(Workspace))
    fill_bytes(address, 0, size_of(Workspace))
    space = records(Workspace, address)[0]
    _make_room(call, space.first, 1)
    _make_room(call, space.second, 1)
    call.state = address


@inlined_kernel
def workspace(call: Call) -> Workspace:
    if call.state == 0:
        _new_workspace(call)
    return records(Workspace, call.state)[0]


@inlined_kernel
def _make_room(call: Call, slot: Slot, runs: int) -> None:
    slot.shape.runs = records(Run, reserve(call, slot.run_buffer, runs * size_of(Run)))
    slot.shape.nodes = records(Node, reserve(call, slot.node_buffer, packed_size(runs) * size_of(Node)))


@inlined_kernel
def bounds(shape: PreparedGeometry) -> Node:
    """The box of a shape that is not empty."""
    return shape.nodes[shape.root]


@inlined_kernel
def is_point(shape: PreparedGeometry) -> bool:
    return shape.dimension == 0 and shape.run_count == 1


@inlined_kernel
def run_vertex(run: Run, i: int) -> tuple[float, float]:
    xy = doubles(run.vertices + i * run.stride)
    return xy[0], xy[1]


@inlined_kernel
def prepare_point(slot: Slot, value: Span, ordinates: int) -> PreparedGeometry:
    """Prepare a point whose ordinates the caller has at hand, without touching its value."""
    shape = slot.shape
    x = doubles(ordinates)[0]
    y = doubles(ordinates)[1]
    run, node = shape.runs[0], shape.nodes[0]
    slot.given = 0
    shape.address, shape.length, shape.geometry_type, shape.root = value.address, value.length, POINT, 0
    shape.run_count = 0 if math.isnan(x) or math.isnan(y) else 1
    shape.dimension = shape.run_count - 1
    run.vertices, run.count, run.stride, run.role, run.starts_path = ordinates, 1, XY_BYTES, POINT, True
    set_box(node, x, y, x, y)
    node.first = node.count = 0
    return shape


@inlined_kernel
def _measure_run(run: Run, node: Node) -> None:
    box = local(Node)
    vertices = run.vertices
    stride = run.stride
    x, y = run_vertex(run, 0)
    set_box(box, x, y, x, y)
    for i in range(1, run.count):
        widen_box(box, vertices + i * stride)
    set_box(node, box.xmin, box.ymin, box.xmax, box.ymax)


@inlined_kernel
def _starts_part(shape: PreparedGeometry, role: int) -> bool:
    """Whether a path starts a part that may be sorted: a hole of a lone polygon, or else anything but a hole."""
    return (role == HOLE) == (shape.geometry_type == POLYGON)


@inlined_kernel
def _z_order_cell(box: Node, extent: Node, bits: int) -> int:
    across = (box.xmin - extent.xmin) / (extent.xmax - extent.xmin)
    up = (box.ymin - extent.ymin) / (extent.ymax - extent.ymin)
    cell = 0
    for _ in range(bits):  # by comparisons alone, so that even a NaN has a cell
        cell = 4 * cell + 2 * (across >= 0.5) + (up >= 0.5)
        across, up = 2 * across - (across >= 0.5), 2 * up - (up >= 0.5)
    return cell


@kernel
def _sort_parts(call: Call, slot: Slot, parts: int) -> None:
    """Sort whole parts by Z-order with a counting sort, and rebuild the tree.

    In their given order, scattered islands give parent boxes that rule nothing out.
    """
    shape, count, bits = slot.shape, slot.shape.run_count, 1
    while bits < _MOST_CELL_BITS and 1 << 2 * bits < 4 * parts:
        bits += 1
    cells = 1 << 2 * bits
    run_bytes = count * size_of(Run)
    node_bytes = count * size_of(Node)
    spare = reserve(call, slot.spare, run_bytes + node_bytes + 8 * (cells + 1))
    runs = records(Run, spare)
    nodes = records(Node, spare + run_bytes)
    starts = spare + run_bytes + node_bytes
    copy_bytes(spare, address_of(shape.runs), run_bytes)
    copy_bytes(spare + run_bytes, address_of(shape.nodes), node_bytes)
    fill_bytes(starts, 0, 8 * (cells + 1))
    next_free, cell = integers(starts), 0
    for i in range(count):
        if runs[i].starts_path and _starts_part(shape, runs[i].role):
            cell = _z_order_cell(nodes[i], bounds(shape), bits)
        nodes[i].first = cell
        next_free[cell + 1] += 1
    for cell in range(cells):
        next_free[cell + 1] += next_free[cell]
    for i in range(count):
        position = next_free[nodes[i].first]
        next_free[nodes[i].first] += 1
        shape.runs[position], shape.nodes[position] = runs[i], nodes[i]
        shape.nodes[position].first = position
    pack(shape.nodes, count)


@kernel
def _prepare_any(call: Call, slot: Slot, value: Span) -> None:
    shape = slot.shape
    new_batch, slot.batch, slot.given = slot.batch != call.batch, call.batch, 0
    given = value.address
    if new_batch and value.length > _WORTH_KEEPING:
        # A large constant moves between batches, so it is prepared on a copy and recognised by its bytes.
        kept = shape.address == slot.copy.address and shape.length == value.length
        if kept and compare_bytes(shape.address, given, value.length) == 0:
            slot.given = given
            return
        value = Span(reserve(call, slot.copy, value.length), value.length)
        copy_bytes(value.address, given, value.length)
    shape.length, shape.geometry_type = 0, type_word(call, value) & TYPE_MASK  # no length until it is whole
    walk = start_walk(local(Walk), value)
    runs = 0
    parts = 0
    polygon = 0
    dimension = -1
    while next_path(call, walk):
        parts += _starts_part(shape, walk.role)
        polygon += walk.role == POLYGON
        dimension = 2 if walk.role >= POLYGON else max(dimension, walk.role - POINT)
        _make_room(call, slot, runs + walk.count // RUN_EDGES + 1)
        start = 0
        while start == 0 or start < walk.count - 1:
            run, node = shape.runs[runs], shape.nodes[runs]
            run.vertices, run.stride = walk.vertices + start * walk.stride, walk.stride
            run.count, run.role, run.polygon = min(RUN_EDGES + 1, walk.count - start), walk.role, polygon
            run.starts_path, run.ends_path = start == 0, start + run.count == walk.count
            _measure_run(run, node)
            node.first, node.count = runs, 0
            runs += node.xmin <= node.xmax and node.ymin <= node.ymax  # a run whose box has a NaN is left out
            start += RUN_EDGES
    shape.address, shape.length, shape.dimension = value.address, value.length, dimension
    shape.run_count, shape.root = runs, pack(shape.nodes, runs) if runs > 1 else 0
    if min(parts, runs) > _FEW_PARTS:
        _sort_parts(call, slot, parts)
    if is_point(shape):  # as an index sees it, even if it is in a collection
        shape.geometry_type = POINT
    slot.given = given


@inlined_kernel
def prepare(call: Call, slot: Slot, value: Span) -> PreparedGeometry:
    """The prepared form of a value, which lasts until the slot is used again."""
    if is_plain_point(value):
        return prepare_point(slot, value, plain_xy(value))
    if slot.given != value.address or slot.shape.length != value.length or slot.batch != call.batch:
        _prepare_any(call, slot, value)
    return slot.shape


@inlined_kernel
def prepare_pair(call: Call, a: Span, b: Span) -> tuple[PreparedGeometry, PreparedGeometry]:
    space = workspace(call)
    return prepare(call, space.first, a), prepare(call, space.second, b)


@inlined_kernel
def is_point_beyond(call: Call, a: Span, b: Span, reach: float) -> bool:
    """True only if `a` or `b` is a plain point further than `reach` from the other's box.

    This cheap test rejects most rows of a spatial filter.
    """
    is_first = is_plain_point(a)
    if not (is_first or is_plain_point(b)):
        return False
    point, other = (a, b) if is_first else (b, a)
    x, y = doubles(plain_xy(point))[0], doubles(plain_xy(point))[1]
    if is_plain_point(other):
        xmin, ymin = xmax, ymax = doubles(plain_xy(other))[0], doubles(plain_xy(other))[1]
    else:
        shape = prepare(call, workspace(call).second if is_first else workspace(call).first, other)
        if shape.run_count == 0:
            return False
        xmin, ymin, xmax, ymax = bounds(shape).xmin, bounds(shape).ymin, bounds(shape).xmax, bounds(shape).ymax
    return greatest(greatest(xmin - x, x - xmax), greatest(ymin - y, y - ymax)) > with_margin(reach)


@inlined_kernel
def with_margin(reach: float) -> float:
    """A distance, enlarged by more than rounding and underflow can add to one."""
    return reach * (1 + 1e-15) + 1e-150


@inlined_kernel
def copied_size(shape: PreparedGeometry) -> int:
    """The bytes that `copy_shape` writes."""
    return size_of(PreparedGeometry) + shape.run_count * size_of(Run) + (shape.root + 1) * size_of(Node)


@kernel
def copy_shape(shape: PreparedGeometry, value: Span, address: int) -> None:
    """Copy a shape to `address`, so that it outlasts its slot and depends on `value` alone."""
    runs = address + size_of(PreparedGeometry)
    nodes = runs + shape.run_count * size_of(Run)
    records(PreparedGeometry, address)[0] = shape
    copy_bytes(runs, address_of(shape.runs), shape.run_count * size_of(Run))
    copy_bytes(nodes, address_of(shape.nodes), (shape.root + 1) * size_of(Node))
    copy = records(PreparedGeometry, address)[0]
    copy.address, copy.runs, copy.nodes = value.address, records(Run, runs), records(Node, nodes)
    for i in range(shape.run_count):
        copy.runs[i].vertices += value.address - shape.address
