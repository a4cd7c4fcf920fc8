"""A Scan over several files, whose columns may differ and whose folders may name partitions."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from coconino import types
from coconino.errors import AnalysisException, CoconinoError, ExecutionError, shorten
from coconino.formats.scan import Scan
from coconino.native.stopping import check_cancelled
from coconino.storage.files import File
from coconino.storage.partitions import partition_columns

Columns = tuple[int, Mapping[str, pa.Array]]  # a number of rows, and those of the wanted columns that the file has
_INTEGERS = (types.ByteType(), types.ShortType(), types.IntegerType(), types.LongType())


class BadFile(Exception):
    """A file cannot be read. The text says what is wrong, and `naming` adds the file's name."""


@contextmanager
def naming(path: str, error_type: type[CoconinoError], *others: type[Exception]) -> Iterator[None]:
    """Turn a failure inside the block into an `error_type` that names the file."""
    check_cancelled()  # every reader comes here for each file
    try:
        yield
    except (BadFile, ExecutionError, OSError, UnicodeError, EOFError, pa.ArrowException, *others) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise error_type(f"Cannot read {path}: {shorten(cause.rstrip('. '), 600)}.") from None


def unique_names(names: Iterable[str]) -> list[str]:
    """A name that repeats an earlier one, in any case, gets a number."""
    names, result = list(names), []
    used: set[str] = set()
    taken = set(map(str.lower, names))
    for name in names:
        chosen, number = name, 0
        while not chosen or chosen.lower() in (taken if number else used):
            chosen = f"{name}_{(number := number + 1)}"
        result.append(chosen)
        used.add(chosen.lower())
        taken.add(chosen.lower())
    return result


def _common_type(name: str, a: types.DataType, b: types.DataType) -> types.DataType:
    if a == b:
        return a
    if a in _INTEGERS and b in _INTEGERS:
        return max(a, b, key=_INTEGERS.index)
    if isinstance(a, types.DecimalType) and isinstance(b, types.DecimalType):
        whole = max(a.precision - a.scale, b.precision - b.scale)
        scale = max(a.scale, b.scale)
        if whole + scale <= 38:
            return types.DecimalType(whole + scale, scale)
    if isinstance(a, types.NumericType) and isinstance(b, types.NumericType):
        return types.DoubleType()
    if any(isinstance(each, (types.SpatialType, types.BinaryType, types.ArrayType)) for each in (a, b)):
        raise AnalysisException(f"{name} is {a.simpleString()} in one file and {b.simpleString()} in another.")
    return types.StringType()


def merged(schemas: Iterable[Iterable[types.StructField]]) -> types.StructType:
    """Columns are matched by name, in any case."""
    fields: dict[str, types.StructField] = {}
    for each in (field for schema in schemas for field in schema):
        first = fields.get(each.name.lower(), each)
        fields[each.name.lower()] = types.StructField(
            first.name, _common_type(each.name, first.dataType, each.dataType)
        )
    return types.StructType(list(fields.values()))


def check_declared(declared: types.StructType) -> None:
    if not len(declared) or unique_names(declared.names) != declared.names:
        raise AnalysisException(f"A schema needs columns with different names: {', '.join(declared.names)}")


class FileScan(Scan):
    """The base of readers of files. A subclass reads one split, and this adds missing and partition columns."""

    failures: tuple[type[Exception], ...] = ()  # what the format's library raises
    drops_rows = False  # whether a bad value takes its row away, so that every query has to read all the columns

    def __init__(
        self, files: Sequence[File], parts: Sequence[Sequence[Any]], stored: types.StructType, declared: Any
    ) -> None:
        """`parts` has the splits of each file. A `declared` schema chooses columns by name."""
        self._files = files
        self.total_bytes = sum(file.size for file in files)  # each file now knows its size, by which a change shows
        self.splits = [(number, part) for number, own in enumerate(parts) for part in own]
        names = {name.lower() for name in stored.names}
        found = {name: each for name, each in partition_columns(files).items() if name.lower() not in names}
        self._partitions = {name.lower(): values for name, (_, values) in found.items()}
        partitions = [types.StructField(name, data_type) for name, (data_type, _) in found.items()]
        if declared is not None:
            check_declared(declared)
            spatial = {each.name.lower() for each in stored if types.has_spatial(each.dataType)}
            for each in declared:
                if types.has_spatial(each.dataType) and each.name.lower() in names - spatial:
                    raise AnalysisException(f"The column {each.name} of {files[0].path} does not hold geometries.")
            stored = declared
            listed = set(map(str.lower, declared.names))
            partitions = [each for each in partitions if each.name.lower() not in listed]
        self.schema = types.StructType([*stored, *partitions])

    @abstractmethod
    def read(self, file: File, part: Any, columns: Sequence[str]) -> Iterator[Columns]:
        """Names are in lower case, both ways."""

    def batches(self, split: Any, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        number, part = split
        file = self._files[number]
        wanted = [name.lower() for name in columns]
        with naming(file.path, ExecutionError, *self.failures):
            if file.has_changed(by_size=True):
                raise BadFile("it has changed since it was loaded. Load it again")
            needed = map(str.lower, self.schema.names) if self.drops_rows else wanted
            for rows, found in self.read(file, part, [name for name in needed if name not in self._partitions]):
                yield self.conformed([self._column(name, number, rows, found) for name in wanted], columns, rows)

    def _column(self, name: str, file_number: int, rows: int, found: Mapping[str, pa.Array]) -> pa.Array:
        if name in self._partitions:
            return pa.repeat(self._partitions[name][file_number], rows)
        return found[name] if name in found else pa.nulls(rows)
