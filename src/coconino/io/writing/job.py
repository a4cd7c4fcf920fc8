"""What a user asks of a writer, checked before anything runs."""

import importlib
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from coconino.crs.options import Provider
from coconino.errors import AnalysisException
from coconino.io.formats import format_by_extension, format_named
from coconino.io.options import Options

Place = tuple[str, ...]  # a column's name, and the names of the fields below it
MEMBER = "[]"  # in a Place, any member of an array or a map
# By type, the option that has the engine write it as text.
TIME_FORMATS = {"date": "dateFormat", "timestamp": "timestampFormat", "timestamp_ntz": "timestampNTZFormat"}

# Each format's module, and the extension of its part files.
_WRITERS = {
    "parquet": ("parquet", ".parquet"),
    "geoparquet": ("parquet", ".parquet"),
    "shapefile": ("shapefile", ".shp"),
    "geopackage": ("geopackage", ".gpkg"),
    "flatgeobuf": ("flatgeobuf", ".fgb"),
    "geojson": ("json", ".json"),
    "json": ("json", ".json"),
    "csv": ("csv", ".csv"),
    "tsv": ("csv", ".tsv"),
}
_NEED_GEOMETRY = ("geoparquet", "shapefile", "geopackage", "flatgeobuf", "geojson")
_COMMON_OPTIONS = ("singleFile", "spatialSort", "geometry.column", "maxRecordsPerFile", "partitionOverwriteMode")
_HABITUAL_OPTIONS = ("header", "mergeSchema", "overwriteSchema")  # scripts pass these to any format
_CONVERSIONS = {"geography": "ST_GeogToGeometry", "box2d": "ST_GeomFromBox2D", "box3d": "ST_AsText"}


@dataclass(frozen=True)
class Job:
    """It is pickled for Spark's executors."""

    format: str
    options: Options
    names: list[str]  # of all the columns that the engine gives
    partition_by: list[str]
    geometries: list[str]  # the geometry columns
    primary: Place  # the geometry that stands for a row, or nothing
    file_name: str | None  # None for a folder of part files
    provider: Provider | None
    threads: int = 1
    base: str | None = None  # an existing file whose other layers the new one keeps
    token: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def writer(self) -> Any:
        return importlib.import_module(f"coconino.io.writing.{_WRITERS[self.format][0]}")

    @property
    def extension(self) -> str:
        return _WRITERS[self.format][1] + ".gz" * (self.is_text and self.is_gzipped)

    @property
    def is_text(self) -> bool:
        return _WRITERS[self.format][0] in ("csv", "json")

    @property
    def is_gzipped(self) -> bool:
        default = "gzip" if (self.file_name or "").lower().endswith(".gz") else "none"
        return self.options.choice("compression", ("none", "uncompressed", "gzip"), default) == "gzip"

    @property
    def stored(self) -> list[str]:
        """The columns that are in the files, and not in the names of folders."""
        return [name for name in self.names if name not in self.partition_by]

    @property
    def is_sorted(self) -> bool:
        return self.options.flag("spatialSort")

    @property
    def rows_per_file(self) -> int:
        """0 for no limit."""
        return max(self.options.integer("maxRecordsPerFile", 0), 0)


def spatial_places(kind: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Where a type, ours or PySpark's, has spatial values, and the name of their type."""
    if hasattr(kind, "fields"):
        for each in kind.fields:
            yield from spatial_places(each.dataType, (*place, each.name))
    elif members := [getattr(kind, name) for name in ("elementType", "keyType", "valueType") if hasattr(kind, name)]:
        for member in members:
            yield from spatial_places(member, (*place, MEMBER))
    elif kind.simpleString() in ("geometry", *_CONVERSIONS):
        yield place, kind.simpleString()


def format_for(path: str, schema: Any, is_single: bool) -> str:
    """The format that a path's extension names. Parquet with geometry is GeoParquet."""
    if (found := format_by_extension(path)) is None and is_single:
        raise AnalysisException(f"Cannot tell the format of {path} from its extension. Name the format.")
    name = found.name if found else "parquet"
    return "geoparquet" if name == "parquet" and any(spatial_places(schema)) else name


def named_column(wanted: str, names: Sequence[str], role: str) -> str:
    for name in names:
        if name.lower() == wanted.lower():
            return name
    raise AnalysisException(f"There is no {role} {wanted}. There are {', '.join(names) or 'none'}.")


def plan(
    source: str,
    options: Options,
    schema: Any,
    partition_by: Sequence[str],
    file_name: str | None,
    provider: Provider | None,
) -> Job:
    if (name := format_named(source).name) not in _WRITERS:
        raise AnalysisException(f"The format {name} can only be read. These can be written: {', '.join(_WRITERS)}.")
    names = list(schema.names)
    if repeated := [each for each, count in Counter(map(str.lower, names)).items() if count > 1 or not each]:
        raise AnalysisException(
            f"Each column of a file needs a name of its own, unlike '{repeated[0]}'. Rename it with AS or toDF."
        )
    keys = list(dict.fromkeys(named_column(each, names, "column") for each in partition_by))
    for key in keys:
        kind = schema[key].dataType
        if any(spatial_places(kind)) or kind.simpleString().startswith(("struct", "array", "map", "binary")):
            raise AnalysisException(f"Cannot partition by {key}: a folder cannot be named after a {kind.typeName()}.")
    if len(keys) == len(names):
        raise AnalysisException("A file needs at least one column that is not in partitionBy.")
    places = dict(spatial_places(schema))
    geometries = [place[0] for place in places if len(place) == 1]
    job = Job(name, options, names, keys, geometries, _primary(list(places), options), file_name, provider)
    options.check(f"The {name} writer", (*job.writer.OPTIONS, *_COMMON_OPTIONS), _HABITUAL_OPTIONS)
    _check_geometries(job, places)
    if job.rows_per_file + len(keys) and file_name:
        raise AnalysisException("A single file can have neither partitionBy nor maxRecordsPerFile.")
    job.writer.check(job)
    return job


def _primary(places: list[Place], options: Options) -> Place:
    dotted = {".".join(place): place for place in places if MEMBER not in place}
    if "geometry.column" in options:
        return dotted[named_column(options["geometry.column"], list(dotted), "geometry column")]
    columns = [place for place in places if len(place) == 1]
    return next((place for place in columns if place[0].lower() == "geometry"), columns[0] if columns else ())


def _check_geometries(job: Job, places: dict[Place, str]) -> None:
    for place, kind in places.items():
        name = ".".join(place).replace(f".{MEMBER}", MEMBER)
        if kind in _CONVERSIONS:
            raise AnalysisException(f"Cannot write the {kind} {name} to a file. Convert it with {_CONVERSIONS[kind]}.")
        if len(place) > 1 and (job.format, place) != ("geojson", job.primary):
            raise AnalysisException(
                f"Cannot write the nested geometry {name} as {job.format}. "
                "Make it a column of its own, or convert it with ST_AsText or ST_AsBinary."
            )
    if (job.is_sorted and len(job.primary) != 1) or (job.format in _NEED_GEOMETRY and not job.primary):
        raise AnalysisException(
            f"{'A spatial sort' if job.is_sorted else f'Writing {job.format}'} needs a geometry column, and none of "
            f"{', '.join(job.names)} is one. Make one with ST_Point, ST_GeomFromWKT or ST_GeomFromWKB."
        )
