"""Call GEOS from a kernel, through its reentrant C API.

That takes no GIL and makes no Python objects. Each call has a GEOS context of its own, so nothing outlasts a row.
Values are validated and lose their empty members first. A GEOS exception becomes a GeometryError.
"""

import ctypes
import math
from typing import Any

from numba import types

from coconino.errors import GeometryError
from coconino.geometry.codecs.wkb_reader import MAX_NESTING, TOO_DEEP, validated
from coconino.geometry.geos.library import geos_function
from coconino.geometry.geos.sanitising import MAX_ORDINATE, OUT_OF_RANGE
from coconino.geometry.parts import drop_empty_members
from coconino.geometry.prepared import workspace
from coconino.geometry.wkb import (
    COUNT_BYTES,
    HAS_M,
    HAS_Z,
    HEADER_BYTES,
    LINE,
    POINT,
    POLYGON,
    SRID_HEADER_BYTES,
    Walk,
    next_path,
    start_walk,
    vertex,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.bits import address_of_external
from coconino.native.call import CALLBACK_ERRORS, Call, Span, error_code, fail, reserve
from coconino.native.compiler import c_callback, external
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import Record, address_of, doubles, integers, local, stack_words

_WORD, _INT, _FLAG, _REAL = types.int64, types.int32, types.int8, types.float64


def _linked(name: str, returns: Any, *parameters: Any) -> Any:
    """`GEOS<name>_r`, which takes a context first."""
    symbol = f"GEOS{name}_r"
    external(symbol, geos_function(symbol), 0)
    return types.ExternalFunction(symbol, returns(_WORD, *parameters))


@c_callback
def _keep_message(message: int, call: int) -> int:
    text = ctypes.string_at(message).decode(errors="replace").strip().rstrip(".")
    CALLBACK_ERRORS[call] = GeometryError(f"{text}. Repair invalid input with ST_MakeValid.")
    return 0


external("coconino_keep_geos_message", _keep_message, 2)
_new_context = external("GEOS_init_r", geos_function("GEOS_init_r"), 0)
_finish = _linked("_finish", types.void)
_on_error = _linked("Context_setErrorMessageHandler", _WORD, _WORD, _WORD)
_from_wkb = _linked("GeomFromWKB_buf", _WORD, _WORD, _WORD)
_destroy = _linked("Geom_destroy", types.void, _WORD)
_type_id, _member_count, _hole_count, _vertex_count = (
    _linked(name, _INT, _WORD)
    for name in ("GeomTypeId", "GetNumGeometries", "GetNumInteriorRings", "GetNumCoordinates")
)
_shell, _sequence = (_linked(name, _WORD, _WORD) for name in ("GetExteriorRing", "Geom_getCoordSeq"))
_member, _hole = (_linked(name, _WORD, _WORD, _INT) for name in ("GetGeometryN", "GetInteriorRingN"))
_copy_vertices = _linked("CoordSeq_copyToBuffer", _INT, _WORD, _WORD, _INT, _INT)
_is_valid, _is_simple = (_linked(name, _FLAG, _WORD) for name in ("isValid", "isSimple"))
_contains = _linked("Contains", _FLAG, _WORD, _WORD)
_intersection, _difference, _union = (
    _linked(name, _WORD, _WORD, _WORD) for name in ("Intersection", "Difference", "Union")
)
_simplify, _simplify_safely = (_linked(name, _WORD, _WORD, _REAL) for name in ("Simplify", "TopologyPreserveSimplify"))
_buffer, _set_precision = (_linked(name, _WORD, _WORD, _REAL, _INT) for name in ("Buffer", "Geom_setPrecision"))
_nearest_points, _repair = (_linked(name, _WORD, _WORD, _WORD) for name in ("NearestPoints", "MakeValidWithParams"))
_line_of, _start_point, _point_on_surface = (
    _linked(name, _WORD, _WORD) for name in ("Geom_createLineString", "GeomGetStartPoint", "PointOnSurface")
)
_polygon_hull = _linked("PolygonHullSimplify", _WORD, _WORD, _INT, _REAL)
_unary_union = _linked("UnaryUnion", _WORD, _WORD)
_new_rules = _linked("MakeValidParams_create", _WORD)
_destroy_rules = _linked("MakeValidParams_destroy", types.void, _WORD)
_set_method, _set_collapsed = (
    _linked(f"MakeValidParams_set{name}", _INT, _WORD, _INT) for name in ("Method", "KeepCollapsed")
)

IS_VALID, IS_SIMPLE, CONTAINS = range(3)
INTERSECTION, DIFFERENCE, UNION, SHORTEST_LINE, CLOSEST_POINT = range(5)  # of two geometries
# Of one geometry and a number.
SIMPLIFY, SIMPLIFY_SAFELY, BUFFER, POINT_ON_SURFACE, REPAIR, ROUND, OUTER_HULL, INNER_HULL = range(5, 13)
_NEED_NUMBERS = SHORTEST_LINE, CLOSEST_POINT, POINT_ON_SURFACE, OUTER_HULL, INNER_HULL  # they refuse NaN
_BY_STRUCTURE = 1  # GEOS_MAKE_VALID_STRUCTURE
_VALID_OUTPUT = 0  # GEOS_PREC_VALID_OUTPUT
QUADRANT_SEGMENTS = 8
_OUT_OF_RANGE = error_code(OUT_OF_RANGE)
_SMALLEST_IN_QUADTREE = 1e-300  # GEOS halves its cells for ever around the least differences between doubles
_TOO_SMALL = error_code("a coordinate is nearer to 0 than 1e-300. Round it with ST_ReducePrecision.")
_TOO_SHORT = error_code("the edges are too short to be measured. Enlarge the geometries with ST_Scale.")
_RAISED = 2
_STACK_WORDS = 2 * (MAX_NESTING + 1)


class _Session(Record):
    """A GEOS context, and the handles of the geometries that one operation holds in it."""

    context: int
    a: int
    b: int
    result: int
    word: int  # the dimensions to write
    size: int  # of what has been written to the scratch buffer
    has_gaps: bool  # whether a Z or M among that is NaN


@kernel
def _safe(call: Call, value: Span) -> Span:
    """A value as GEOS can take it: GEOS can crash on malformed WKB, and an empty member can mislead it."""
    return drop_empty_members(call, validated(call, value))


@kernel
def _begin(call: Call, session: _Session, a: Span, b: Span, is_binary: bool) -> bool:
    """Open a context and read the values into it. Returns whether GEOS could read them."""
    a = _safe(call, a)
    b = _safe(call, b) if is_binary else Span(0, 0)
    session.context = _new_context()
    _on_error(session.context, address_of_external("coconino_keep_geos_message"), address_of(call))
    session.a = _from_wkb(session.context, a.address, a.length)
    session.b, session.result = _from_wkb(session.context, b.address, b.length) if b.length else 0, 0
    return session.a != 0 and (session.b != 0 or b.length == 0)


@kernel
def _end(call: Call, session: _Session, has_failed: bool) -> None:
    """Free all that the session holds, and then fail if `has_failed`."""
    _destroy(session.context, session.a)
    _destroy(session.context, session.b)
    _destroy(session.context, session.result)
    _finish(session.context)
    if has_failed:
        fail(call, call.error_code)


@kernel
def decide(call: Call, predicate: int, a: Span, b: Span) -> bool:
    """Whether IS_VALID or IS_SIMPLE holds for `a`, or CONTAINS for `a` and `b`."""
    session, answer = local(_Session), _RAISED
    if _begin(call, session, a, b, predicate == CONTAINS):
        if predicate == CONTAINS:
            answer = _contains(session.context, session.a, session.b)
        else:
            answer = (
                _is_valid(session.context, session.a)
                if predicate == IS_VALID
                else _is_simple(session.context, session.a)
            )
    _end(call, session, answer == _RAISED)
    return answer == 1


@kernel
def _extend(call: Call, session: _Session, size: int) -> int:
    """Append room for `size` bytes to the scratch buffer, and return its address."""
    session.size += size
    return reserve(call, workspace(call).scratch, session.size) + session.size - size


@kernel
def _write_path(call: Call, session: _Session, path: int, is_point: bool) -> None:
    count = _vertex_count(session.context, path) + 0
    ordinates = vertex_size(session.word) >> 3
    if not is_point:
        write_count(_extend(call, session, COUNT_BYTES), count)
    start = _extend(call, session, 8 * ordinates * (1 if is_point else count))
    if count:
        _copy_vertices(
            session.context,
            _sequence(session.context, path),
            start,
            session.word & HAS_Z != 0,
            session.word & HAS_M != 0,
        )
    elif is_point:
        for i in range(ordinates):
            doubles(start)[i] = math.nan
    for i in range(count * ordinates if session.word else 0):
        session.has_gaps |= math.isnan(doubles(start)[i])


@kernel
def _write_result(call: Call, session: _Session, srid: int) -> None:
    context = session.context
    geometry = session.result
    stack = integers(stack_words(_STACK_WORDS))
    top = 0
    while True:
        geometry_type = _type_id(context, geometry) + 0
        if geometry_type < LINE:  # GEOS counts from 0, and has a ring between a line and a polygon
            geometry_type += 1
        write_header(
            _extend(call, session, SRID_HEADER_BYTES if srid else HEADER_BYTES), geometry_type | session.word, srid
        )
        srid = 0
        if geometry_type <= LINE:
            _write_path(call, session, geometry, geometry_type == POINT)
        elif geometry_type == POLYGON:
            rings = _hole_count(context, geometry) + 1 if _vertex_count(context, geometry) else 0
            write_count(_extend(call, session, COUNT_BYTES), rings)
            for i in range(rings):
                _write_path(call, session, _hole(context, geometry, i - 1) if i else _shell(context, geometry), False)
        else:
            if top == _STACK_WORDS:
                fail(call, TOO_DEEP)
            write_count(_extend(call, session, COUNT_BYTES), _member_count(context, geometry) + 0)
            stack[top], stack[top + 1], top = geometry, 0, top + 2
        while top and stack[top - 1] == _member_count(context, stack[top - 2]):
            top -= 2
        if top == 0:
            return
        geometry = _member(context, stack[top - 2], stack[top - 1])
        stack[top - 1] += 1


@inlined_kernel
def _repaired(context: int, geometry: int, keeps_collapsed: bool) -> int:
    rules = _new_rules(context)
    _set_method(context, rules, _BY_STRUCTURE)
    _set_collapsed(context, rules, keeps_collapsed)
    result = _repair(context, geometry, rules)
    _destroy_rules(context, rules)
    return result


@inlined_kernel
def _nearest(context: int, a: int, b: int, only_start: bool) -> int:
    ends = _nearest_points(context, a, b)
    line = _line_of(context, ends) if ends else 0
    if not (line and only_start):
        return line
    start = _start_point(context, line)
    _destroy(context, line)
    return start


@inlined_kernel
def _operate(session: _Session, operation: int, number: float) -> int:
    context, a, b = session.context, session.a, session.b
    if operation in (OUTER_HULL, INNER_HULL):
        return _polygon_hull(context, a, operation == OUTER_HULL, number)
    if operation == ROUND:
        return _set_precision(context, a, number, _VALID_OUTPUT)
    if operation >= POINT_ON_SURFACE:
        return _repaired(context, a, number != 0) if operation == REPAIR else _point_on_surface(context, a)
    if operation in (SHORTEST_LINE, CLOSEST_POINT):
        return _nearest(context, a, b, operation == CLOSEST_POINT)
    if operation == BUFFER:
        return _buffer(context, a, number, QUADRANT_SEGMENTS)
    if operation >= SIMPLIFY:
        return _simplify(context, a, number) if operation == SIMPLIFY else _simplify_safely(context, a, number)
    if operation == UNION:
        return _union(context, a, b)
    return _intersection(context, a, b) if operation == INTERSECTION else _difference(context, a, b)


@kernel
def _check_range(call: Call, value: Span, operation: int) -> None:
    walk = start_walk(local(Walk), value)
    smallest = _SMALLEST_IN_QUADTREE if operation == SIMPLIFY_SAFELY else 0.0
    while next_path(call, walk):
        for i in range(walk.count):
            x, y = vertex(walk, i)
            is_lost = operation in _NEED_NUMBERS and math.isnan(x + y)
            if abs(x) > MAX_ORDINATE or abs(y) > MAX_ORDINATE or is_lost:
                fail(call, _OUT_OF_RANGE)
            if 0 < abs(x) < smallest or 0 < abs(y) < smallest:
                fail(call, _TOO_SMALL)


@inlined_kernel
def _has_closed_line(call: Call, value: Span) -> bool:
    walk, found = start_walk(local(Walk), value), False
    while next_path(call, walk):
        found |= walk.role == LINE and vertex(walk, 0) == vertex(walk, walk.count - 1)
    return found


@inlined_kernel
def _node_crossings(session: _Session) -> None:
    """Node a line at its crossings.

    GEOS buffers a closed line as a ring, and can leave a gap in one that crosses itself.
    """
    if _is_simple(session.context, session.a) == 0 and _is_valid(session.context, session.a) == 1:
        whole = session.a
        session.a = _unary_union(session.context, session.a)
        _destroy(session.context, whole)


@kernel
def construct(
    call: Call, operation: int, a: Span, b: Span, number: float, dimensions: int, srid: int
) -> tuple[Span, bool]:
    """Run an operation on two geometries, or on `a` and a number.

    Returns the result, which is in the scratch buffer, and whether it has NaN where GEOS gave no Z or M.
    """
    if operation not in (REPAIR, ROUND):
        _check_range(call, a, operation)
        if b.length:
            _check_range(call, b, operation)
    session = local(_Session)
    if _begin(call, session, a, b, operation < SIMPLIFY):
        if operation == BUFFER and _has_closed_line(call, a):
            _node_crossings(session)
        session.result = _operate(session, operation, number) if session.a else 0
        if session.result == 0 and operation in (SHORTEST_LINE, CLOSEST_POINT):
            call.error_code = _TOO_SHORT  # unless GEOS has given a reason
    session.size, session.has_gaps = 0, False
    session.word = dimensions if dimensions and session.result and _vertex_count(session.context, session.result) else 0
    _end(call, session, session.result == 0 or fails(_write_result, (call, session, srid)) != 0)
    return Span(workspace(call).scratch.address, session.size), session.has_gaps
