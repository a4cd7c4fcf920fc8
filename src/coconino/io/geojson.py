"""GeoJSON: JSON whose `geometry` members are geometries. With `flatten`, a row is a feature and its properties."""

from collections.abc import Sequence

import pyarrow as pa

from coconino import types
from coconino.catalog import FUNCTIONS
from coconino.catalog.evaluation import evaluate
from coconino.crs.srids import srid_of
from coconino.io import json, json_types
from coconino.io.files import BadFile, unique_names
from coconino.io.formats import Request
from coconino.io.json import JsonScan, Survey
from coconino.io.json_types import Shape
from coconino.io.scan import with_srid

OPTIONS = json.OPTIONS
_FEATURES = (
    "unnest(CASE WHEN json_type(text, '$.features') = 'ARRAY' THEN json_extract_string(text, '$.features[*]') "
    "ELSE [text] END)"
)
_AS_FEATURE = (
    "CASE WHEN json_exists(text, '$.coordinates') OR json_exists(text, '$.geometries') "
    """THEN '{"type": "Feature", "geometry": ' || text || '}' ELSE text END"""
)
_CRS_OWNERS = ("$", "$.geometry", "$.features[0].geometry")  # PostGIS puts it in each geometry
_NOT_COLUMNS = ("type", "bbox", "crs", "geometry")


def _with_geometries(values: pa.Array, kind: types.DataType, srid: int) -> pa.Array:
    if not types.has_spatial(kind):
        return values
    if isinstance(kind, types.StructType):
        members = [_with_geometries(member, each.dataType, srid) for member, each in zip(values.flatten(), kind)]
        return pa.StructArray.from_arrays(members, kind.names, mask=values.is_null())
    if isinstance(kind, types.ArrayType):
        members = _with_geometries(values.values, kind.elementType, srid)
        return pa.LargeListArray.from_arrays(values.offsets, members, mask=values.is_null())
    if kind != types.GeometryType():
        raise BadFile(f"GeoJSON cannot be read as {kind.simpleString()}")
    return with_srid(evaluate(FUNCTIONS["st_geomfromgeojson"].overloads[0], [values], len(values)), srid)


def _member(shape: Shape, *path: str | int) -> Shape:
    for step in path:
        shape = shape.get(step) if isinstance(shape, dict) else shape[0] if isinstance(shape, list) and shape else None
    return shape


class GeoJsonScan(JsonScan):
    has_geometry = True

    def __init__(self, request: Request) -> None:
        self.finds_features = request.options.flag("flatten")
        self._srids: dict[str, int] = {}
        super().__init__(request)

    def check(self, path: str, found: Survey) -> None:
        has_geometry = any("geometry" in names for names in json_types.member_names(found.shape))
        if found.rows and not (has_geometry or found.shape.keys() & {"features", "properties", self._corrupt}):
            raise BadFile("it is JSON, but has no GeoJSON features. Read it with the format json")
        if len(srids := set(map(srid_of, found.crs))) > 1:
            raise BadFile(f"its features are in different CRSs: {', '.join(sorted(found.crs))}")
        self._srids[path] = srids.pop() if srids else 4326 if self.finds_features else 0

    def next_step(self, shapes: list[Shape], steps: Sequence[str]) -> str | None:
        records = [each for each in shapes if isinstance(each, dict)]
        needed = {
            _FEATURES: self.finds_features and any(isinstance(each.get("features"), list) for each in records),
            _AS_FEATURE: any(
                "geometry" not in each and each.keys() & {"coordinates", "geometries"} for each in records
            ),
        }
        own = (step for step, is_needed in needed.items() if is_needed and step not in steps)
        return super().next_step(shapes, steps) or next(own, None)

    def crs_sql(self, shapes: list[Shape]) -> str | None:
        places = (("crs",), ("geometry", "crs"), ("features", 0, "geometry", "crs"))
        if not any(_member(each, *place) for each in shapes for place in places):
            return None
        names = [f"text ->> '{owner}.crs.properties.name'" for owner in _CRS_OWNERS]
        names.append("'EPSG:' || (text ->> '$.crs.properties.code')")
        return f"list_distinct([{', '.join(names)}])"

    def places(self, record: types.StructType, shape: Shape) -> dict[str, tuple[tuple[str, ...], types.DataType]]:
        if not self.finds_features:
            return super().places(record, shape) or {"geometry": (("geometry",), types.GeometryType())}
        kinds = {each.name: each.dataType for each in record}
        found: list[tuple[tuple[str, ...], types.DataType]] = [(("geometry",), types.GeometryType())]
        if isinstance(properties := kinds.get("properties"), types.StructType):
            own = {each.name: each.dataType for each in properties}
            found += [(("properties", name), own[name]) for name in shape["properties"] if name in own]
        if isinstance(properties, types.StructType) or not shape.get("properties"):
            kinds.pop("properties", None)
        found += [((name,), kinds[name]) for name in shape if name in kinds and name not in _NOT_COLUMNS]
        return dict(zip(unique_names(path[-1] for path, _ in found), found))

    def finished(self, path: str, values: pa.Array, kind: types.DataType) -> pa.Array:
        return _with_geometries(values, kind, self._srids[path])


scan = GeoJsonScan
