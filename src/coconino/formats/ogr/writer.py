"""What the formats that GDAL writes share.

GDAL wants a layer's geometry type and CRS before its first row, and often drops what does not fit with at most a
warning. So the rows are first checked and set aside, in a file if there are many.
"""

import itertools
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from coconino.crs.srids import crs_name, is_same_system, srid_of
from coconino.errors import ExecutionError, shorten
from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.formats.ogr.layers import handle_errors_here, is_plain_path
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, GeometryStatistics, TextGeometries, crs_of
from coconino.formats.writing.text import as_text, text_sql
from coconino.geometry.wkb import DIMENSIONS, HAS_M, HAS_Z
from coconino.native.arrow import batch_reader

_IN_MEMORY = 64 << 20
_DOUBLE_DIGITS = 15
_GDAL_KEY = "OGC_FID"
_TIME = {"GDAL:OGR:type": "DateTime"}
_ROWS_BETWEEN_CHECKS = 16_384
_TYPE_NAMES = {0: "{}", HAS_Z: "{} Z", HAS_M: "Measured {}", DIMENSIONS: "Measured 3D {}"}  # pyogrio's

Batches = Iterator[pa.RecordBatch]


def first_where(values: pa.Array, condition: pa.Array) -> str | None:
    """For a message, the first value that meets a condition."""
    return shorten(repr(str(values.filter(condition)[0].as_py())), 60) if pc.any(condition).as_py() else None


class LayerWriter:
    """Writes one file of any `GdalFormat`. A subclass adds the checks and settings that its format needs."""

    def __init__(self, format: GdalFormat, job: WriteJob) -> None:
        self.format = format
        self.job = job
        self.statistics = GeometryStatistics(job.primary[0])
        self._texts = TextGeometries(field_path for field_path in job.geometry_paths if field_path != job.primary)

    def refusal(self, what: str, remedy: str) -> ExecutionError:
        title = self.format.title
        return ExecutionError(f"{title[0].upper()}{title[1:]} cannot hold {what}. {remedy}")

    def check_geometry(self, values: pa.Array) -> None:
        """The statistics has seen the values."""

    def _checked_geometry(self, values: pa.Array) -> pa.Array:
        bounds = None if self.format.holds_empty_geometries else np.empty((4, len(values)))
        iso = self.statistics.as_iso(values, bounds)
        self.check_geometry(values)
        if bounds is not None and np.isnan(bounds[0]).sum() > values.null_count:
            raise self.refusal(
                f"the empty geometries in {self.statistics.name}",
                "Filter them out with ST_IsEmpty, or make them NULL.",
            )
        return iso

    def refuse_mixed_dimensions(self) -> None:
        if len(self.statistics.dimensions) > 1:
            raise self.refusal(
                f"geometries with and without Z or M together, as in {self.statistics.name}",
                "Make them alike with ST_Force2D, ST_Force3D or ST_Force4D.",
            )

    def attribute(self, name: str, values: pa.Array) -> pa.Array:
        """The values in a type that the format has."""
        values = self._texts.converted(name, values)
        arrow_type = values.type
        if name in self.job.geometries:
            return values
        if pa.types.is_nested(arrow_type) or pa.types.is_duration(arrow_type) or pa.types.is_time(arrow_type):
            return as_text(values, text_sql("c0", arrow_type))
        if pa.types.is_decimal(arrow_type):
            return self._number(name, values)
        if pa.types.is_timestamp(arrow_type):
            return self._timestamps(name, values)
        if arrow_type in (pa.string(), pa.large_string()) and (
            found := first_where(values, pc.match_substring(values, "\0"))
        ):
            raise self.refusal(f"the NUL character in {found}, of column {name}", "Remove it with replace.")
        return values.cast(pa.string()) if pa.types.is_null(arrow_type) else values

    def _number(self, name: str, values: pa.Array) -> pa.Array:
        numbers = values.cast(pa.string()).cast(pa.float64())  # Arrow's direct cast is not the nearest double
        if values.type.precision > _DOUBLE_DIGITS:
            again = numbers.cast(pa.string()).cast(pa.decimal256(76, values.type.scale), safe=False)
            if found := first_where(values, pc.not_equal(again, values.cast(again.type))):
                raise self.refusal(f"all the digits of {found}, in {name}", "Cast the column to double or to string.")
        return numbers

    def _timestamps(self, name: str, values: pa.Array) -> pa.Array:
        coarse = values.cast(pa.timestamp("ms", values.type.tz), safe=False)
        if self.format.holds_timestamps and (
            found := first_where(values, pc.not_equal(coarse.cast(values.type), values))
        ):
            raise self.refusal(
                f"times finer than a millisecond, such as {found} in {name}",
                f"Write date_trunc('millisecond', {name}), or cast the column to string.",
            )
        return as_text(values, text_sql("c0", values.type))  # GDAL gets the fraction of a number before 1970 wrong

    def geometry_type(self) -> str:
        if len(self.statistics.words) != 1:
            return "Unknown"
        name = _TYPE_NAMES[min(self.statistics.dimensions)].format(self.statistics.geometry_types[0])
        return "PointM" if name == "Measured Point" else name

    def settings(self) -> dict[str, Any]:
        """More arguments for pyogrio, once all the rows have been seen."""
        layer = None if self.job.file_name else "features"  # the default is the file's stem, which may not be valid
        return {"layer": layer, "layer_options": dict(self.format.layer_options)}

    def field_metadata(self, given: pa.Field) -> dict[str, str] | None:
        """What GDAL must know of a column that `attribute` has turned into text."""
        return _TIME if self.format.holds_timestamps and pa.types.is_timestamp(given.type) else None

    def complete(self, path: str, srid: int) -> None:
        """Add to the file what GDAL could not write."""

    def _converted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [
            self._checked_geometry(batch[name]) if name == self.statistics.name else self.attribute(name, batch[name])
            for name in batch.schema.names
        ]
        fields = [
            pa.field(each.name, new.type, metadata=self.field_metadata(each))
            for each, new in zip(batch.schema, columns)
        ]
        return pa.record_batch(columns, pa.schema(fields))

    def write(self, path: str, rows: Rows) -> Findings:
        if _GDAL_KEY in rows.schema.names:
            raise self.refusal(f"a column named {_GDAL_KEY}, which GDAL would leave empty", "Rename it.")
        schema = self._converted(rows.nothing).schema
        with _set_aside(map(self._converted, rows.batches), schema, os.path.dirname(path)) as (batches, count):
            name = self.statistics.name
            crs = crs_of(name, srid := self.job.srid(name, self.statistics.srids), self.job.provider)
            with _gdal_errors(), _plainly_named(Path(path)) as plain:
                pyogrio.write_arrow(
                    batch_reader(schema, _until_cancelled(batches, rows)),
                    plain,
                    driver=self.format.driver,
                    geometry_name=name,
                    geometry_type=self.geometry_type(),
                    crs=crs and _wkt(crs, srid),
                    **(settings := self.settings()),
                )
                self.complete(plain, srid)
                # GDAL does not report every write that fails as it closes a file.
                info = pyogrio.read_info(
                    plain, settings.get("layer"), force_feature_count=True, **self.format.open_options
                )
                if not self.is_whole(plain, info, count):
                    raise ExecutionError(f"Cannot write {os.path.basename(path)} whole. The disk may be full.")
        if crs and count and info["crs"] != f"EPSG:{srid}" and not self.has_crs(path, srid):
            raise self.refusal(
                f"the CRS of {name}, which is {crs_name(srid)}", "Use ST_Transform first, or write GeoParquet."
            )
        return Findings({name: self.statistics.srids, **self._texts.findings.srids})

    def has_crs(self, path: str, srid: int) -> bool:
        """Whether the file reads back in the system, with its heights and its datum shift."""
        _, found = self.format.read_back(path, self.settings().get("layer"))
        stored, wanted = (crs_of(self.statistics.name, each, self.job.provider) for each in (found, srid))
        if not found or not is_same_system(found, srid_of(wanted)):  # PROJ may not know a provider's code
            return False
        return (len(stored.axis_info), stored.is_bound) == (len(wanted.axis_info), wanted.is_bound)

    def is_whole(self, path: str, info: dict[str, Any], count: int) -> bool:
        return info["features"] == count or not count


