"""The DE-9IM matrix of two geometries of any types, exactly.

Edges cut the plane into nodes, pieces of edges, and faces. Each of those lies wholly in the interior, the boundary or
the exterior of each geometry, so one probe of each gives the matrix. Only where edges meet can anything change.

A collection is the union of its members: an edge between two of its polygons is interior, its areas hide the lines
and points in them, and its lines hide points. The boundary of lines is the ends that occur an odd number of times
(the mod-2 rule). GEOS 3.14 can miss that boundary, and be misled by a collection's points.

A matrix is an integer with three bits for each of its nine entries, one for each dimension that was found.
"""

from coconino.geometry.boxes import STACK_DEPTH, Node, overlaps
from coconino.geometry.predicates.location import BOUNDARY, EXTERIOR, INTERIOR
from coconino.geometry.predicates.probes import (
    AT_LINE_END,
    IN_AREA,
    LEFT,
    ON_RING,
    RIGHT,
    Edge,
    Probe,
    Search,
    edge_count,
    end_sides,
    find,
    has_length,
    is_at,
    is_on,
    move_along,
    next_run,
    put_at_crossing,
    put_at_vertex,
    read_edge,
    set_box_around,
    start_search,
)
from coconino.geometry.predicates.relations import (
    CONTAINS,
    COVERED_BY,
    COVERS,
    CROSSES,
    EQUALS,
    TOUCHES,
    WITHIN,
    intersects,
)
from coconino.geometry.prepared import PreparedGeometry, Run, bounds, run_vertex
from coconino.geometry.wkb import COLLECTION, LINE, POINT
from coconino.native.call import Call, Span, check_stopped, emit
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, Reference, local, octets, stack_words

_SYMBOLS = ord("F"), ord("0"), ord("1"), ord("1"), ord("2"), ord("2"), ord("2"), ord("2")  # by an entry's bits


class _Pass(Record):
    """A pass along the edges of one geometry."""

    own: Reference[PreparedGeometry]
    other: Reference[PreparedGeometry]
    is_swapped: bool  # whether `own` is the second geometry
    matrix: int
    probe: Probe


@inlined_kernel
def _entry(matrix: int, in_a: int, in_b: int) -> int:
    return (matrix >> 3 * (3 * in_a + in_b)) & 7


@kernel
def _note(state: _Pass, own: int, other: int, dimension: int) -> None:
    """Record that a location in `own` meets a location in `other`, in a set of this dimension."""
    in_a, in_b = (other, own) if state.is_swapped else (own, other)
    state.matrix |= 1 << (3 * (3 * in_a + in_b) + dimension)


@kernel
def _is_covered(probe: Probe, shape: PreparedGeometry, ax: float, ay: float, bx: float, by: float, side: int) -> bool:
    """Whether an area covers the face on one side of the edge from a to b, just after the probe's node."""
    move_along(probe, ax, ay, bx, by, side)
    is_covered = find(probe, shape) & IN_AREA != 0
    probe.is_moved, probe.side = False, 0
    return is_covered


@kernel
def _is_surrounded(probe: Probe, shape: PreparedGeometry) -> bool:
    """Whether areas cover all faces around a node on a ring. Each face is left of some edge that leaves the node."""
    edge = local(Edge)
    search = start_search(local(Search), shape, stack_words(STACK_DEPTH), probe.box)
    has_faces = False
    while next_run(search, shape):
        for i in range(edge_count(search.run)):
            if search.run.role > LINE and read_edge(edge, search.run, i) and is_on(probe, edge):
                for ax, ay, bx, by in ((edge.ax, edge.ay, edge.bx, edge.by), (edge.bx, edge.by, edge.ax, edge.ay)):
                    if not is_at(probe, bx, by):
                        has_faces = True
                        if not _is_covered(probe, shape, ax, ay, bx, by, LEFT):
                            return False
    return has_faces


