"""GeoJSON: JSON whose `geometry` members are geometries. With `flatten`, a row is a feature and its properties."""

import re
from collections.abc import Sequence
from json import loads

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.crs.srids import WGS84, crs_name, srid_of
from coconino.errors import GeometryError
from coconino.formats.bad_records import DROPMALFORMED, PERMISSIVE, REMEDY, BadRecords
from coconino.formats.base import Request
from coconino.formats.file_scan import BadFile, unique_names
from coconino.formats.json import inference
from coconino.formats.json.inference import Shape
from coconino.formats.json.reader import BAD_RECORD, JsonScan, Summary
from coconino.formats.scan import with_srid
from coconino.native.arrow import from_numpy, to_numpy
from coconino.sql.duckdb_text import quote_text

_FEATURES = (
    "unnest(CASE WHEN json_type(text, '$.features') = 'ARRAY' THEN json_extract_string(text, '$.features[*]') "
    "ELSE [text] END)"
)
_AS_FEATURE = (
    "CASE WHEN json_exists(text, '$.coordinates') OR json_exists(text, '$.geometries') "
    """THEN '{"type": "Feature", "geometry": ' || text || '}' ELSE text END"""
)
# PHP and Lua write an empty object as an empty list.
_NO_PROPERTIES = r"""regexp_replace(text, '([{,]\s*"properties"\s*:\s*)(\[\s*\]|""|false)', '\1null', 'g')"""
_HAS_ODD_PROPERTIES = "json_type(text, '$.properties') NOT IN ('OBJECT', 'NULL')"
_CRS_PATHS = (("crs",), ("geometry", "crs"), ("features", 0, "crs"), ("features", 0, "geometry", "crs"))
_NOT_COLUMNS = ("type", "bbox", "crs", "geometry")


def _with_geometries(values: pa.Array, data_type: types.DataType, srid: int, bad: BadRecords) -> pa.Array:
    if not types.has_spatial(data_type):
        return values
    if isinstance(data_type, types.StructType):
        members = [
            _with_geometries(member, each.dataType, srid, bad) for member, each in zip(values.flatten(), data_type)
        ]
        return pa.StructArray.from_arrays(members, data_type.names, mask=values.is_null())
    if isinstance(data_type, types.ArrayType):
        return _with_features(values, data_type.elementType, srid, bad)
    if data_type != types.GeometryType():
        raise BadFile(f"GeoJSON cannot be read as {data_type.simpleString()}")
    return with_srid(bad.geometries("st_geomfromgeojson", values), srid)


def _with_features(lists: pa.Array, data_type: types.DataType, srid: int, bad: BadRecords) -> pa.Array:
    """A bad member of a list is named, or dropped, by itself: the row may be a whole FeatureCollection."""
    offsets = to_numpy(lists.offsets, np.int64)
    members = lists.values[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0]

    def name_of(member: int) -> str:
        row = int(np.searchsorted(offsets, member, "right")) - 1
        return f"feature {member - offsets[row] + 1} of {bad.name_of(row)}"

    own = BadRecords(bad.mode, len(members), name_of)
    members = own.kept(_with_geometries(members, data_type, srid, own))
    if bad.mode == DROPMALFORMED:
        offsets = offsets - np.concatenate([[0], np.cumsum(own.is_bad)])[offsets]
    return pa.LargeListArray.from_arrays(from_numpy(offsets), members, mask=lists.is_null())


def _srid(member: str) -> int | None:
    """The SRID for a `crs` member of GeoJSON 2008, or None if it is null. A link is not followed, so may give 0."""
    crs = loads(member)
    given = crs.get("properties") if isinstance(crs, dict) else {"name": crs}
    if crs is None or not isinstance(given, dict):
        return None
    if found := re.search(r"(?i)\b(epsg|esri)/(?:0/)?(\d+)", str(given.get("href") or given.get("name"))):
        return srid_of(f"{found[1].upper()}:{found[2]}")
    name = given.get("name") or given.get("urn") or (given.get("code") and f"EPSG:{given['code']}")
    try:
        return srid_of(name)
    except GeometryError as error:
        raise BadFile(f"its crs member cannot be read: {error}") from None


