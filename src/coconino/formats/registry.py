"""The table of formats, and what a user asks of one."""

import difflib
import importlib
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.storage.listing import LISTING_OPTIONS, list_files
from coconino.storage.paths import is_local
from coconino.storage.settings import with_settings
from coconino.types import StructType


class Format(NamedTuple):
    name: str
    module: str  # in this package, and imported when it is first used
    extensions: tuple[str, ...] = ()  # the first is the usual one
    aliases: tuple[str, ...] = ()

    @property
    def reader(self) -> Any:
        return importlib.import_module(f"coconino.formats.{self.module}")


FORMATS = (
    Format("parquet", "parquet.reader", (".parquet", ".parq", ".pq")),
    Format("geoparquet", "parquet.reader", (".geoparquet",)),
    Format("geoparquet.metadata", "parquet.metadata_table"),
    Format("shapefile", "ogr.shapefile_reader", (".shp", ".zip", ".shz"), ("shp", "esri shapefile")),
    Format("geopackage", "ogr.geopackage_reader", (".gpkg",), ("gpkg",)),
    Format("flatgeobuf", "ogr.flatgeobuf_reader", (".fgb",), ("fgb",)),
    Format("geojson", "json.geojson_reader", (".geojson", ".geojsonl", ".geojsons", ".geojsonseq"), ("geojsonseq",)),
    Format("json", "json.reader", (".json", ".jsonl", ".ndjson")),
    Format("csv", "csv.reader", (".csv",)),
    Format("tsv", "csv.reader", (".tsv", ".tab")),
    Format("spider", "spider"),
)
_BY_NAME = {name: each for each in FORMATS for name in (each.name, *each.aliases)}
_BY_EXTENSION = {extension: each for each in FORMATS for extension in each.extensions}
# Scripts pass these to any format, and Spark ignores them where they mean nothing.
_HABITUAL_OPTIONS = ("header", "inferSchema", "multiLine", "mergeSchema")
_SNIFFED_BYTES = 1 << 16


class Request(NamedTuple):
    format: Format
    paths: list[str]
    options: Options
    schema: StructType | None = None
    time_zone: str | None = None  # the session's, as DuckDB names it, for times in text that have none

    def with_settings(self, settings: Mapping[str, str]) -> "Request":
        return self._replace(options=with_settings(self.options, settings))

    @property
    def label(self) -> str:
        """What `explain` calls it."""
        name = os.path.basename(self.paths[0].partition("?")[0].rstrip("/")) if self.paths else ""
        return name or self.format.name


def find_format(name: str) -> Format | None:
    return _BY_NAME.get(name.lower())


def format_named(name: str) -> Format:
    if (found := find_format(name)) is None:
        nearest = difflib.get_close_matches(name.lower(), _BY_NAME, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else f"There are {', '.join(each.name for each in FORMATS)}."
        raise AnalysisException(f"There is no format {name}. {hint}")
    return found


def format_by_extension(path: str) -> Format | None:
    """By the name alone, so the path need not exist."""
    name = (path.partition("?")[0] if not is_local(path) else path).rstrip("/").lower()
    return _BY_EXTENSION.get(os.path.splitext(name.removesuffix(".gz"))[1])


def format_of(path: str) -> Format:
    """The format of a file, or of the files in a folder or glob. JSON that has features is GeoJSON."""
    if not is_local(path):
        return format_by_extension(path) or format_named("parquet")
    found = {kind: file.path for file in reversed(list_files([path])) if (kind := format_by_extension(file.path))}
    if len(found) != 1:
        cause = f"it has {' and '.join(sorted(each.name for each in found))} files" if found else "no known extension"
        raise AnalysisException(f"Cannot tell the format of {path}: {cause}. Name the format.")
    kind, first = found.popitem()
    return format_named("geojson") if kind.name == "json" and _has_features(first) else kind


def _has_features(path: str) -> bool:
    import pyarrow as pa

    try:
        with pa.input_stream(path) as file:
            return re.search(rb'"type"\s*:\s*"Feature(Collection)?"', file.read(_SNIFFED_BYTES)) is not None
    except OSError as error:
        raise AnalysisException(f"Cannot read {path}: {error}") from None


def request(name: str, paths: Sequence[Any], options: Mapping[str, Any], schema: StructType | None = None) -> Request:
    kind, given = format_named(name), Options(options)
    paths = [*([given["path"]] if "path" in given else []), *map(os.fspath, paths)]
    given = Options(given, {"path": None})
    given.check(f"The {kind.name} reader", (*kind.reader.OPTIONS, *LISTING_OPTIONS, "flatten"), _HABITUAL_OPTIONS)
    if not paths and kind.name != "spider":
        raise AnalysisException(f"Reading {kind.name} needs a path.")
    return Request(kind, list(paths), given, schema)
