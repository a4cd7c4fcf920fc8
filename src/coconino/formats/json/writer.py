"""JSON with an object on each line, and GeoJSON: a Feature on each line, or as a single file one FeatureCollection."""

import numpy as np
import pyarrow as pa

from coconino.crs.srids import WGS84, crs_name, is_same_system
from coconino.errors import ExecutionError
from coconino.formats.nested import Place
from coconino.formats.writing.job import Job
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, Survey, TextGeometries
from coconino.formats.writing.text import TEXT_OPTIONS, check_text, copy, json_sql, object_sql
from coconino.geometry.wkb import HAS_M
from coconino.spatial.kernel_calls import kernel_of
from coconino.sql.duckdb_text import quote_text

OPTIONS = ("ignoreNullFields", "multiLine", *TEXT_OPTIONS)
_LINES = {"HEADER": "false", "QUOTE": "''", "ESCAPE": "''", "DELIMITER": quote_text("\x01")}
_COLLECTION = {
    "PREFIX": quote_text('{"type":"FeatureCollection","features":[\n'),
    "NEW_LINE": quote_text(",\n\t"),  # the one other separator that DuckDB takes
    "SUFFIX": quote_text("\n]}\n"),
}
_LINE_EXTENSIONS = (".geojsonl", ".geojsons", ".geojsonseq", ".jsonl", ".ndjson")
_POLE = 90 + 1e-6  # files that have been transformed often pass it by a rounding error


def _is_collection(job: Job) -> bool:
    default = job.file_name is not None and not job.file_name.lower().removesuffix(".gz").endswith(_LINE_EXTENSIONS)
    return job.format == "geojson" and job.options.flag("multiLine", default)


def check(job: Job) -> None:
    check_text(job)
    _is_collection(job), job.options.flag("ignoreNullFields")


def _split(columns: dict[str, pa.Array], place: Place) -> tuple[pa.Array, dict[str, pa.Array]]:
    """The values at a place, and the columns without them."""
    found, rest = columns[place[0]], dict(columns)
    if len(place) == 1:
        return rest.pop(place[0]), rest
    values, fields = _split(dict(zip(found.type.names, found.flatten())), place[1:])
    if fields:
        rest[place[0]] = pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=found.is_null())
    else:
        del rest[place[0]]
    return values, rest


def _feature(members: dict[str, str], kinds: dict[str, pa.DataType], keeps_nulls: bool) -> str:
    """Beside a struct or map named `properties`, other columns are members of the Feature, as in Sedona."""
    problem = "error('GeoJSON cannot hold a coordinate that is NaN or infinite. Filter out such rows first.')"
    # No name in a geometry's JSON has either of these letters.
    checked = f"CASE WHEN contains(shape, 'N') OR contains(shape, 'I') THEN {problem} ELSE shape END"
    geometry = f"list_transform([CAST(ST_AsGeoJSON(ST_GeomFromWKB(c0)) AS VARCHAR)], lambda shape: {checked})[1]"
    kind = kinds.get("properties", pa.null())
    if (pa.types.is_struct(kind) or pa.types.is_map(kind)) and "geometry" not in members:
        own = {name: value for name, value in members.items() if name != "type"}
        own["properties"] = f"coalesce({own['properties']}, 'null')"
        if "type" in members:  # as when the rows were read from GeoJSON
            problem = "error('Beside properties, a column named type must be Feature. Rename it.')"
            geometry = f"""CASE WHEN {members["type"]} <> '"Feature"' THEN {problem} ELSE {geometry} END"""
    else:
        own = {"properties": object_sql(members, keeps_nulls)}
    return object_sql({"type": "'\"Feature\"'", "geometry": f"coalesce({geometry}, 'null')", **own}, False)


def _feature_geometries(values: pa.Array, survey: Survey) -> pa.Array:
    """As WKB that RFC 7946 allows: in longitude and latitude, with rings that follow the right-hand rule."""
    wkb = survey.as_iso(values, bounds := np.empty((4, len(values))))
    for srid in survey.srids.copy():
        if not is_same_system(srid, WGS84):
            raise ExecutionError(
                f"GeoJSON is always longitude and latitude on WGS 84, but {survey.name} is in {crs_name(srid)}. "
                f"Write ST_Transform({survey.name}, 'EPSG:4326'), or choose a format with a CRS, such as GeoPackage."
            )
    latitudes = bounds[1::2][np.isfinite(bounds[1::2])]
    if len(beyond := latitudes[np.abs(latitudes) > _POLE]):
        raise ExecutionError(
            f"GeoJSON is always longitude and latitude, but {survey.name} has the Y {beyond[0]:.15g}. Write "
            f"ST_Transform({survey.name}, '<its CRS>', 'EPSG:4326'), or ST_FlipCoordinates if X and Y are swapped, "
            "or choose another format, such as GeoPackage."
        )
    if any(each & HAS_M for each in survey.dimensions):
        raise ExecutionError(f"GeoJSON cannot hold the M values of {survey.name}. Use ST_Force2D or ST_Force3D first.")
    if len(values) and {"Polygon", "MultiPolygon", "GeometryCollection"} & set(survey.kinds):
        return survey.as_iso(kernel_of("ST_ForcePolygonCCW")(values))
    return wkb


def write(job: Job, path: str, rows: Rows) -> Findings:
    is_geo, is_collection = job.format == "geojson", _is_collection(job)
    keeps_nulls = not job.options.flag("ignoreNullFields", not is_collection)
    primary = Survey(".".join(job.primary))
    texts = TextGeometries(place for place in job.places if not is_geo or place != job.primary)

    def named(batch: pa.RecordBatch) -> tuple[list[pa.Array], dict[str, pa.Array]]:
        columns = {name: texts.converted(name, batch[name]) for name in job.stored}
        if not is_geo:
            return [], columns
        geometry, columns = _split(columns, job.primary)
        return [_feature_geometries(geometry, primary)], columns

    def columns_of(batch: pa.RecordBatch) -> list[pa.Array]:
        geometry, columns = named(batch)
        return [*geometry, *columns.values()]

    kinds = {name: each.type for name, each in named(rows.nothing)[1].items()}
    members = {
        name: f"""('"' || c{place} || '"')""" if name in job.geometries else json_sql(f"c{place}", kind, keeps_nulls)
        for place, (name, kind) in enumerate(kinds.items(), is_geo)
    }
    line = _feature(members, kinds, keeps_nulls) if is_geo else object_sql(members, keeps_nulls)
    copy(job, path, rows, columns_of, line, _LINES | (_COLLECTION if is_collection else {}))
    return texts.findings
