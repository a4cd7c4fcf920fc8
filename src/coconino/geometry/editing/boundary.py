"""The OGC boundary of a geometry, with its SRID, Z and M.

| Input | Boundary |
| points | an empty GeometryCollection |
| lines | a MultiPoint of the ends that occur an odd number of times (the mod-2 rule), so none for a closed line |
| a polygon without holes | its shell, as a LineString |
| other polygons | a MultiLineString of the rings, which is empty if they are |
| a GeometryCollection | an error, unless it is empty |
"""

from coconino.geometry.editing.assembly import Vertex, sort_vertices, write_vertex
from coconino.geometry.parts import geometry_type_of, make_empty
from coconino.geometry.prepared import workspace
from coconino.geometry.wkb import (
    COLLECTION,
    DIMENSIONS,
    HEADER_BYTES,
    LINE,
    MULTILINE,
    MULTIPOINT,
    MULTIPOLYGON,
    POINT,
    POLYGON,
    SRID_PREFIX_BYTES,
    Walk,
    next_path,
    srid_of,
    start_walk,
    up_to,
    vertex,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.call import Call, Span, emit, error_code, fail, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import copy_bytes, local, records, size_of

_NO_BOUNDARY = error_code("a GeometryCollection has no boundary. Take it apart with ST_Dump or ST_CollectionExtract.")


@inlined_kernel
def _rings(call: Call, value: Span, walk: Walk, count: int, dimensions: int) -> Span:
    room = emit(call, value.length + HEADER_BYTES * count)
    srid = srid_of(call, value)
    end = room.address
    if count > 1 or geometry_type_of(call, value) == MULTIPOLYGON:
        end = write_count(write_header(end, MULTILINE | dimensions, srid), count)
        srid = 0
    while next_path(call, walk):
        end = write_count(write_header(end, LINE | (walk.word & DIMENSIONS), srid), walk.count)
        copy_bytes(end, walk.vertices, walk.count * walk.stride)
        end += walk.count * walk.stride
    return up_to(room, end)


@inlined_kernel
def _odd_ends(call: Call, value: Span, walk: Walk, count: int, dimensions: int) -> Span:
    """The ends that occur an odd number of times: in order for a line, and sorted by X and then Y for a multiline."""
    scratch = reserve(call, workspace(call).scratch, 2 * count * size_of(Vertex))
    ends = records(Vertex, scratch)
    for i in range(count):
        if i & 1 == 0:
            next_path(call, walk)
        end_index, entry = (i & 1) * (walk.count - 1), ends[i]
        entry.y, entry.x = vertex(walk, end_index)  # the sort is by its y first
        entry.address, entry.word = walk.vertices + end_index * walk.stride, walk.word
    if geometry_type_of(call, value) == MULTILINE:
        ends = sort_vertices(ends, records(Vertex, scratch + count * size_of(Vertex)), count)[0]
    kept = first = 0
    for i in range(1, count + 1):
        if i == count or ends[i].x != ends[first].x or ends[i].y != ends[first].y:
            ends[kept].address, ends[kept].word = ends[first].address, ends[first].word
            kept, first = kept + ((i - first) & 1), i
    room = emit(call, SRID_PREFIX_BYTES + kept * (HEADER_BYTES + vertex_size(dimensions)))
    word = MULTIPOINT | dimensions if kept else MULTIPOINT
    end = write_count(write_header(room.address, word, srid_of(call, value)), kept)
    for i in range(kept):
        end = write_vertex(write_header(end, POINT | dimensions, 0), dimensions, ends[i].address, ends[i].word)
    return up_to(room, end)


@kernel
def boundary_of(call: Call, value: Span) -> Span:
    walk = start_walk(local(Walk), value)
    geometry_type = geometry_type_of(call, value)
    paths, dimensions = 0, 0
    while next_path(call, walk):
        paths += 1
        dimensions |= walk.word & DIMENSIONS
    start_walk(walk, value)
    if geometry_type in (LINE, MULTILINE):
        return _odd_ends(call, value, walk, 2 * paths, dimensions)
    is_polygonal = geometry_type in (POLYGON, MULTIPOLYGON)
    if paths and is_polygonal:
        return _rings(call, value, walk, paths, dimensions)
    if paths and geometry_type == COLLECTION:
        fail(call, _NO_BOUNDARY)
    return make_empty(call, MULTILINE if is_polygonal else COLLECTION, srid_of(call, value))
