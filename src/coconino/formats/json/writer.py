"""JSON with an object on each line, and GeoJSON: a Feature on each line, or as a single file one FeatureCollection."""

import json

import numpy as np
import pyarrow as pa

from coconino.crs.srids import WGS84, crs_name, is_same_system
from coconino.errors import ExecutionError
from coconino.formats.nested import FieldPath
from coconino.formats.text import first_lines
from coconino.formats.writing.contents import Contents
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, GeometryStatistics, TextGeometries
from coconino.formats.writing.text import copy, json_sql, object_sql
from coconino.geometry.wkb import HAS_M
from coconino.spatial.kernel_calls import kernel_of
from coconino.sql.duckdb_text import quote_text
from coconino.storage.files import File

_LINES = {"HEADER": "false", "QUOTE": "''", "ESCAPE": "''", "DELIMITER": quote_text("\x01")}
_COLLECTION = {
    "PREFIX": quote_text('{"type":"FeatureCollection","features":[\n'),
    "NEW_LINE": quote_text(",\n\t"),  # the one other separator that DuckDB takes
    "SUFFIX": quote_text("\n]}\n"),
}
_JSON_TYPES = {str: "text", int: "a number", float: "a number", bool: "boolean", list: "an array", dict: "an object"}
_POLE = 90 + 1e-6  # files that have been transformed often pass it by a rounding error


def _split(columns: dict[str, pa.Array], field_path: FieldPath) -> tuple[pa.Array, dict[str, pa.Array]]:
    """The values at a place, and the columns without them."""
    found, rest = columns[field_path[0]], dict(columns)
    if len(field_path) == 1:
        return rest.pop(field_path[0]), rest
    values, fields = _split(dict(zip(found.type.names, found.flatten())), field_path[1:])
    if fields:
        rest[field_path[0]] = pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=found.is_null())
    else:
        del rest[field_path[0]]
    return values, rest


def _feature(members: dict[str, str], field_types: dict[str, pa.DataType], keeps_nulls: bool) -> str:
    """Beside a struct or map named `properties`, other columns are members of the Feature, as in Sedona."""
    problem = "error('GeoJSON cannot hold a coordinate that is NaN or infinite. Filter out such rows first.')"
    # No name in a geometry's JSON has either of these letters.
    checked = f"CASE WHEN contains(shape, 'N') OR contains(shape, 'I') THEN {problem} ELSE shape END"
    geometry = f"list_transform([CAST(ST_AsGeoJSON(ST_GeomFromWKB(c0)) AS VARCHAR)], lambda shape: {checked})[1]"
    properties_type = field_types.get("properties", pa.null())
    if (pa.types.is_struct(properties_type) or pa.types.is_map(properties_type)) and "geometry" not in members:
        own = {name: value for name, value in members.items() if name != "type"}
        own["properties"] = f"coalesce({own['properties']}, 'null')"
        if "type" in members:  # as when the rows were read from GeoJSON
            problem = "error('Beside properties, a column named type must be Feature. Rename it.')"
            geometry = f"""CASE WHEN {members["type"]} <> '"Feature"' THEN {problem} ELSE {geometry} END"""
    else:
        own = {"properties": object_sql(members, keeps_nulls)}
    return object_sql({"type": "'\"Feature\"'", "geometry": f"coalesce({geometry}, 'null')", **own}, False)