@kernel
def _locate_node(probe: Probe, shape: PreparedGeometry) -> int:
    found = find(probe, shape)
    if found & ON_RING:
        return INTERIOR if shape.geometry_type == COLLECTION and _is_surrounded(probe, shape) else BOUNDARY
    if found & AT_LINE_END and not found & IN_AREA:
        return BOUNDARY
    return INTERIOR if found else EXTERIOR


@kernel
def _locate_piece(probe: Probe, shape: PreparedGeometry, edge: Edge) -> tuple[int, int, int]:
    """The locations of the piece of an edge after the probe's node, and of the faces to its left and right."""
    move_along(probe, edge.ax, edge.ay, edge.bx, edge.by, 0)
    found = find(probe, shape)
    probe.is_moved = False
    if not found & ON_RING:
        face = INTERIOR if found & IN_AREA else EXTERIOR
        return INTERIOR if found else EXTERIOR, face, face
    left = _is_covered(probe, shape, edge.ax, edge.ay, edge.bx, edge.by, LEFT)
    right = _is_covered(probe, shape, edge.ax, edge.ay, edge.bx, edge.by, RIGHT)
    return INTERIOR if left and right else BOUNDARY, INTERIOR if left else EXTERIOR, INTERIOR if right else EXTERIOR


@kernel
def _note_node(state: _Pass, edge: Edge) -> None:
    """Note the probe's node, and what follows it along an edge."""
    probe = state.probe
    _note(state, _locate_node(probe, state.own), _locate_node(probe, state.other), 0)
    if not is_at(probe, edge.bx, edge.by):
        own, other = _locate_piece(probe, state.own, edge), _locate_piece(probe, state.other, edge)
        for i in range(3):
            _note(state, own[i], other[i], 2 if i else 1)


@kernel
def _note_vertex(state: _Pass, edge: Edge, x: float, y: float) -> None:
    put_at_vertex(state.probe, x, y)
    _note_node(state, edge)


@kernel
def _note_meetings(state: _Pass, edge: Edge, shape: PreparedGeometry) -> bool:
    """Note each node that a shape makes between the ends of an edge. Returns whether the edge's start may be on it."""
    box = local(Node)
    met = local(Edge)
    met_box = local(Node)
    probe = state.probe
    set_box_around(box, edge)
    search = start_search(local(Search), shape, stack_words(STACK_DEPTH), box)
    may_start_on = False
    while next_run(search, shape):
        for i in range(edge_count(search.run)):
            is_somewhere = read_edge(met, search.run, i)
            set_box_around(met_box, met)
            if not (is_somewhere and overlaps(box, met_box)):
                continue
            start, end = end_sides(met, edge)
            met_start, met_end = end_sides(edge, met)
            may_start_on |= start == 0
            if start * end < 0 and met_start * met_end < 0:
                put_at_crossing(probe, edge, met)
                _note_node(state, edge)
            for side, x, y in ((met_start, met.ax, met.ay), (met_end, met.bx, met.by)):
                is_an_end = (x == edge.ax and y == edge.ay) or (x == edge.bx and y == edge.by)
                if side == 0 and not is_an_end and box.xmin <= x <= box.xmax and box.ymin <= y <= box.ymax:
                    _note_vertex(state, edge, x, y)
    return may_start_on


@kernel
def _note_near_run(state: _Pass, run: Run) -> None:
    edge, is_known = local(Edge), False
    for i in range(edge_count(run)):
        if not read_edge(edge, run, i):
            is_known = False
            continue
        may_change = not has_length(edge) or _note_meetings(state, edge, state.other)
        if has_length(edge) and state.own.geometry_type == COLLECTION:  # only there can one member hide part of another
            may_change |= _note_meetings(state, edge, state.own)
        if may_change or not is_known:
            _note_vertex(state, edge, edge.ax, edge.ay)
        is_known = has_length(edge)
    if run.ends_path and is_known:
        _note_vertex(state, edge, edge.bx, edge.by)


