"""Coordinate reference systems: moving geometries from one to another."""

from typing import Any

import numpy as np
import pyarrow as pa

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import StoredGeometries
from coconino.catalog.stored import natively
from coconino.crs.options import DEFAULT_OPTIONS, Options, options_from_text
from coconino.errors import GeometryError
from coconino.geometry.places import Vertices
from coconino.native.arrow import from_numpy, to_numpy

TRANSFORM_WITH_SETTINGS = "coconino_ST_Transform"


@st_function("ST_Transform")
def transform_from_srid(geometry: StoredGeometries, target_crs: str) -> StoredGeometries:
    """Moves each vertex from the CRS of the geometry's SRID, which must not be 0, to another. See [CRS](crs.md).

    A CRS is a code such as `EPSG:4326`, WKT, a PROJ string or PROJJSON. X is always the longitude or easting. The
    result's SRID is the target's EPSG code, or 0. A point that cannot be transformed is an error.

    sql> SELECT round(ST_X(ST_Transform(ST_SetSRID(ST_Point(180, 0), 4326), 'EPSG:3857')))
    20037508.0
    """
    return transformed(geometry, "", target_crs)


@st_function("ST_Transform")
def transform(
    geometry: StoredGeometries, source_crs: str, target_crs: str, disable_error: bool = True
) -> StoredGeometries:
    """A source that is not empty overrides the SRID.

    The last argument, `lenient` in Sedona's SQL, counts only if `spark.sedona.crs.geotools` is `all`. Then false
    refuses to go between two datums for which no shift is known.

    sql> SELECT ST_SRID(ST_Transform(ST_Point(9, 48), 'EPSG:4326', 'EPSG:32632'))
    32632
    """
    return transformed(geometry, source_crs, target_crs)


@st_function(TRANSFORM_WITH_SETTINGS)
def transform_with_settings(
    geometry: StoredGeometries, source_crs: str, target_crs: str, lenient: bool, settings: str
) -> StoredGeometries:
    return transformed(geometry, source_crs, target_crs, lenient, options_from_text(settings))


def transformed(
    geometries: pa.Array, source: str, target: str, lenient: bool = True, options: Options = DEFAULT_OPTIONS
) -> pa.Array:
    if source.strip():
        return _between(geometries, source, target, lenient, options)
    srids = to_numpy(natively("ST_SRID", geometries), np.int32)
    if not srids.all():
        raise GeometryError("the geometry has no SRID. Give the source CRS too, or set one with ST_SetSRID.")
    if (srids == srids[0]).all():
        return _between(geometries, f"EPSG:{srids[0]}", target, lenient, options)
    order = np.argsort(srids, kind="stable")
    pieces = [
        _between(geometries.take(from_numpy(rows)), f"EPSG:{srids[rows[0]]}", target, lenient, options)
        for rows in np.split(order, np.flatnonzero(np.diff(srids[order])) + 1)
    ]
    return pa.concat_arrays(pieces).take(from_numpy(np.argsort(order)))


def _between(geometries: pa.Array, source: str, target: str, lenient: bool, options: Options) -> pa.Array:
    from coconino.crs import definitions  # it imports pyproj

    provider, srid = options.provider, definitions.srid_for(target, options.provider)
    labelled = natively("ST_SetSRID", geometries, np.full(len(geometries), srid, np.int64))
    if definitions.stated_srid(source) == definitions.stated_srid(target) == srid:
        return labelled
    transformer = definitions.transformer(source, target, provider, lenient or not options.is_legacy)
    vertices = Vertices(labelled)
    if not vertices.has_z.all() and any(definitions.is_geocentric(each, provider) for each in (source, target)):
        raise GeometryError("a geocentric CRS needs a Z. Add one with ST_Force3D.")
    _move(vertices, transformer)
    return vertices.geometries


def _move(vertices: Vertices, transformer: Any) -> None:
    ordinates, places = vertices.ordinates, vertices.places
    if len(places) == 0:
        return
    axes, raised = [ordinates[places], ordinates[places + 8]], np.flatnonzero(vertices.has_z)
    raised = raised[np.isfinite(ordinates[places[raised] + 16])]  # an unknown height must not spoil X and Y
    if len(raised):
        axes.append(np.zeros(len(places)))
        axes[2][raised] = ordinates[places[raised] + 16]
    moved = np.array(transformer.transform(*axes, inplace=True)).reshape(len(axes), -1)
    if not (is_finite := np.isfinite(moved).all(axis=0)).all():
        x, y = ordinates[places[is_finite.argmin()] + np.array([0, 8])]
        raise GeometryError(
            f"the point ({x:.16g} {y:.16g}) cannot be transformed. Check that X is the longitude or easting, that the "
            "point lies where both systems apply, and that any grid file exists and covers it."
        )
    ordinates[places], ordinates[places + 8] = moved[:2]
    ordinates[places[raised] + 16] = moved[-1][raised]