def _wkt(crs: Any, srid: int) -> str:
    """The WKT to hand to GDAL.

    GDAL replaces a UTM zone that has no code by EPSG's, even if its unit is the foot. So it is given a code.
    """
    if crs.utm_zone and not (crs.is_bound or crs.is_compound) and "id" not in (stated := crs.to_json_dict()):
        crs = crs.from_json_dict(stated | {"id": {"authority": "NONE", "code": srid}})
    return crs.to_wkt()


@contextmanager
def _set_aside(batches: Batches, schema: pa.Schema, folder: str) -> Iterator[tuple[Batches, int]]:
    """The same batches once all have been made, and the number of their rows."""
    held, size, count = [], 0, 0
    for batch in batches:
        held.append(batch)
        count += len(batch)
        if (size := size + batch.nbytes) > _IN_MEMORY:
            break
    else:
        yield iter(held), count
        return
    with tempfile.TemporaryFile(dir=folder) as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
                count += len(batch)
        file.seek(0)
        yield itertools.chain(held, pa.ipc.open_stream(file)), count


def _until_cancelled(batches: Batches, rows: Rows) -> Batches:
    for batch in batches:
        for start in range(0, len(batch), _ROWS_BETWEEN_CHECKS):
            rows.check_cancelled()
            yield batch[start : start + _ROWS_BETWEEN_CHECKS]


@contextmanager
def _plainly_named(path: Path) -> Iterator[str]:
    """A name for the file that pyogrio does not take for a URI, which would lead somewhere else."""
    if is_plain_path(str(path)):
        yield str(path)
        return
    with tempfile.TemporaryDirectory(prefix="coconino-") as folder:
        (link := Path(folder, "link")).symlink_to(path.parent, target_is_directory=True)
        if path.exists():
            path.rename(path.with_stem("layer"))
        yield str(link / f"layer{path.suffix}")
    for each in list(path.parent.glob("layer.*")):
        each.rename(each.with_stem(path.stem))


@contextmanager
def _gdal_errors() -> Iterator[None]:
    handle_errors_here()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Measured \(M\) geometry|'crs' was not provided")
        try:
            yield
        except (DataLayerError, DataSourceError) as error:
            raise ExecutionError(f"Cannot write the file: {error}") from None
