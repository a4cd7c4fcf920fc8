"""What an existing part file tells of its columns: their types, and the CRS of its geometries."""

import csv
import itertools
import json
import os
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from coconino import types
from coconino.config.options import Options
from coconino.formats.nested import Place, converted_at, place_name
from coconino.formats.parquet.files import Footer, open_parquet
from coconino.formats.parquet.schemas import column_types, partition_types
from coconino.formats.registry import format_by_extension, request
from coconino.formats.writing.statistics import Survey
from coconino.storage.files import File

_FAMILIES = {"geoparquet": "parquet", "geojson": "json"}  # the part files of each pair have one extension
_SAMPLED_BYTES, _SAMPLED_LINES = 1 << 20, 100
_SAMPLED_BATCHES, _BATCH_ROWS = 16, 1024
_JSON_TYPES = {str: "text", int: "a number", float: "a number", bool: "boolean", list: "an array", dict: "an object"}
# Readers of layers take these for one type. A time's kind shows only in its values, which may all be NULL.
_ALIKE = {"smallint": "bigint", "int": "bigint", "float": "double", "timestamp_ntz": "timestamp", "date": "timestamp"}


class Contents(NamedTuple):
    """Names are in lower case."""

    types: dict[str, str]  # a column that is all NULL may have none
    srids: dict[Place, int | None]  # for each place with geometries; None where the file has no value to tell by
    layout: str | None = None  # what else all the files must share, in words


def family_of(path: str) -> str | None:
    """The format that a file's extension names."""
    found = format_by_extension(os.path.basename(path))
    return _FAMILIES.get(found.name, found.name) if found else None


def stored_types(footer: Footer) -> dict[str, types.DataType]:
    """The types of a Parquet file's columns, and of those that its folders name."""
    kinds = column_types(footer, as_geometry=True) | partition_types(footer)
    return {name.lower(): kind for name, kind in kinds.items() if kind != types.NullType()}


def _parquet_contents(file: File) -> Contents:
    footer = Footer(file)
    footer.learn_definitions()
    kinds = {name: kind.simpleString() for name, kind in stored_types(footer).items()}
    srids: dict[Place, int | None] = {}
    for place, column in footer.spatial.items():
        key = tuple(map(str.lower, place))
        if place in footer.sparks.places:
            kinds[key[0]] = f"{stored_types(footer)[key[0]].simpleString()} as Spark's own writer stores it"
            srids[key] = _first_srid(file, place)
        else:
            srids[key] = column.srid if column.crs or column.geometry_types or column.bbox else None
    return Contents(kinds, srids)


def _first_srid(file: File, place: Place) -> int | None:
    """The SRID of the first geometries at a place, which are EWKB, if they have one in common."""
    survey = Survey(place_name(place))
    with open_parquet(file) as parquet:
        for batch in itertools.islice(parquet.iter_batches(_BATCH_ROWS, columns=[place[0]]), _SAMPLED_BATCHES):
            converted_at(batch[0], place[1:], survey.as_iso)
    return min(survey.srids) if len(survey.srids) == 1 else None


def describe_layer(source: str, path: str, table: str | None = None) -> tuple[Any, int]:
    """The `Scan` that our reader makes of a file that GDAL wrote, and its SRID."""
    asked = request(source, [path], {"flatten": True, "tableName": table})
    scan = asked.format.reader.scan(asked)
    return scan, next((layer.srid for _, layer in scan.splits), 0)


def _layer_contents(file: File, source: str) -> Contents:
    scan, srid = describe_layer(source, file.path)
    kinds = {each.name.lower(): each.dataType.simpleString() for each in scan.schema}
    srids: dict[Place, int | None] = {("geometry",): srid if srid or scan.rows else None}
    return Contents({name: _ALIKE.get(kind, kind) for name, kind in kinds.items()}, srids)


def _lines(file: File) -> Iterator[str]:
    with pa.input_stream(file.path) as stream:
        start = stream.read(_SAMPLED_BYTES)
    return (line.decode(errors="replace") for line in start.splitlines(keepends=True)[:_SAMPLED_LINES])


def _json_contents(file: File) -> Contents:
    kinds, layout = {}, None
    for line in _lines(file):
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
                kinds[name.lower()] = _JSON_TYPES[type(value)]
    return Contents(kinds, {}, layout)


def _csv_contents(file: File, options: Options, names: Collection[str]) -> Contents:
    """Readers match the columns of CSV files by position."""
    default = "\t" if family_of(file.path) == "tsv" else ","
    separator = options.get("sep", options.get("delimiter", default)).replace(r"\t", "\t")
    lines = (line.replace(separator, "\x1f") for line in _lines(file))  # Python's separator is one character
    quote, escape = options.get("quote") or '"', options.get("escape") or None
    try:
        cells = next(
            csv.reader(lines, delimiter="\x1f", quotechar=quote, escapechar=None if escape == quote else escape)
        )
    except (StopIteration, csv.Error):  # no rows, or a cell too long to tell by
        return Contents({}, {})
    has_header = options.flag("header") or (cells and set(cells) <= set(names))
    layout = f"the header {', '.join(cells).lower()}" if has_header else f"{max(len(cells), 1)} columns and no header"
    return Contents({}, {}, layout)


def contents_of(file: File, options: Options, names: Collection[str] = ()) -> Contents:
    """Of a text file only the first lines are read. `options` are the writer's, and a line of `names` is a header."""
    family = family_of(file.path)
    if family == "parquet":
        return _parquet_contents(file)
    if family == "json":
        return _json_contents(file)
    if family in ("csv", "tsv"):
        return _csv_contents(file, options, names)
    return _layer_contents(file, family) if family in ("shapefile", "geopackage", "flatgeobuf") else Contents({}, {})
