"""The Parquet files that a request names, with their footers."""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from coconino.config.options import Options
from coconino.crs.srids import register_definitions
from coconino.errors import AnalysisException, CoconinoError
from coconino.formats.base import Request
from coconino.formats.nested import FieldPath, leaves
from coconino.formats.parquet.geo_footer import GEO_KEY, GeoColumn, GeoFooter, typed_column
from coconino.formats.parquet.notes import NOTES_KEY, Notes, SparkGeometries
from coconino.native.stopping import check_cancelled
from coconino.storage.files import File
from coconino.storage.listing import list_files

_TAIL_BYTES = 1 << 16  # most footers fit, and so take one request
_THREADS = 16
_WITH_OWN_SRIDS = GeoColumn(crs=None)
BYTES = ("binary", "large_binary", "binary_view", "null")  # Arrow's types in which WKB can be stored


@contextmanager
def naming(file: File, error_type: type[CoconinoError]) -> Iterator[None]:
    check_cancelled()
    try:
        yield
    except CoconinoError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise error_type(f"Cannot read {file.path} as Parquet: {error}") from None


def open_parquet(file: File) -> pq.ParquetFile:
    source = pa.OSFile(file.path) if file.is_local else file.open()
    return pq.ParquetFile(source, pre_buffer=False, coerce_int96_timestamp_unit="us")


def _tail(file: File) -> bytes:
    """The end of the file, from the start of its footer."""
    length = min(_TAIL_BYTES, file.size)
    tail = file.read(file.size - length, length)
    needed = int.from_bytes(tail[-8:-4], "little") + 8
    if tail.endswith(b"PAR1") and length < needed <= file.size:
        return file.read(file.size - needed, needed - length) + tail
    return tail[-needed:]


class Footer:
    """One Parquet file, and what its footer says."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.name = file.path
        self._version = file.version
        self.tail = b"" if file.is_local else _tail(file)
        with (
            naming(file, AnalysisException),
            pa.OSFile(file.path) if file.is_local else pa.BufferReader(self.tail) as source,
        ):
            self.metadata = pq.ParquetFile(source).metadata
            self.size = source.size() if file.is_local else file.size

    @property
    def is_current(self) -> bool:
        return not self.file.has_changed()

    @functools.cached_property
    def fields(self) -> dict[str, pa.DataType]:
        with naming(self.file, AnalysisException):
            return {field.name: field.type for field in self.metadata.schema.to_arrow_schema()}

    @functools.cached_property
    def leaves(self) -> dict[str, int]:
        """The number of each stored column, by its path."""
        return {leaf.path: number for number, leaf in enumerate(self.metadata.schema)}

    @functools.cached_property
    def group_rows(self) -> list[int]:
        return [self.metadata.row_group(number).num_rows for number in range(self.metadata.num_row_groups)]

    @functools.cached_property
    def chunk_ends(self) -> list[int]:
        """Where each column of each row group ends in the file, in order."""
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        chunks = (group.column(number) for group in groups for number in range(group.num_columns))
        return sorted(
            (each.dictionary_page_offset or each.data_page_offset) + each.total_compressed_size for each in chunks
        )

    @functools.cached_property
    def keys(self) -> dict[bytes, bytes]:
        return self.metadata.metadata or {}

    @functools.cached_property
    def notes(self) -> Notes:
        with naming(self.file, AnalysisException):
            return Notes.parse(self.keys)

    @functools.cached_property
    def sparks(self) -> SparkGeometries:
        with naming(self.file, AnalysisException):
            return SparkGeometries.parse(self.keys)

    def learn_definitions(self) -> None:
        """Make known the derived SRIDs that values in the file may have."""
        for definitions in self.sparks.definitions:
            with naming(self.file, AnalysisException):
                register_definitions(definitions)

    @functools.cached_property
    def geo(self) -> GeoFooter | None:
        with naming(self.file, AnalysisException):
            return GeoFooter.parse(text) if (text := self.keys.get(GEO_KEY)) else None

    @functools.cached_property
    def typed(self) -> dict[str, GeoColumn]:
        """The columns of Parquet's own spatial types, by their paths."""
        leaves = (leaf for leaf in self.metadata.schema if leaf.logical_type.type in ("GEOMETRY", "GEOGRAPHY"))
        return {leaf.path: typed_column(leaf.logical_type, self.keys) for leaf in leaves}

    @functools.cached_property
    def geometries(self) -> dict[str, GeoColumn]:
        """A tool that drops columns often keeps the `geo` key that lists them."""
        sparks = {field_path[0]: _WITH_OWN_SRIDS for field_path in self.sparks.paths if len(field_path) == 1}
        listed = {**sparks, **self.typed, **(self.geo.columns if self.geo else {})}
        return {name: column for name, column in listed.items() if name in self.fields}

    @functools.cached_property
    def nested(self) -> dict[FieldPath, GeoColumn]:
        """The geometries inside arrays, maps and structs."""
        listed = dict.fromkeys(self.sparks.paths, _WITH_OWN_SRIDS) | dict(self.notes.nested)
        if not (listed := {field_path: column for field_path, column in listed.items() if len(field_path) > 1}):
            return {}
        stored = {
            field_path: data_type
            for name, each in self.fields.items()
            for field_path, data_type in leaves(each, (name,))
        }
        return {field_path: column for field_path, column in listed.items() if str(stored.get(field_path)) in BYTES}

    @property
    def spatial(self) -> dict[FieldPath, GeoColumn]:
        """All the geometries: columns, and those inside them."""
        return {**{(name,): column for name, column in self.geometries.items()}, **self.nested}

    @property
    def intervals(self) -> list[str]:
        return [name for name in self.notes.intervals if self.fields.get(name) == pa.duration("us")]

    def coverings(self, names: Sequence[str]) -> set[str]:
        """The columns among `names` that hold the boxes of a geometry column."""
        paths = (path for column in self.geometries.values() for path in (column.covering or {}).values())
        return {path[0] for path in paths if path and path[0] in names and path[0] in self.fields}


def is_described(paths: Sequence[str], options: Options) -> bool:
    """Whether the first local file is GeoParquet, or has our notes. Spark's own reader would ignore both."""
    try:
        keys = Footer(list_files(paths[:1], options)[0]).keys if paths else {}
    except AnalysisException:  # Spark may know the path or the format, or will say what is wrong
        return False
    return GEO_KEY in keys or NOTES_KEY in keys


def read_footers(request: Request) -> list[Footer]:
    files = list_files(request.paths, request.options, remote=True)
    if len(files) == 1 or all(file.is_local for file in files):
        return list(map(Footer, files))
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(pool.map(Footer, files))
    finally:
        pool.shutdown(cancel_futures=True)
