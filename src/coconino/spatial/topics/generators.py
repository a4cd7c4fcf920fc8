"""Generators: several rows from one, in a select list or a LATERAL VIEW."""

from typing import Annotated

from coconino.spatial.declaration import Role
from coconino.spatial.expansions import GeometrySql, st_expansion
from coconino.types import IntegerType


@st_expansion(Role.GENERATOR, "ST_SubDivideExplode", column="geom")
def subdivide_explode(geometry: GeometrySql, max_vertices: Annotated[str, IntegerType()]) -> GeometrySql:
    """A row for each piece that ST_SubDivide makes, in a column named `geom`. NULL gives no rows.

    sql> SELECT ST_SubDivideExplode(ST_GeomFromWKT('LINESTRING (0 0, 1 1)'), 5)
    LINESTRING (0 0, 1 1)
    """
    return f"explode(ST_SubDivide({geometry}, {max_vertices}))"