def _member(shape: Shape, *path: str | int) -> Shape:
    for step in path:
        if isinstance(shape, dict):
            shape = shape.get(step)
        elif isinstance(shape, list) and shape:
            shape = shape[0]
        else:
            shape = None
    return shape


class GeoJsonScan(JsonScan):
    has_geometry = True

    def __init__(self, request: Request) -> None:
        self.finds_features = request.options.flag("flatten")
        self._srids: dict[str, int] = {}
        super().__init__(request)

    def check(self, path: str, found: Summary) -> None:
        has_geometry = any("geometry" in names for names in inference.member_names(found.shape))
        if found.rows and not (has_geometry or found.shape.keys() & {"features", "properties", self._corrupt}):
            raise BadFile("it is JSON, but has no GeoJSON features. Read it with the format json")
        if len(srids := {srid for each in found.crs if (srid := _srid(each)) is not None}) > 1:
            raise BadFile(f"its features are in different CRSs: {', '.join(map(crs_name, sorted(srids)))}")
        if srids:
            self._srids[path] = srids.pop()
        elif self.finds_features:
            self._srids[path] = WGS84
        else:
            self._srids[path] = 0

    def _odd_properties_sql(self) -> str:
        """One feature whose properties are no object would turn those of all the others into text."""
        cause = f"{quote_text(f'{BAD_RECORD}the properties of a feature are not an object: ')} || text[:80]"
        outcomes = {PERMISSIVE: """json_merge_patch(text, '{"properties": null}')::VARCHAR""", DROPMALFORMED: "''"}
        outcome = outcomes.get(str(self._mode), f"error(replace({cause}, chr(10), ' ') || {quote_text(f'. {REMEDY}')})")
        return f"CASE WHEN {_HAS_ODD_PROPERTIES} THEN {outcome} ELSE text END"

    def next_step(self, shapes: list[Shape], steps: Sequence[str]) -> str | None:
        records = [each for each in shapes if isinstance(each, dict)]
        properties = [_member(each, *path, "properties") for each in records for path in ((), ("features", 0))]
        are_odd = any(not isinstance(each, dict | None) for each in properties)
        needed = {
            _FEATURES: self.finds_features and any(isinstance(each.get("features"), list) for each in records),
            _AS_FEATURE: any(
                "geometry" not in each and each.keys() & {"coordinates", "geometries"} for each in records
            ),
            _NO_PROPERTIES: are_odd,
            self._odd_properties_sql(): are_odd and self.finds_features,
        }
        own = (step for step, is_needed in needed.items() if is_needed and step not in steps)
        return super().next_step(shapes, steps) or next(own, None)

    def crs_sql(self, shapes: list[Shape]) -> str | None:
        if not any(_member(each, *field_path) for each in shapes for field_path in _CRS_PATHS):
            return None
        # PostGIS puts it in each geometry.
        own = "[text -> '$.crs', text -> '$.geometry.crs']"
        members = "json_extract(text, '$.features[*].crs'), json_extract(text, '$.features[*].geometry.crs')"
        return f"list_distinct(list_concat({own}, {members})::VARCHAR[])"

    def column_paths(self, record: types.StructType, shape: Shape) -> dict[str, tuple[tuple[str, ...], types.DataType]]:
        if not self.finds_features:
            return super().column_paths(record, shape) or {"geometry": (("geometry",), types.GeometryType())}
        data_types = {each.name: each.dataType for each in record}
        found: list[tuple[tuple[str, ...], types.DataType]] = [(("geometry",), types.GeometryType())]
        if isinstance(properties := data_types.get("properties"), types.StructType):
            own = {each.name: each.dataType for each in properties}
            found += [(("properties", name), own[name]) for name in shape["properties"] if name in own]
        if isinstance(properties, types.StructType) or not shape.get("properties"):
            data_types.pop("properties", None)
        found += [((name,), data_types[name]) for name in shape if name in data_types and name not in _NOT_COLUMNS]
        return dict(zip(unique_names(path[-1] for path, _ in found), found))

    def finished(self, path: str, values: pa.Array, data_type: types.DataType, bad: BadRecords) -> pa.Array:
        return _with_geometries(values, data_type, self._srids[path], bad)
