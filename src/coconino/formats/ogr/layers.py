"""What the formats that GDAL reads share: layers as Arrow batches, and a Scan over them."""

import os
import re
import threading
import warnings
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
from pyogrio._err import _register_error_handler
from pyogrio.errors import DataLayerError, DataSourceError

from coconino import types
from coconino.crs.srids import srid_of
from coconino.errors import AnalysisException, GeometryError
from coconino.formats.bad_records import DROPMALFORMED, BadRecords, mode_of
from coconino.formats.base import Request
from coconino.formats.file_scan import BadFile, Columns, FileScan, merged, naming, unique_names
from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.formats.prefetch import one_ahead
from coconino.scratch import scratch_folder
from coconino.storage.files import File

FAILURES = (DataLayerError, DataSourceError, pyogrio.errors.CRSError, zipfile.BadZipFile, zlib.error)
_BATCH_BYTES, _BATCH_ROWS = 4 << 20, 1 << 14
_quiet = threading.Lock()  # catch_warnings changes the whole process
_thread = threading.local()
# GDAL remarks on values that the readers then mend or refuse. It does so on any thread, so the filter has to last.
_REMARKS = "Non closed ring|Invalid content for record|.*invalid winding order|.*parsed incompletely|Non-conformant"
warnings.filterwarnings("ignore", _REMARKS, RuntimeWarning, __name__)


def handle_errors_here() -> None:
    """Keep GDAL's messages off this thread's standard error.

    pyogrio takes GDAL's messages only on the thread that imported it. On the others, GDAL prints them.
    """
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
    """Silence pyogrio's warnings in a block. pyogrio warns that it drops M, which its Arrow stream keeps."""
    handle_errors_here()
    with _quiet, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Measured \(M\)|.*non conformant file extension|'crs' was not provided")
        yield


def check_start(start: bytes, magic: bytes, what: str) -> None:
    """Refuse a file that lacks its format's first bytes.

    GDAL would open any format whatever the name, even one that points to other files.
    """
    if not start.startswith(magic):
        raise BadFile(f"it is not {what}" if start else "it is empty")


def is_plain_path(path: str) -> bool:
    """Whether a path has none of the characters that pyogrio, which reads it as a URI, gives a meaning."""
    return not re.search(r"[!;?\t\r\n]|^/vsi|^//", path)


def stated_srid(code: str | None, wkt: str | None) -> int:
    """The SRID of a file that may give both a code, such as `EPSG:4326`, and a definition. The definition counts."""
    try:
        return srid_of(wkt or code)
    except GeometryError as error:
        if not (wkt and code):
            raise BadFile(f"its CRS cannot be read: {error}") from None
    return stated_srid(code, None)


def chosen_layer(contents: Mapping[str, str], wanted: str | None) -> str:
    """The layer to read. `contents` says what each one holds, in GeoPackage's words, and `wanted` is `tableName`.

    A file with one layer of features needs no name, even if it has plain tables too, such as QGIS's styles.
    """
    readable = [name for name, held in contents.items() if held in ("features", "attributes", "aspatial")]
    listing = f"It has {', '.join(readable)}" if readable else "It has no features"
    if wanted is None:
        layers = [name for name in readable if contents[name] == "features"] or readable
        if len(layers) == 1:
            return layers[0]
        raise BadFile(f"name a layer with the option tableName. {listing}" if readable else "it has no features")
    if (name := next((name for name in contents if name.lower() == wanted.lower()), None)) is None:
        raise BadFile(f"there is no layer {wanted}. {listing}")
    if name not in readable:
        raise BadFile(f"{name} holds {contents[name]}, and rasters cannot be read. {listing}")
    return name


