"""Layers that GDAL reads as Arrow."""

import os
import re
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
from pyogrio._err import _register_error_handler
from pyogrio.errors import DataLayerError, DataSourceError

from coconino import types
from coconino.catalog.values import present
from coconino.crs.srids import srid_of
from coconino.errors import AnalysisException, GeometryError
from coconino.io.files import BadFile, Columns, FileScan, merged, naming, unique_names
from coconino.io.formats import Request
from coconino.io.paths import File
from coconino.io.prefetch import one_ahead
from coconino.io.scan import geometries
from coconino.scratch import scratch_folder

FAILURES = (DataLayerError, DataSourceError, pyogrio.errors.CRSError)
_BATCH_BYTES, _BATCH_ROWS = 4 << 20, 1 << 14
_ARROW_TYPES: dict[pa.DataType, types.DataType] = {
    pa.bool_(): types.BooleanType(),
    pa.int16(): types.ShortType(),
    pa.int32(): types.IntegerType(),
    pa.int64(): types.LongType(),
    pa.float32(): types.FloatType(),
    pa.float64(): types.DoubleType(),
    pa.binary(): types.BinaryType(),
    pa.date32(): types.DateType(),
}
_quiet = threading.Lock()  # catch_warnings changes the whole process
_thread = threading.local()


def handle_errors_here() -> None:
    """pyogrio takes GDAL's messages only on the thread that imported it. On the others, GDAL prints them."""
    if not hasattr(_thread, "is_handled"):
        _register_error_handler()
        _thread.is_handled = True


def _handled(reader: pa.RecordBatchReader) -> Generator[pa.RecordBatch, None, None]:
    """Any thread may ask for the next batch."""
    handle_errors_here()
    for batch in reader:
        yield batch
        handle_errors_here()


@contextmanager
def quietly() -> Iterator[None]:
    """pyogrio warns that it drops M, which its Arrow stream keeps."""
    handle_errors_here()
    with _quiet, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Measured \(M\)|.*non conformant file extension")
        yield


def check_start(start: bytes, magic: bytes, what: str) -> None:
    """GDAL would open any format whatever the name, even one that points to other files."""
    if not start.startswith(magic):
        raise BadFile(f"it is not {what}" if start else "it is empty")


def is_plain_path(path: str) -> bool:
    """pyogrio reads a path as a URI, in which these have meanings."""
    return not re.search(r"[!;?\t\r\n]|^/vsi|^//", path)


def _column_type(kind: pa.DataType) -> types.DataType:
    if pa.types.is_timestamp(kind):
        return types.TimestampType() if kind.tz else types.TimestampNTZType()
    if pa.types.is_list(kind):
        return types.ArrayType(_column_type(kind.value_type))
    return _ARROW_TYPES.get(kind, types.StringType())


