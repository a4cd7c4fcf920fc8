"""What a user asks of a writer, checked before anything runs."""

import secrets
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from coconino.config.options import Options
from coconino.crs.options import Provider
from coconino.errors import AnalysisException
from coconino.formats.base import WritableFormat
from coconino.formats.nested import KEY, MEMBER, FieldPath, path_text, spatial_fields
from coconino.formats.registry import default_format, format_by_extension, writable_format
from coconino.formats.writing.statistics import only_srid

# By type, the option that has the engine write it as text.
TIME_FORMATS = {"date": "dateFormat", "timestamp": "timestampFormat", "timestamp_ntz": "timestampNTZFormat"}

_COMMON_OPTIONS = ("singleFile", "spatialSort", "geometry.column", "maxRecordsPerFile", "partitionOverwriteMode")
_HABITUAL_OPTIONS = ("header", "mergeSchema", "overwriteSchema")  # scripts pass these to any format
_CONVERSIONS = {"geography": "ST_GeogToGeometry", "box2d": "ST_GeomFromBox2D", "box3d": "ST_AsText"}


@dataclass(frozen=True)
class WriteJob:
    """All that a task needs in order to write its part files. It is pickled for Spark's executors."""

    format: WritableFormat
    options: Options
    names: list[str]  # of all the columns that the engine gives
    partition_types: dict[str, str]  # the SQL type of each column that folders name, in order
    geometry_paths: list[FieldPath]  # of the geometries: columns, and those inside them
    primary: FieldPath  # the geometry that stands for a row, or nothing
    file_name: str | None  # None for a folder of part files
    provider: Provider | None
    threads: int = 1
    base: str | None = None  # an existing file whose other layers the new one keeps
    # By a place's name in lower case, the SRID to state if it has no geometries: that of the dataset that is added to.
    assumed_srids: Mapping[str, int] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def partition_by(self) -> list[str]:
        return list(self.partition_types)

    @property
    def geometries(self) -> list[str]:
        """The geometry columns."""
        return [field_path[0] for field_path in self.geometry_paths if len(field_path) == 1]

    def srid(self, name: str, found: Collection[int]) -> int:
        """The SRID to state for the geometries of a name, among which these were found."""
        return only_srid(name, found) if found else self.assumed_srids.get(name.lower(), 0)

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


def format_for(path: str, schema: Any, is_single: bool) -> WritableFormat:
    """The format for a write that names none: that of the path's extension, or for a folder the default."""
    if (found := format_by_extension(path)) is None and is_single:
        raise AnalysisException(f"Cannot tell the format of {path} from its extension. Name the format.")
    return writable_format((found or default_format()).name).for_schema(schema)


def named_column(wanted: str, names: Sequence[str], role: str) -> str:
    for name in names:
        if name.lower() == wanted.lower():
            return name
    raise AnalysisException(f"There is no {role} {wanted}. There are {', '.join(names) or 'none'}.")


def plan(
    format: WritableFormat,
    options: Options,
    schema: Any,
    partition_by: Sequence[str],
    file_name: str | None,
    provider: Provider | None,
) -> WriteJob:
    """Check a write of rows with this schema, ours or PySpark's. `file_name` is None for a folder of parts."""
    names = list(schema.names)
    if repeated := [each for each, count in Counter(map(str.lower, names)).items() if count > 1 or not each]:
        raise AnalysisException(
            f"Each column of a file needs a name of its own, unlike '{repeated[0]}'. Rename it with AS or toDF."
        )
    keys = list(dict.fromkeys(named_column(each, names, "column") for each in partition_by))
    for key in keys:
        data_type = schema[key].dataType
        if any(spatial_fields(data_type)) or data_type.simpleString().startswith(("struct", "array", "map", "binary")):
            raise AnalysisException(
                f"Cannot partition by {key}: a folder cannot be named after a {data_type.typeName()}."
            )
    if len(keys) == len(names):
        raise AnalysisException("A file needs at least one column that is not in partitionBy.")
    field_paths = dict(spatial_fields(schema))
    type_names = {key: schema[key].dataType.simpleString() for key in keys}
    job = WriteJob(
        format, options, names, type_names, list(field_paths), _primary(list(field_paths), options), file_name, provider
    )
    options.check(f"The {format.name} writer", (*format.write_options, *_COMMON_OPTIONS), _HABITUAL_OPTIONS)
    _check_geometries(job, field_paths)
    if job.rows_per_file + len(keys) and file_name:
        raise AnalysisException("A single file can have neither partitionBy nor maxRecordsPerFile.")
    format.check(job)
    return job


def _primary(field_paths: list[FieldPath], options: Options) -> FieldPath:
    dotted = {".".join(field_path): field_path for field_path in field_paths if not {KEY, MEMBER} & set(field_path)}
    if "geometry.column" in options:
        return dotted[named_column(options["geometry.column"], list(dotted), "geometry column")]
    columns = [field_path for field_path in field_paths if len(field_path) == 1]
    return next(
        (field_path for field_path in columns if field_path[0].lower() == "geometry"), columns[0] if columns else ()
    )


def _check_geometries(job: WriteJob, field_paths: dict[FieldPath, str]) -> None:
    for field_path, type_name in field_paths.items():
        if type_name != "geometry":
            advice = f" Convert it with {_CONVERSIONS[type_name]}." if type_name in _CONVERSIONS else ""
            raise AnalysisException(f"Cannot write the {type_name} {path_text(field_path)} to a file.{advice}")
    if len(job.primary) > 1 and not job.format.allows_nested_geometry:
        raise AnalysisException(
            f"In {job.format.name}, the geometry that stands for a row cannot be nested, "
            f"as {path_text(job.primary)} is. Make it a column of its own."
        )
    if (job.is_sorted and len(job.primary) != 1) or (job.format.needs_geometry and not job.primary):
        action = "A spatial sort" if job.is_sorted else f"Writing {job.format.name}"
        raise AnalysisException(
            f"{action} needs a geometry column, and none of "
            f"{', '.join(job.names)} is one. Make one with ST_Point, ST_GeomFromWKT or ST_GeomFromWKB."
            + (" The format parquet can hold geometries that are all inside other values." if field_paths else "")
        )
