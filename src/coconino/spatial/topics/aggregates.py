"""Aggregates: one value for a group of rows. All skip NULL rows, and take DISTINCT, FILTER and OVER."""

from typing import Annotated

import shapely

from coconino.native.call import Call, Spans
from coconino.native.memory import integers
from coconino.spatial.declaration import Role, st_function
from coconino.spatial.expansions import GeometrySql, st_expansion, st_fold
from coconino.spatial.signatures import Geometries, GeometryLists
from coconino.spatial.systems import require_same_system
from coconino.spatial.topics.overlay import union_of_array
from coconino.spatial.values import objects
from coconino.types import ArrayType, Box2DType, Box3DType, LongType

_COMMON_SRID = "coconino_ST_Extent"  # errors leave out the prefix


@st_function(_COMMON_SRID)
def common_srid(call: Call, srids: Annotated[Spans, ArrayType(LongType())]) -> int:
    """The greatest of a group's distinct SRIDs, once they are known to agree."""
    values, greatest = integers(srids.column.data), 0
    for i in range(srids.start, srids.stop):
        for j in range(srids.start, i):
            require_same_system(call, values[j], values[i])
        if values[i] > greatest:
            greatest = values[i]
    return greatest


def _in_one_system(corner: str, geometry: str) -> str:
    return f"ST_SetSRID({corner}, {_COMMON_SRID}(collect_set(ST_SRID({geometry}))))"


@st_expansion(Role.AGGREGATE, "ST_Extent")
def extent(geometry: GeometrySql) -> Annotated[str, Box2DType()]:
    """The bounds of all rows that are not empty, or NULL if there are none.

    sql> SELECT ST_XMax(ST_Extent(ST_Point(x, 0))) FROM VALUES (1), (5) t(x)
    5.0
    """
    low, high = (f"{end}(ST_X{end}({geometry})), {end}(ST_Y{end}({geometry}))" for end in ("min", "max"))
    return f"ST_MakeBox2D({_in_one_system(f'ST_Point({low})', geometry)}, ST_Point({high}))"


@st_expansion(Role.AGGREGATE, "ST_3DExtent")
def extent_3d(geometry: GeometrySql) -> Annotated[str, Box3DType()]:
    """As ST_Extent, with Z. A geometry without Z lies at 0.

    sql> SELECT ST_ZMax(ST_3DExtent(ST_PointZ(0, 0, z))) FROM VALUES (1), (5) t(z)
    5.0
    """
    low, high = (
        f"{end}(ST_X{end}({geometry})), {end}(ST_Y{end}({geometry})), "
        f"{end}(CASE WHEN NOT ST_IsEmpty({geometry}) THEN coalesce(ST_Z{end}({geometry}), 0) END)"
        for end in ("min", "max")
    )
    return f"ST_3DMakeBox({_in_one_system(f'ST_PointZ({low})', geometry)}, ST_PointZ({high}))"


@st_expansion(Role.AGGREGATE, "ST_Envelope_Agg", "ST_Envelope_Aggr")
def envelope_agg(geometry: GeometrySql) -> GeometrySql:
    """ST_Extent as a polygon, or a line or point if it has no area. It has the rows' greatest SRID, and no Z or M.

    sql> SELECT ST_Envelope_Agg(ST_Point(x, y)) FROM VALUES (1, 2), (3, 4) t(x, y)
    POLYGON ((1 2, 1 4, 3 4, 3 2, 1 2))
    """
    return f"ST_SetSRID(ST_GeomFromBox2D({extent(geometry)}), max(ST_SRID({geometry})))"


@st_expansion(Role.AGGREGATE, "ST_Collect_Agg")
def collect_agg(geometry: GeometrySql) -> GeometrySql:
    """ST_Collect of the rows, in no set order, or NULL if there are none.

    sql> SELECT ST_Collect_Agg(ST_Point(x, 0)) FROM VALUES (1), (NULL), (1) t(x)
    MULTIPOINT ((1 0), (1 0))
    """
    return f"CASE WHEN count({geometry}) > 0 THEN ST_Collect(collect_list({geometry})) END"


@st_fold("ST_Union_Agg", "ST_Union_Aggr")
def union_agg(geometry: GeometryLists) -> Geometries:
    """The points in any row, or NULL if there are no rows. The result has no M.

    The embedded engine dissolves a group by stages, on all threads. Spark gathers each group in one task.

    sql> SELECT ST_Area(ST_Union_Agg(ST_MakeEnvelope(x, 0, x + 2, 1))) FROM VALUES (0), (1) t(x)
    3.0
    """
    return union_of_array(geometry)


@st_fold("ST_Intersection_Agg", "ST_Intersection_Aggr")
def intersection_agg(geometry: GeometryLists) -> Geometries:
    """The points in every row: POLYGON EMPTY if they share none, and NULL if there are no rows. The result has no M.

    sql> SELECT ST_Area(ST_Intersection_Agg(ST_MakeEnvelope(x, 0, x + 2, 1))) FROM VALUES (0), (1) t(x)
    1.0
    """
    shared = map(shapely.intersection_all, geometry)
    results = objects([shapely.Polygon() if each.is_empty else each for each in shared])
    return shapely.set_srid(results, [shapely.get_srid(group[0]) for group in geometry])
