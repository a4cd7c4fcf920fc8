"""Parquet. With geometry it is GeoParquet, whose footer is known only once the last row has gone by."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coconino.errors import AnalysisException, ExecutionError
from coconino.formats.nested import FieldPath, converted_at, path_text
from coconino.formats.parquet.geo_footer import BOX_SIDES, DEFAULT_CRS, GEO_KEY, GeoColumn, GeoFooter
from coconino.formats.parquet.notes import Notes
from coconino.formats.prefetch import one_ahead
from coconino.formats.writing.job import WriteJob, named_column
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, GeometryStatistics, crs_of
from coconino.geometry.wkb import HAS_M, HAS_Z, TYPE_MASK, TYPE_NAMES
from coconino.native.arrow import from_numpy

_CRS, _COVERING, _COVERING_MODE = "geoparquet.crs", "geoparquet.covering", "geoparquet.covering.mode"
_CODECS = ("snappy", "zstd", "gzip", "lz4", "brotli", "none", "uncompressed")
_BOX = pa.struct([pa.field(name, pa.float64(), nullable=False) for name in BOX_SIDES])
# The most rows and bytes in a row group. Sorted ones are small, so that a window reads little.
_GROUP, _SORTED_GROUP = (120_000, 64 << 20), (16_384, 8 << 20)
_SAMPLE_ROWS = 4096


def _codec(job: WriteJob) -> str:
    return job.options.choice("compression", _CODECS, "snappy").replace("uncompressed", "none")


def _version(job: WriteJob) -> str:
    return job.options.choice("geoparquet.version", ("1.0.0", "1.1.0"), "1.1.0")


def _group_size(job: WriteJob) -> tuple[int, int]:
    rows, size = _SORTED_GROUP if job.is_sorted else _GROUP
    return job.options.integer("rowGroupRows", rows, 1), job.options.integer("parquet.block.size", size, 1)


def _chosen_covering(job: WriteJob, name: str) -> str | None:
    given = job.options.get(f"{_COVERING}.{name}" if name != "mode" else _COVERING, job.options.get(_COVERING))
    return named_column(given, job.stored, "column") if given else None


def _crs_key(job: WriteJob, name: str) -> str | None:
    return next((key for key in (f"{_CRS}.{name}", _CRS) if key in job.options), None)


def _chosen_crs(job: WriteJob, key: str) -> Any:
    if not job.options[key].strip():
        return DEFAULT_CRS
    try:
        crs = json.loads(job.options[key])
    except ValueError:
        crs = ""
    if crs is not None and not (isinstance(crs, dict) and "type" in crs):
        raise job.options.wrong(key, "PROJJSON, null or empty")
    return crs


def _adds_coverings(job: WriteJob) -> bool:
    default = "auto" if job.format.needs_geometry or job.is_sorted else "legacy"
    return job.options.choice(_COVERING_MODE, ("auto", "legacy"), default) == "auto" and _version(job) != "1.0.0"


def check(job: WriteJob) -> None:
    _codec(job), _group_size(job), _adds_coverings(job), _version(job)
    for key in job.options:
        for prefix in (f"{_CRS}.", f"{_COVERING}."):
            if key.lower().startswith(prefix) and key.lower() != _COVERING_MODE:
                named_column(key[len(prefix) :], job.geometries, "geometry column")
    if _COVERING in job.options and len(job.geometries) > 1:
        raise AnalysisException(f"There are several geometry columns, so write {_COVERING}.<column> for each.")
    for name in job.geometries:
        if _chosen_covering(job, name) and _version(job) == "1.0.0":
            raise AnalysisException("GeoParquet 1.0.0 has no covering columns. Write version 1.1.0.")
        if crs_key := _crs_key(job, name):
            _chosen_crs(job, crs_key)


def _is_box(arrow_type: pa.DataType) -> bool:
    members = {each.name: each.type for each in arrow_type} if pa.types.is_struct(arrow_type) else {}
    return all(members.get(name) in (pa.float32(), pa.float64()) for name in BOX_SIDES)


class _Geometries(GeometryStatistics):
    """The geometries at one field path, which may be inside an array, a map or a struct."""

    def __init__(self, field_path: FieldPath) -> None:
        super().__init__(path_text(field_path))
        self.place = field_path
        self._low = [np.inf, np.inf]
        self._high = [-np.inf, -np.inf]

    def stored(self, values: pa.Array, corners: np.ndarray | None = None) -> pa.Array:
        """The values as WKB. `corners` gets their boxes."""
        corners = np.empty((4, len(values))) if corners is None else corners
        wkb = self.as_iso(values, corners)
        self._low = np.fmin(self._low, np.fmin.reduce(corners[:2], axis=1, initial=np.inf)).tolist()
        self._high = np.fmax(self._high, np.fmax.reduce(corners[2:], axis=1, initial=-np.inf)).tolist()
        return wkb

    def description(self, job: WriteJob) -> GeoColumn:
        geometry_types = tuple(
            TYPE_NAMES[(word & TYPE_MASK) - 1] + (" Z" if word & HAS_Z else "") for word in sorted(self.words)
        )
        bounds = (*self._low, *self._high)
        key = _crs_key(job, self.name)
        return GeoColumn(
            # The list cannot name M. An empty one means that the types are not known.
            geometry_types=() if any(word & HAS_M for word in self.words) else geometry_types,
            crs=_chosen_crs(job, key) if key else _crs(job, self.name, job.srid(self.name, self.srids)),
            bbox=bounds if np.isfinite(bounds).all() else None,
        )


class _Column(_Geometries):
    """A geometry column, with its covering."""

    def __init__(self, job: WriteJob, name: str, schema: pa.Schema) -> None:
        super().__init__((name,))
        self.covering = _chosen_covering(job, name)
        self.is_computed = False
        if self.covering and not _is_box(schema.field(self.covering).type):
            raise AnalysisException(
                f"The covering {self.covering} must be a struct of {', '.join(BOX_SIDES)} as floats."
            )
        if not self.covering and _adds_coverings(job):
            # One that came from a file is computed again, since the query may have moved the geometries.
            own = next((each for each in job.names if each.lower() == f"{name}_bbox".lower()), None)
            if own is None or (
                own in schema.names and _is_box(data_type := schema.field(own).type) and len(data_type) == 4
            ):
                self.covering = own or f"{name}_bbox"
                self.is_computed = True

    def converted(self, batch: pa.RecordBatch) -> dict[str, pa.Array]:
        """The columns to store for this one."""
        values = batch[self.name]
        columns = {self.name: self.stored(values, corners := np.empty((4, len(values))))}
        if self.covering and self.is_computed:
            validity = columns[self.name].buffers()[0]
            children = list(map(from_numpy, corners))
            columns[self.covering] = pa.Array.from_buffers(_BOX, len(values), [validity], children=children)
        elif self.covering:
            given = np.array([batch[self.covering].field(name).to_numpy(False) for name in BOX_SIDES])
            covers = (given[:2] <= corners[:2]).all(axis=0) & (given[2:] >= corners[2:]).all(axis=0)
            if not (covers | np.isnan(corners[0])).all():
                raise ExecutionError(
                    f"The boxes in {self.covering} do not hold all of {self.name}, so readers would skip rows that "
                    f"match. Leave out the option {_COVERING} to have them computed."
                )
        return columns

    def description(self, job: WriteJob) -> GeoColumn:
        covering = {side: [self.covering, side] for side in BOX_SIDES} if self.covering else None
        return super().description(job)._replace(covering=covering)


def _crs(job: WriteJob, name: str, srid: int) -> Any:
    if srid == 4326:
        return DEFAULT_CRS
    if srid:
        return crs_of(name, srid, job.provider).to_json_dict()
    return None


def _row_groups(batches: Iterator[pa.RecordBatch], most_rows: int, most_bytes: int) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    filled = 0.0  # the share of a group that they make
    for batch in batches:
        capacity = max(1, min(most_rows, int(most_bytes * len(batch) / max(batch.nbytes, 1))))
        while len(batch) >= (room := max(1, round((1 - filled) * capacity))):
            yield pa.Table.from_batches([*waiting, batch[:room]])
            waiting, filled, batch = [], 0.0, batch[room:]
        if len(batch):
            waiting = [*waiting, batch]
            filled = filled + len(batch) / capacity
    if waiting:
        yield pa.Table.from_batches(waiting)


def _leaves(path: str, arrow_type: pa.DataType) -> list[str]:
    """The paths of the plain values in a column, as Parquet names them."""
    if pa.types.is_struct(arrow_type):
        return [leaf for each in arrow_type for leaf in _leaves(f"{path}.{each.name}", each.type)]
    return [] if pa.types.is_nested(arrow_type) else [path]


def _repeats(values: pa.ChunkedArray) -> bool:
    """Whether a dictionary would pay. Trying one on distinct values doubles the time that they take."""
    if pa.types.is_nested(values.type) or len(values) < _SAMPLE_ROWS:
        return False
    return len(values[:_SAMPLE_ROWS].unique()) < 0.9 * _SAMPLE_ROWS


def _open(job: WriteJob, path: str, schema: pa.Schema, sample: pa.Table | None) -> pq.ParquetWriter:
    plain = [each for each in schema if each.name not in job.geometries]
    shapes = {".".join(field_path) for field_path in job.geometry_paths}
    return pq.ParquetWriter(
        path,
        schema,
        compression=_codec(job),
        use_dictionary=[each.name for each in plain if sample and _repeats(sample[each.name])],
        write_statistics=[leaf for each in plain for leaf in _leaves(each.name, each.type) if leaf not in shapes],
        data_page_version="1.0",
        store_decimal_as_integer=True,
        store_schema=any(pa.types.is_duration(each.type) for each in plain),  # Parquet has no type for these
    )


def write(job: WriteJob, path: str, rows: Rows) -> Findings:
    if odd := [each.name for each in rows.schema if str(pa.month_day_nano_interval()) in str(each.type)]:
        raise ExecutionError(f"Parquet cannot hold the nested or monthly intervals in {odd[0]}. Cast it to string.")
    columns = [_Column(job, name, rows.schema) for name in job.geometries]
    nested = [_Geometries(field_path) for field_path in job.geometry_paths if len(field_path) > 1]

    def stored(batch: pa.RecordBatch) -> dict[str, pa.Array]:
        values = dict(zip(batch.schema.names, batch.columns))
        for column in columns:
            values |= column.converted(batch)
        for each in nested:
            values[each.place[0]] = converted_at(values[each.place[0]], each.place[1:], each.stored)
        return values

    schema = pa.schema({name: values.type for name, values in stored(rows.nothing).items()})

    def converted(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch(list(stored(batch).values()), schema)

    # Arrow encodes on one thread, so another prepares the next group meanwhile.
    with closing(one_ahead(_row_groups(map(converted, rows.batches), *_group_size(job)))) as groups:
        group = next(groups, None)
        with _open(job, path, schema, group) as writer:
            while group is not None:
                writer.write_table(group, len(group))
                group = next(groups, None)
            geo = (
                GeoFooter(_version(job), job.primary[0], {each.name: each.description(job) for each in columns})
                if columns
                else None
            )
            computed = tuple(each.covering for each in columns if each.covering and each.is_computed)
            notes = Notes(
                computed,
                tuple(name for name in computed if name not in job.names),
                tuple((each.place, each.description(job)) for each in nested),
                tuple(each.name for each in schema if each.type == pa.duration("us")),
                tuple(job.partition_types.items()),
            )
            _add_footer(writer, geo, notes)
    return Findings({each.name: each.srids for each in (*columns, *nested) if not _crs_key(job, each.name)})


def _add_footer(writer: pq.ParquetWriter, geo: GeoFooter | None, notes: Notes) -> None:
    if keys := ({GEO_KEY: geo.to_bytes()} if geo else {}) | notes.to_metadata():
        writer.add_key_value_metadata(keys)


def restate_crs(job: WriteJob, path: str, srids: Mapping[str, int]) -> None:
    """Give a part in which a column is all NULL the CRS of the other parts, or readers would refuse the mixture."""

    def known(name: str, column: GeoColumn) -> GeoColumn:
        return column._replace(crs=_crs(job, name, srids[name])) if srids.get(name) else column

    os.rename(path, former := f"{path}.former")
    with pq.ParquetFile(former) as old, _open(job, path, old.schema_arrow.remove_metadata(), None) as writer:
        for group in range(old.num_row_groups):
            writer.write_table(old.read_row_group(group))
        keys, geo = old.metadata.metadata, None
        if GEO_KEY in keys:
            geo = GeoFooter.parse(keys[GEO_KEY])
            geo = geo._replace(columns={name: known(name, column) for name, column in geo.columns.items()})
        notes = Notes.parse(keys)
        nested = tuple((field_path, known(path_text(field_path), column)) for field_path, column in notes.nested)
        _add_footer(writer, geo, notes._replace(nested=nested))
    os.remove(former)