def _feature_geometries(values: pa.Array, statistics: GeometryStatistics) -> pa.Array:
    """As WKB that RFC 7946 allows: in longitude and latitude, with rings that follow the right-hand rule."""
    wkb = statistics.as_iso(values, bounds := np.empty((4, len(values))))
    for srid in statistics.srids.copy():
        if not is_same_system(srid, WGS84):
            raise ExecutionError(
                f"GeoJSON is always longitude and latitude on WGS 84, but {statistics.name} is in {crs_name(srid)}. "
                f"Write ST_Transform({statistics.name}, 'EPSG:4326'), "
                "or choose a format with a CRS, such as GeoPackage."
            )
    latitudes = bounds[1::2][np.isfinite(bounds[1::2])]
    if len(beyond := latitudes[np.abs(latitudes) > _POLE]):
        raise ExecutionError(
            f"GeoJSON is always longitude and latitude, but {statistics.name} has the Y {beyond[0]:.15g}. Write "
            f"ST_Transform({statistics.name}, '<its CRS>', 'EPSG:4326'), or ST_FlipCoordinates if X and Y are swapped, "
            "or choose another format, such as GeoPackage."
        )
    if any(each & HAS_M for each in statistics.dimensions):
        raise ExecutionError(
            f"GeoJSON cannot hold the M values of {statistics.name}. Use ST_Force2D or ST_Force3D first."
        )
    if len(values) and {"Polygon", "MultiPolygon", "GeometryCollection"} & set(statistics.geometry_types):
        return statistics.as_iso(kernel_of("ST_ForcePolygonCCW")(values))
    return wkb


def _members(job: WriteJob, columns: dict[str, pa.Array], first: int, keeps_nulls: bool) -> dict[str, str]:
    """SQL for each column's JSON. The columns are numbered from `first`, and WKT needs no escaping."""
    return {
        name: f"""('"' || c{number} || '"')"""
        if name in job.geometries
        else json_sql(f"c{number}", values.type, keeps_nulls)
        for number, (name, values) in enumerate(columns.items(), first)
    }


def write_objects(job: WriteJob, path: str, rows: Rows) -> Findings:
    """Write a JSON object on each line, with geometries as WKT."""
    keeps_nulls = not job.options.flag("ignoreNullFields", True)
    texts = TextGeometries(job.geometry_paths)

    def converted(batch: pa.RecordBatch) -> dict[str, pa.Array]:
        return {name: texts.converted(name, batch[name]) for name in job.stored}

    line = object_sql(_members(job, converted(rows.nothing), 0, keeps_nulls), keeps_nulls)
    copy(job, path, rows, lambda batch: list(converted(batch).values()), line, _LINES)
    return texts.findings


def write_features(job: WriteJob, path: str, rows: Rows, is_collection: bool) -> Findings:
    """Write a GeoJSON Feature on each line, perhaps inside a FeatureCollection. Any other geometries become WKT."""
    keeps_nulls = not job.options.flag("ignoreNullFields", not is_collection)
    primary = GeometryStatistics(".".join(job.primary))
    texts = TextGeometries(field_path for field_path in job.geometry_paths if field_path != job.primary)

    def separated(batch: pa.RecordBatch) -> tuple[pa.Array, dict[str, pa.Array]]:
        return _split({name: texts.converted(name, batch[name]) for name in job.stored}, job.primary)

    def columns_of(batch: pa.RecordBatch) -> list[pa.Array]:
        geometries, others = separated(batch)
        return [_feature_geometries(geometries, primary), *others.values()]

    _, others = separated(rows.nothing)
    arrow_types = {name: values.type for name, values in others.items()}
    line = _feature(_members(job, others, 1, keeps_nulls), arrow_types, keeps_nulls)
    copy(job, path, rows, columns_of, line, _LINES | (_COLLECTION if is_collection else {}))
    return texts.findings


def contents(file: File) -> Contents:
    """The JSON types of the members, or of the features' properties, in a file's first lines."""
    type_names, layout = {}, None
    for line in first_lines(file):
        try:
            record = json.loads(line.strip().rstrip(","))  # a FeatureCollection of ours has a Feature on each line
        except (ValueError, RecursionError):
            continue
        if not isinstance(record, dict):
            continue
        is_feature = record.get("type") == "Feature" and "geometry" in record
        layout, members = ("GeoJSON features", record.get("properties")) if is_feature else ("plain JSON", record)
        for name, value in members.items() if isinstance(members, dict) else ():
            if value not in (None, "NaN", "Infinity", "-Infinity"):  # the last three may be numbers
                type_names[name.lower()] = _JSON_TYPES[type(value)]
    return Contents(type_names, {}, layout)