@kernel
def _note_far_run(state: _Pass, run: Run) -> None:
    """Note a run that lies in the other geometry's exterior.

    Another member of a collection may cover the run. But that is in the exterior too, with at least its dimension.
    """
    _note(state, INTERIOR, EXTERIOR, min(run.role - POINT, 2))
    if run.role > LINE:
        _note(state, BOUNDARY, EXTERIOR, 1)
    for is_end, i in ((run.starts_path, 0), (run.ends_path, run.count - 1)):
        if run.role == LINE and is_end and not _has_exterior_boundary(state):
            x, y = run_vertex(run, i)
            put_at_vertex(state.probe, x, y)
            if x == x and y == y:
                _note(state, _locate_node(state.probe, state.own), EXTERIOR, 0)


@inlined_kernel
def _has_exterior_boundary(state: _Pass) -> bool:
    in_a, in_b = (EXTERIOR, BOUNDARY) if state.is_swapped else (BOUNDARY, EXTERIOR)
    return _entry(state.matrix, in_a, in_b) != 0


@kernel
def relate_matrix(call: Call, a: PreparedGeometry, b: PreparedGeometry) -> int:
    state = local(_Pass)
    state.matrix, state.is_swapped = 0, False
    _note(state, EXTERIOR, EXTERIOR, 2)
    meet = a.run_count > 0 and b.run_count > 0 and intersects(a, b)
    for own, other, is_swapped in ((a, b, False), (b, a, True)):
        state.own, state.other, state.is_swapped = own, other, is_swapped
        for i in range(own.run_count):
            check_stopped(call, call.stops, call.stops_seen)
            if meet and overlaps(own.nodes[i], bounds(other)):
                _note_near_run(state, own.runs[i])
            else:
                _note_far_run(state, own.runs[i])
    return state.matrix


@kernel
def matrix_text(call: Call, matrix: int) -> Span:
    text, order = emit(call, 9), (INTERIOR, BOUNDARY, EXTERIOR)
    for i in range(9):
        octets(text.address)[i] = _SYMBOLS[_entry(matrix, order[i // 3], order[i % 3])]
    return text


@kernel
def matrix_shows(matrix: int, relation: int) -> bool:
    """Whether a relation of `relations`, other than INTERSECTS, holds between two geometries that meet."""
    shared = _entry(matrix, INTERIOR, INTERIOR)
    only_a = _entry(matrix, INTERIOR, EXTERIOR) | _entry(matrix, BOUNDARY, EXTERIOR)
    only_b = _entry(matrix, EXTERIOR, INTERIOR) | _entry(matrix, EXTERIOR, BOUNDARY)
    if relation in (CONTAINS, COVERS):
        return only_b == 0 and (relation == COVERS or shared != 0)
    if relation in (WITHIN, COVERED_BY):
        return only_a == 0 and (relation == COVERED_BY or shared != 0)
    if relation == EQUALS:
        return only_a == 0 and only_b == 0
    if relation == TOUCHES or shared == 0:
        return relation == TOUCHES and shared == 0
    of_a = _dimension(shared | _entry(matrix, INTERIOR, BOUNDARY) | _entry(matrix, INTERIOR, EXTERIOR))
    of_b = _dimension(shared | _entry(matrix, BOUNDARY, INTERIOR) | _entry(matrix, EXTERIOR, INTERIOR))
    if relation == CROSSES:
        if of_a < of_b:
            return only_a != 0
        if of_b < of_a:
            return only_b != 0
        return of_a == 1 and _dimension(shared) == 0
    return of_a == of_b and only_a != 0 and only_b != 0 and (of_a != 1 or _dimension(shared) == 1)


@inlined_kernel
def _dimension(entry: int) -> int:
    """The highest dimension in an entry that is not empty."""
    return min(entry >> 1, 2)