@dataclass
class Layer:
    """Rows of one layer. `describe` fills in what GDAL tells of it."""

    name: str | None = None
    extension: str = ""
    start: int = 0
    stop: int | None = None

    def describe(self, path: str, geometry: str = "geometry", key: str | None = None, rows: int | None = None) -> None:
        """`key` names a column for the features' ids. Knowing the `rows` spares opening the file twice."""
        with self.located(path) as source:
            with self._stream(source, return_fids=True) as (details, reader):
                id_field, *stored = reader.schema
            if rows is None:
                with quietly():
                    rows = pyogrio.read_info(source, layer=self.name, **self.open_options())["features"]
        self.rows = rows
        self.srid = srid_of(details["crs"])
        self.id_column, self.geometry_column = id_field.name, stored.pop().name if details["geometry_type"] else None
        fields = [(each.name, each.name, _column_type(each.type)) for each in stored]
        self.set_fields(
            [(geometry, self.geometry_column, types.GeometryType())] * bool(self.geometry_column)
            + [(key, self.id_column, types.LongType())] * bool(key)
            + fields
        )

    def set_fields(self, fields: Sequence[tuple[Any, Any, types.DataType]]) -> None:
        """Each has its name, GDAL's name for it, and its type."""
        names = unique_names(name for name, _, _ in fields)
        self.fields = [types.StructField(name, kind) for name, (_, _, kind) in zip(names, fields)]
        self.stored_names = {name.lower(): stored for name, (_, stored, _) in zip(names, fields)}

    def open_options(self) -> dict[str, Any]:
        return {}

    @contextmanager
    def located(self, path: str) -> Iterator[str]:
        """The name by which GDAL can open the file."""
        if is_plain_path(path) and not path.endswith(".zip"):
            yield path
            return
        with scratch_folder() as folder:
            os.symlink(path, link := os.path.join(folder, f"layer{self.extension}"))
            yield link

    @contextmanager
    def _stream(self, source: str, **options: Any) -> Iterator[tuple[dict[str, Any], pa.RecordBatchReader]]:
        with ExitStack() as stack:
            with quietly():
                opened = pyogrio.open_arrow(source, self.name, use_pyarrow=True, **self.open_options(), **options)
                try:
                    result = stack.enter_context(opened)
                except IndexError:  # how pyogrio meets a file with no layer
                    raise BadFile("it is truncated or damaged") from None
            yield result

    def finished(self, name: str, values: pa.Array) -> pa.Array:
        """An attribute as its column holds it."""
        return values

    def unread(self, path: str, ids: np.ndarray) -> int | None:
        """The first of these features that does have a geometry. GDAL gives NULL for one that it cannot read."""
        return None

    def _geometries(self, path: str, source: str, batch: pa.RecordBatch) -> pa.Array:
        if batch[self.geometry_column].null_count:
            ids = np.from_dlpack(batch[0])[~present(batch[self.geometry_column])]
            if (number := self.unread(path, ids)) is not None:
                raise BadFile(f"the geometry of feature {number} is damaged")
        try:
            return geometries(batch[self.geometry_column], self.srid)
        except GeometryError as error:
            if "Curves" not in str(error):
                raise
        with quietly():  # only pyogrio's slower reader turns arcs into lines
            wkb = pyogrio.raw.read(source, self.name, columns=[], fids=np.from_dlpack(batch[0]))[2]
        if len(lost := np.from_dlpack(batch[0])[present(batch[self.geometry_column]) & ~wkb.astype(bool)]):
            raise BadFile(f"the geometry of feature {lost[0]} is damaged")
        return geometries(pa.array(wkb, pa.large_binary()), self.srid)

    def read(self, path: str, columns: Sequence[str], batch_rows: int) -> Iterator[Columns]:
        wanted = {name: self.stored_names[name] for name in columns if name in self.stored_names}
        attributes = [each for each in wanted.values() if each not in (self.id_column, self.geometry_column)]
        has_geometry, count = self.geometry_column in wanted.values(), 0
        batch_rows = batch_rows if self.stop is None else self.stop - self.start
        options = {"columns": attributes, "read_geometry": has_geometry, "skip_features": self.start}
        # GDAL reads on while a batch is checked. A range is one batch, and is read beside the others.
        reads_on = self.stop is None and self.rows > batch_rows
        with (
            self.located(path) as source,
            self._stream(source, return_fids=True, batch_size=batch_rows, **options) as (_, reader),
            closing(one_ahead(_handled(reader)) if reads_on else _handled(reader)) as batches,
        ):
            for batch in batches:
                is_last = False
                if self.stop is not None and len(batch):  # by id, since deleted records are passed over
                    ids = np.from_dlpack(batch[0])
                    batch, is_last = batch[: np.searchsorted(ids, self.stop)], ids[-1] + 1 >= self.stop
                count += len(batch)
                yield (
                    len(batch),
                    {
                        name: self._geometries(path, source, batch)
                        if stored == self.geometry_column
                        else self.finished(name, self._checked(stored, batch[stored]))
                        for name, stored in wanted.items()
                    },
                )
                if is_last:
                    break
        self.check_count(path, count)

    def _checked(self, name: str, values: pa.Array) -> pa.Array:
        try:
            (values := getattr(values, "storage", values)).validate(full=True)
        except pa.ArrowInvalid:
            raise self.not_text(name) from None
        return values

    def not_text(self, name: str) -> BadFile:
        return BadFile(f"the column {name} is not UTF-8")

    def check_count(self, path: str, count: int) -> None:
        """GDAL ends the stream without an error at some kinds of damage."""
        if count < self.rows:
            raise BadFile(f"it is truncated or damaged: only {count} of its {self.rows} features can be read")

    def splits(self, batch_rows: int) -> Sequence["Layer"]:
        return [self]

    def size(self, path: str) -> int:
        return os.path.getsize(path)


class LayerScan(FileScan):
    failures = FAILURES

    def __init__(self, request: Request, files: Sequence[File], layers_of: Callable[[str], list[Layer]]) -> None:
        """`layers_of(path)` gives the described layers of a file."""
        found: list[list[Layer]] = []
        for file in files:
            with naming(file.path, AnalysisException, *FAILURES):
                found.append(layers_of(file.path))
        layers = [layer for own in found for layer in own]
        size = sum(layer.size(file.path) for file, own in zip(files, found) for layer in own)
        self.is_measured = all(layer.rows >= 0 for layer in layers)
        self.rows = sum(layer.rows for layer in layers) if self.is_measured else size / 200
        width = size / max(self.rows, 1)
        self._batch_rows = int(np.clip(_BATCH_BYTES / max(width, 1), 256, _BATCH_ROWS))
        parts = [[part for layer in own for part in layer.splits(self._batch_rows)] for own in found]
        super().__init__(files, parts, merged(layer.fields for layer in layers), request.schema)
        self.widths = {each.name: width if types.has_spatial(each.dataType) else 12.0 for each in self.schema}

    def read(self, path: str, part: Layer, columns: Sequence[str]) -> Iterator[Columns]:
        return part.read(path, columns, self._batch_rows)
