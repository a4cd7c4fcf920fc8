"""The WKB that a layer holds, as geometry values: surfaces become multipolygons, and arcs become lines."""

import io
from contextlib import suppress

import pyarrow as pa
import pyogrio

from coconino.errors import GeometryError
from coconino.formats.bad_records import BadRecords
from coconino.formats.ogr.layers import FAILURES, quietly
from coconino.formats.ogr.surfaces import as_multipolygon, type_code
from coconino.formats.scan import geometries
from coconino.spatial.values import to_arrow
from coconino.types import BinaryType

_COLLECTION, _CURVES = 7, range(8, 15)  # WKB's type codes


def checked_geometries(wkb: pa.Array, bad: BadRecords) -> pa.Array:
    """The values have no SRID yet."""
    try:
        return geometries(wkb, 0)
    except GeometryError:
        simple = _in_simple_types(getattr(wkb, "storage", wkb).to_pylist(), bad)
    return bad.geometries("st_geomfromwkb", to_arrow(simple, BinaryType()))


def _in_simple_types(values: list[bytes | None], bad: BadRecords) -> list[bytes | None]:
    curves = {}
    for row, wkb in enumerate(values):
        dimensions, geometry_type = divmod(type_code(wkb or b""), 1000)
        if wkb is None or geometry_type < _COLLECTION or dimensions > 3:
            continue
        if faces := as_multipolygon(wkb):
            values[row] = faces
        elif geometry_type in _CURVES or (geometry_type == _COLLECTION and _has_curve(wkb)):
            if dimensions < 2:
                curves[row] = wkb
            else:
                bad.report([row], "the geometry is a curve with M values, which would be lost in drawing it as lines")
                values[row] = None
    for row, line in zip(curves, _with_arcs_as_lines(list(curves.values())) if curves else ()):
        values[row] = line
    return values


def _has_curve(collection: bytes) -> bool:
    try:
        geometries(to_arrow([collection], BinaryType()), 0)
    except GeometryError as error:
        return "Curves" in str(error)
    return False


def _with_arcs_as_lines(curves: list[bytes]) -> list[bytes]:
    """WKB with its curves drawn as lines.

    Only pyogrio's slower reader draws arcs, so they go through a file in memory. A damaged one stays as it is.
    """
    table = pa.table({"arcs": pa.array(curves, pa.binary())})
    file = io.BytesIO()
    with quietly(), suppress(*FAILURES):
        pyogrio.write_arrow(table, file, driver="GPKG", geometry_name="arcs", geometry_type="Unknown")
        return [line or curve for line, curve in zip(pyogrio.raw.read(file.getvalue())[2], curves, strict=True)]
    return curves