class LayerReader(ABC):
    """Reads one layer, or a range of its features. A subclass finds the fields, rows and SRID when it is made."""

    name: str | None = None  # None for the file's only layer
    start = 0  # the id of the first feature
    stop: int | None = None
    rows: int  # or -1 if the file does not say
    srid: int

    def __init__(self, format: GdalFormat, file: File, request: Request, companions: Iterable[File] = ()) -> None:
        self.format = format
        self.file = file
        self.companions = list(companions)
        self.mode = mode_of(request.options)
        self.declared = {each.name.lower(): each.dataType for each in request.schema or ()}
        self.undecided: set[Any] = set()  # stored columns with no value to tell their type

    def set_fields(self, fields: Sequence[tuple[str, Any, types.DataType]]) -> None:
        """Each has its name, whatever the subclass finds it by, and its type."""
        names = unique_names(name for name, _, _ in fields)
        self.fields = [types.StructField(name, data_type) for name, (_, _, data_type) in zip(names, fields)]
        self.stored = {name.lower(): (stored, data_type) for name, (_, stored, data_type) in zip(names, fields)}

    @abstractmethod
    def read(self, columns: Sequence[str], batch_rows: int) -> Iterator[Columns]:
        """Those columns, all of which the layer has."""

    def bad_records(self, ids: Sequence[int] | np.ndarray) -> BadRecords:
        return BadRecords(self.mode, len(ids), lambda row: f"feature {ids[row]}")

    @contextmanager
    def located(self) -> Iterator[str]:
        """The name by which GDAL can open the file."""
        path = self.file.as_local(self.companions)
        if is_plain_path(path) and not path.endswith(".zip"):
            yield path
            return
        with scratch_folder() as folder:
            stem = os.path.join(folder, "layer")
            for each in self.companions:
                os.symlink(os.path.join(os.path.dirname(path), each.name), stem + os.path.splitext(each.name)[1])
            os.symlink(path, link := stem + self.format.extensions[0])
            yield link

    @contextmanager
    def stream(self, source: str, **options: Any) -> Iterator[tuple[dict[str, Any], pa.RecordBatchReader]]:
        """pyogrio's details of the layer, and its batches. Times come as the file's own text."""
        options = {"layer": self.name, **self.format.open_options, **options}
        with ExitStack() as stack:
            with quietly():
                try:
                    opened = pyogrio.open_arrow(source, use_pyarrow=True, datetime_as_string=True, **options)
                    result = stack.enter_context(opened)
                except IndexError:  # how pyogrio meets a file with no layer
                    raise BadFile("it is truncated or damaged") from None
            yield result

    def features(
        self, source: str, attributes: Sequence[str], has_geometry: bool, batch_rows: int
    ) -> Generator[tuple[np.ndarray, pa.RecordBatch], None, None]:
        """The ids of some features, and GDAL's batch of them: the id, the attributes, and any geometry."""
        batch_rows = batch_rows if self.stop is None else self.stop - self.start
        options = {"columns": list(attributes), "read_geometry": has_geometry, "skip_features": self.start}
        # GDAL reads on while a batch is checked. A range is one batch, and is read beside the others.
        reads_on = self.stop is None and self.rows > batch_rows
        with (
            self.stream(source, return_fids=True, batch_size=batch_rows, **options) as (_, reader),
            closing(one_ahead(_handled(reader)) if reads_on else _handled(reader)) as batches,
        ):
            for batch in filter(len, batches):
                ids = np.from_dlpack(batch.column(0))
                # By id, since deleted records are passed over.
                if count := len(ids) if self.stop is None else int(np.searchsorted(ids, self.stop)):
                    yield ids[:count], batch[:count]
                if self.stop is not None and ids[-1] + 1 >= self.stop:
                    break

    def check_count(self, count: int) -> None:
        """Refuse a layer that gave too few features. GDAL ends the stream without an error at some kinds of damage."""
        if count < self.rows:
            raise BadFile(f"it is truncated or damaged: only {count} of its {self.rows} features can be read")

    def splits(self, batch_rows: int) -> Sequence["LayerReader"]:
        return [self]

    def size(self) -> int:
        """The bytes that hold the layer."""
        return self.file.size


def _merged_fields(layers: Sequence[LayerReader]) -> types.StructType:
    """A column that is empty in one layer takes its type from the others."""
    decided = merged(
        [each for each in layer.fields if layer.stored[each.name.lower()][0] not in layer.undecided] for layer in layers
    )
    data_types = {each.name.lower(): each.dataType for each in decided}
    return merged(
        [types.StructField(each.name, data_types.get(each.name.lower(), each.dataType)) for each in layer.fields]
        for layer in layers
    )


class LayerScan(FileScan):
    failures = FAILURES

    def __init__(self, request: Request, files: Sequence[File], layers_of: Callable[[File], list[LayerReader]]) -> None:
        """`layers_of(file)` gives the described layers of a file."""
        found: list[list[LayerReader]] = []
        for file in files:
            with naming(file.path, AnalysisException, *FAILURES):
                found.append(layers_of(file))
        layers = [layer for own in found for layer in own]
        self.layer_count = len(layers)
        size = sum(layer.size() for layer in layers)
        self.is_measured = all(layer.rows >= 0 for layer in layers)
        self.rows = sum(layer.rows for layer in layers) if self.is_measured else size / 200
        width = size / max(self.rows, 1)
        self._batch_rows = int(np.clip(_BATCH_BYTES / max(width, 1), 256, _BATCH_ROWS))
        parts = [[part for layer in own for part in layer.splits(self._batch_rows)] for own in found]
        super().__init__(files, parts, _merged_fields(layers), request.schema)
        self.drops_rows = mode_of(request.options) == DROPMALFORMED
        self.widths = {each.name: width if types.has_spatial(each.dataType) else 12.0 for each in self.schema}

    def read(self, file: File, part: LayerReader, columns: Sequence[str]) -> Iterator[Columns]:
        return part.read([name for name in columns if name in part.stored], self._batch_rows)
