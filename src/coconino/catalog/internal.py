"""Functions that only the planner calls. SQL cannot name them."""

import math

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Geometry
from coconino.geometry.wkb import Walk, make_point, next_path, start_walk, vertex
from coconino.native.call import Call
from coconino.native.memory import local

FIRST_VERTEX, BYTE_SIZE = "coconino_first_vertex", "coconino_byte_size"


@st_function(FIRST_VERTEX)
def first_vertex(call: Call, geometry: Geometry) -> Geometry:
    walk = start_walk(local(Walk), geometry)
    x, y = vertex(walk, 0) if next_path(call, walk) else (math.nan, math.nan)
    return make_point(call, x, y, 0)


@st_function(BYTE_SIZE)
def byte_size(call: Call, geometry: Geometry) -> float:
    return float(geometry.length)
