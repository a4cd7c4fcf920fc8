"""ST_Transform as a kernel. It copies each value and lists its vertices, and pyproj then moves thousands at once.

X and Y are moved, and Z where it is finite. M stays. A vertex that comes out infinite or NaN is an error.
"""

import ctypes
import math
from typing import Any

import numpy as np

from coconino.crs.options import DEFAULT_OPTIONS, Options, options_from_text
from coconino.errors import GeometryError
from coconino.geometry.parts import with_srid
from coconino.geometry.wkb import HAS_Z, Walk, next_path, srid_of, start_walk
from coconino.native.call import Call, Span, allocate, compare_bytes, error_code, fail
from coconino.native.callbacks import DONE, for_kernels
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, address_of, doubles, local, records, size_of

_AT_ONCE = 8192  # vertices, which still fit the CPU's cache
_NEEDS_Z = error_code("a geocentric CRS needs a Z. Add one with ST_Force3D.")
_OUTSIDE = error_code(
    "the point ({x} {y}) cannot be transformed. Check that X is the longitude or easting, that the "
    "point lies where both systems apply, and that any grid file exists and covers it."
)


class _Text(Record):
    address: int
    length: int


class _Route(Record):
    """The arguments that some rows of a batch share, and what Python has found out about them."""

    source: _Text
    target: _Text
    settings: _Text
    lenient: bool
    own_srid: int  # of the values, which counts if the source is blank
    previous: int  # the address of the route that was found before
    srid: int  # of the results
    moves: bool
    is_geocentric: bool


class _Vertex(Record):
    x: float
    y: float
    z: float
    ordinates: int  # the address of its ordinates in the result
    has_z: bool
    route: int
    row: int


class _State(Record):
    batch: int
    route: int  # the address of the latest of that batch
    vertices: Pointer[_Vertex]  # as many as the call has deferred


def _arguments(route: _Route) -> tuple[str, str, Options]:
    source, target, settings = (
        ctypes.string_at(each.address, each.length).decode() for each in (route.source, route.target, route.settings)
    )
    if not (source.strip() or route.own_srid):
        raise GeometryError("the geometry has no SRID. Give the source CRS too, or set one with ST_SetSRID.")
    options = options_from_text(settings) if settings else DEFAULT_OPTIONS
    source = source if source.strip() else f"EPSG:{route.own_srid}"
    return source, target, options


def _look_up(address: int, _: int) -> None:
    from coconino.crs import definitions, routes  # they import pyproj

    route = _Route.from_address(address)
    source, target, options = _arguments(route)
    route.srid = definitions.srid_for(target, options.provider)
    route.moves = not definitions.stated_srid(source) == definitions.stated_srid(target) == route.srid
    if route.moves:
        routes.route(source, target, options.provider, False)
        route.is_geocentric = any(definitions.is_geocentric(each, options.provider) for each in (source, target))


def _move(address: int, count: int) -> None:
    from coconino.crs import routes

    vertices = np.frombuffer(memoryview((ctypes.c_char * (count * _VERTEX.itemsize)).from_address(address)), _VERTEX)
    groups = vertices["route"] + vertices["has_z"]  # the address of a route is even
    is_one = (groups == groups[0]).all()
    for group in groups[:1].tolist() if is_one else np.unique(groups).tolist():
        route = _Route.from_address(group & ~1)
        has_z = bool(group & 1)
        source, target, options = _arguments(route)
        rows = slice(None) if is_one else groups == group
        points = np.array([vertices[axis][rows] for axis in "xyz"])
        requires_shift = options.is_legacy and not route.lenient
        moved = routes.route(source, target, options.provider, has_z).move(points, route.lenient, requires_shift)
        for axis, values in zip("xyz", moved):
            vertices[axis][rows] = values


_VERTEX: Any = np.dtype(_Vertex)
_look_up_in_python = for_kernels("coconino_look_up_route", _look_up)
_move_in_python = for_kernels("coconino_move_vertices", _move)


@inlined_kernel
def _state(call: Call) -> _State:
    if call.state == 0:
        state = records(_State, allocate(call, call.lasting, size_of(_State)))[0]
        state.batch, state.vertices = 0, records(_Vertex, allocate(call, call.lasting, _AT_ONCE * size_of(_Vertex)))
        call.state = address_of(state)
    return records(_State, call.state)[0]


@inlined_kernel
def _is_same(text: _Text, given: Span) -> bool:
    if text.length != given.length:
        return False
    return text.address == given.address or compare_bytes(text.address, given.address, given.length) == 0


@inlined_kernel
def _route_for(call: Call, own_srid: int, source: Span, target: Span, lenient: bool, settings: Span) -> _Route:
    state = _state(call)
    if state.batch != call.batch:
        state.batch, state.route = call.batch, 0
    address = state.route
    while address:
        route = records(_Route, address)[0]
        is_alike = route.own_srid == own_srid and route.lenient == lenient and _is_same(route.settings, settings)
        if is_alike and _is_same(route.target, target) and _is_same(route.source, source):
            return route
        address = route.previous
    route = records(_Route, allocate(call, call.output, size_of(_Route)))[0]
    route.source.address, route.source.length = source
    route.target.address, route.target.length = target
    route.settings.address, route.settings.length = settings
    route.lenient, route.own_srid, route.previous = lenient, own_srid, state.route
    if _look_up_in_python(address_of(call), address_of(route), 0) != DONE:
        fail(call, 0)
    state.route = address_of(route)
    return route


@kernel
def move_vertices(call: Call) -> None:
    """Transform the listed vertices, and write them into their results. This is also the kernel's `finish` step."""
    vertices = _state(call).vertices
    if call.deferred and _move_in_python(address_of(call), address_of(vertices), call.deferred) != DONE:
        call.row = -1
        fail(call, 0)
    for i in range(call.deferred):
        vertex, own = vertices[i], doubles(vertices[i].ordinates)
        if not (math.isfinite(vertex.x) and math.isfinite(vertex.y)) or (vertex.has_z and not math.isfinite(vertex.z)):
            call.row, call.x, call.y = vertex.row, own[0], own[1]
            fail(call, _OUTSIDE)
        own[0], own[1] = vertex.x, vertex.y
        if vertex.has_z:
            own[2] = vertex.z
    call.deferred = 0


@kernel
def reprojected(call: Call, value: Span, source: Span, target: Span, lenient: bool, settings: Span) -> Span:
    """A copy with the target's SRID, some of whose vertices `move_vertices` has still to move."""
    route = _route_for(call, srid_of(call, value), source, target, lenient, settings)
    result = with_srid(call, value, route.srid)
    walk = start_walk(local(Walk), result)
    vertices = _state(call).vertices
    while route.moves and next_path(call, walk):
        if route.is_geocentric and not walk.word & HAS_Z:
            fail(call, _NEEDS_Z)
        for i in range(walk.count):
            if call.deferred == _AT_ONCE:
                move_vertices(call)
            vertex = vertices[call.deferred]
            own = doubles(walk.vertices + i * walk.stride)
            vertex.has_z = walk.word & HAS_Z != 0 and math.isfinite(own[2])  # an unknown height must not spoil X and Y
            vertex.x, vertex.y, vertex.z = own[0], own[1], own[2] if vertex.has_z else 0.0
            vertex.ordinates, vertex.route, vertex.row = address_of(own), address_of(route), call.row
            call.deferred += 1
    return result
