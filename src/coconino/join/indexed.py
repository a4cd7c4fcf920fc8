"""The indexed input as kernels see it, and the search box by which a row is indexed or looked for.

A search box is a geometry's bounds, grown by its radius and by a margin for rounding. On the sphere, the geometry is a
point and the box is on the map of `great_circle.flatten`.
"""

import math

from coconino.geometry.boxes import Node, set_box
from coconino.geometry.prepared import (
    PreparedGeometry,
    bounds,
    copied_size,
    copy_shape,
    is_point,
    prepare,
    prepare_point,
    with_margin,
    workspace,
)
from coconino.geometry.sphere.great_circle import X_STRETCH, flatten
from coconino.geometry.wkb import is_plain_point, plain_xy, srid_of
from coconino.index.uniform_grid import UniformGrid
from coconino.native.call import OUT_OF_MEMORY, Call, Span, fail, free, is_present, malloc, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import (
    Pointer,
    Record,
    address_of,
    compare_and_swap,
    doubles,
    greatest,
    integers,
    load_published,
    records,
)
from coconino.spatial.systems import on_globe, require_same_system

_SEEN = 1  # in place of the address of a shape that has been needed once


class Indexed(Record):
    """The native half of an `Index`, which all probing threads share."""

    nodes: Pointer[Node]  # an item's `first` is its row
    size: int  # the number of items, which are the first nodes
    root: int
    grid: UniformGrid
    values: Pointer[int]  # an address and a length for each row
    radii: int  # the address of a double for each row, or 0
    shapes: int  # the address of a word for each row: its prepared shape, once it has been needed twice
    keep_from: int  # the length in bytes from which a prepared shape is kept
    boxes_are_points: bool  # each row is a point and its box is that point, so its value need not be read
    srids: Pointer[int]  # those that a probe's SRID must agree with
    srid_count: int
    needs_degrees: bool
    relation: int
    is_first: bool  # whether the indexed geometry is the predicate's first argument
    on_sphere: bool
    k: int
    ties: bool  # whether rows as far away as the k-th match too
    padding: int  # a `Padding`
    one_is_enough: bool  # a probe may stop at its first match, as in a semi join
    cell: Node  # a pair counts only if the lower left corner of its boxes' overlap is in here
    candidates: int  # how many pairs have been tested, by all threads
    matches: int


@inlined_kernel
def given_shape(call: Call, value: Span) -> PreparedGeometry:
    """The prepared form of the probing row's geometry."""
    return prepare(call, workspace(call).first, value)


@inlined_kernel
def check_probe(call: Call, index: Indexed, value: Span, accepted: int) -> int:
    """Refuse a value that is not in the index's coordinate system, and return its SRID.

    `accepted` is the SRID of the row before, which need not be checked again.
    """
    srid = srid_of(call, value)
    if srid != accepted:
        for i in range(index.srid_count):
            require_same_system(call, index.srids[i], srid)
    if index.needs_degrees:
        on_globe(call, value)
    return srid


@inlined_kernel
def search_box(call: Call, value: Span, radius: float, on_sphere: bool, box: Node) -> bool:
    """Set `box` to hold all that is within `radius` of a geometry. False if nothing can match it."""
    if is_plain_point(value):
        return point_search_box(value, radius, on_sphere, box)
    shape = given_shape(call, value)
    if shape.run_count == 0:
        return False
    own = bounds(shape)
    return _widened(own.xmin, own.ymin, own.xmax, own.ymax, radius, on_sphere, box)


@inlined_kernel
def point_search_box(point: Span, radius: float, on_sphere: bool, box: Node) -> bool:
    x, y = doubles(plain_xy(point))[0], doubles(plain_xy(point))[1]
    return not (math.isnan(x) or math.isnan(y)) and _widened(x, y, x, y, radius, on_sphere, box)


@inlined_kernel
def _widened(xmin: float, ymin: float, xmax: float, ymax: float, radius: float, on_sphere: bool, box: Node) -> bool:
    dx = dy = greatest(radius, 0.0)
    if on_sphere:
        xmin, ymin = xmax, ymax = flatten(xmin, ymin)
        dx, dy = dx * X_STRETCH + 1e-7, dy + 1e-7  # the haversine formula loses half its digits at the antipode
    elif radius != 0:
        dx = dy = with_margin(dx)
    if dx == math.inf:
        set_box(box, -dx, -dx, dx, dx)
    else:
        set_box(box, xmin - dx, ymin - dy, xmax + dx, ymax + dy)
    return box.xmin <= box.xmax and box.ymin <= box.ymax


class BoxOutput(Record):
    """Where `write_boxes` puts the search boxes of a batch of geometries and radii, and what it finds out."""

    items: Pointer[Node]  # one for each row that can match
    values: Pointer[int]  # an address and a length for each row
    first_row: int
    on_sphere: bool
    count: int
    all_points: bool
    srid: int  # the last one other than 0
    is_mixed: bool  # whether there are others


@inlined_kernel
def _write_boxes(call: Call, output: BoxOutput) -> None:
    geometries = call.columns[0]
    radii = call.columns[1]
    count = 0
    all_points = True
    last_srid, is_mixed = 0, False
    for row in range(call.rows):
        if is_present(geometries, row) and is_present(radii, row):
            value, item = span_at(geometries, row), output.items[count]
            output.values[2 * row], output.values[2 * row + 1] = value
            srid = srid_of(call, value)
            if srid != last_srid and srid != 0:
                last_srid, is_mixed = srid, last_srid != 0
            if search_box(call, value, doubles(radii.data)[row], output.on_sphere, item):
                item.first, item.count = output.first_row + row, 0
                all_points &= is_plain_point(value) or is_point(workspace(call).first.shape)
                count += 1
    output.count, output.all_points, output.srid, output.is_mixed = count, all_points, last_srid, is_mixed


@EntryPoint
def write_boxes(call: int, output: int) -> int:
    return fails(_write_boxes, (records(Call, call)[0], records(BoxOutput, output)[0]))


@inlined_kernel
def value_of(index: Indexed, row: int) -> Span:
    return Span(index.values[2 * row], index.values[2 * row + 1])


@kernel
def _prepare_row(call: Call, index: Indexed, row: int) -> PreparedGeometry:
    """Prepare an indexed row. From the second time that it is needed, a copy is kept for all threads."""
    value = value_of(index, row)
    shape = prepare(call, workspace(call).second, value)
    is_worth_keeping = value.length >= index.keep_from and not is_point(shape)
    if is_worth_keeping and compare_and_swap(index.shapes + 8 * row, 0, _SEEN) != 0:
        copy = malloc(copied_size(shape))
        if copy == 0:
            fail(call, OUT_OF_MEMORY)
        copy_shape(shape, value, copy)
        if compare_and_swap(index.shapes + 8 * row, _SEEN, copy) != _SEEN:
            free(copy)  # another thread was quicker
    return shape


@inlined_kernel
def shape_of(call: Call, index: Indexed, item: Node) -> PreparedGeometry:
    """The prepared form of an indexed row's geometry."""
    if index.boxes_are_points:
        return prepare_point(workspace(call).second, Span(0, 0), address_of(item))
    kept = load_published(index.shapes + 8 * item.first)
    return records(PreparedGeometry, kept)[0] if kept > _SEEN else _prepare_row(call, index, item.first)


@EntryPoint
def free_shapes(shapes: int, rows: int) -> int:
    for row in range(rows):
        if integers(shapes)[row] > _SEEN:
            free(integers(shapes)[row])
    return 0
