"""Values as text, which DuckDB makes, on Spark's executors too."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from coconino.errors import ExecutionError
from coconino.formats.prefetch import read_ahead
from coconino.formats.text import parser
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Rows
from coconino.native.arrow import batch_reader
from coconino.sql.duckdb_text import quote_text

_PIECE_BYTES = 1 << 19  # each thread takes a piece at a time
_MEMORY = "2GB"  # DuckDB lets text that waits for the disk fill a share of this
_NAME = "unwritten"


def text_sql(value: str, arrow_type: pa.DataType) -> str:
    """Text from which the value can be read back exactly. Instants are in UTC, and nested values are JSON."""
    if pa.types.is_nested(arrow_type):
        return json_sql(value, arrow_type, keeps_nulls=True)
    if pa.types.is_timestamp(arrow_type):
        time = f"make_timestamp(epoch_us({value}))"
        zone = "Z" if arrow_type.tz else ""
        fine, coarse = (f"strftime({time}, '%Y-%m-%dT%H:%M:%S.%{digits}{zone}')" for digits in "fg")
        return f"CASE WHEN epoch_us({value}) % 1000 = 0 THEN {coarse} ELSE {fine} END"
    if pa.types.is_floating(arrow_type):
        odd = f"WHEN isnan({value}) THEN 'NaN' WHEN {value} > 0 THEN 'Infinity' WHEN {value} < 0 THEN '-Infinity'"
        return f"CASE WHEN isfinite({value}) THEN CAST({value} AS VARCHAR) {odd} END"
    return f"hex({value})" if is_binary(arrow_type) else f"CAST({value} AS VARCHAR)"


def is_binary(arrow_type: pa.DataType) -> bool:
    return arrow_type in (pa.binary(), pa.large_binary())


def is_string(arrow_type: pa.DataType) -> bool:
    return arrow_type in (pa.string(), pa.large_string())


def object_sql(members: Mapping[str, str], keeps_nulls: bool) -> str:
    """A JSON object of members that are JSON text or NULL."""
    keys = [quote_text(f"{json.dumps(name, ensure_ascii=False)}:") for name in members]
    values = [f"coalesce({value}, 'null')" if keeps_nulls else value for value in members.values()]
    pairs = "".join(f", {key} || {value}" for key, value in zip(keys, values))
    return f"concat('{{', concat_ws(',', NULL{pairs}), '}}')"


def fields_sql(value: str, arrow_type: pa.StructType, keeps_nulls: bool) -> dict[str, str]:
    return {
        each.name: json_sql(f"struct_extract_at({value}, {position})", each.type, keeps_nulls)
        for position, each in enumerate(arrow_type, 1)
    }


def json_sql(value: str, arrow_type: pa.DataType, keeps_nulls: bool) -> str:
    """Spark's JSON for a value, or NULL. DuckDB's own has bare NaNs, and bytes and times in forms of its own."""
    item = "item"  # an inner lambda may hide an outer one's, which it never needs
    if pa.types.is_struct(arrow_type):
        members = object_sql(fields_sql(value, arrow_type, keeps_nulls), keeps_nulls)
        return f"CASE WHEN {value} IS NOT NULL THEN {members} END"
    if pa.types.is_map(arrow_type):
        key, entry = (
            text_sql(f"{item}.key", arrow_type.key_type),
            json_sql(f"{item}.value", arrow_type.item_type, keeps_nulls),
        )
        pair = f"concat(to_json({key}), ':', coalesce({entry}, 'null'))"
        entries = f"list_transform(map_entries({value}), lambda {item}: {pair})"
        return f"('{{' || array_to_string({entries}, ',') || '}}')"
    if pa.types.is_nested(arrow_type):
        member = json_sql(item, arrow_type.value_type, keeps_nulls)
        members = f"list_transform({value}, lambda {item}: coalesce({member}, 'null'))"
        return f"('[' || array_to_string({members}, ',') || ']')"
    text = f"to_base64({value})" if is_binary(arrow_type) else text_sql(value, arrow_type)
    if pa.types.is_integer(arrow_type) or pa.types.is_decimal(arrow_type) or pa.types.is_boolean(arrow_type):
        return text
    if pa.types.is_floating(arrow_type):
        return f"CASE WHEN isfinite({value}) THEN CAST({value} AS VARCHAR) ELSE '\"' || {text} || '\"' END"
    return f"CAST(to_json({text}) AS VARCHAR)" if is_string(arrow_type) else f"('\"' || {text} || '\"')"


class _Stream:
    """Given a RecordBatchReader itself, DuckDB would import Arrow's datasets, and they pandas."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self.__arrow_c_stream__ = reader.__arrow_c_stream__
        self.__arrow_c_schema__ = reader.schema.__arrow_c_schema__


@contextmanager
def _reading(
    arrow_types: Sequence[pa.DataType], batches: Iterator[Sequence[pa.Array]], threads: int = 1
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A cursor that has the columns as c0, c1 and so on. What making them raises comes out as it is."""
    schema = pa.schema((f"c{position}", data_type) for position, data_type in enumerate(arrow_types))
    failures = []

    def guarded() -> Iterator[pa.RecordBatch]:
        try:
            yield from (pa.record_batch(list(columns), schema) for columns in batches)
        except Exception as error:
            failures.append(error)
            raise

    with parser(threads, _MEMORY) as cursor:
        try:
            cursor.register(_NAME, _Stream(batch_reader(schema, guarded())))
            yield cursor
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0].rpartition(": ")[2]
            raise failures[0] if failures else ExecutionError(f"Cannot write the file: {cause}") from None


def as_text(values: pa.Array, sql: str) -> pa.Array:
    """`sql` calls the values c0."""
    with _reading([values.type], iter([[values]])) as cursor:
        return cursor.sql(f"SELECT {sql} FROM {_NAME}").to_arrow_table()[0].combine_chunks()


def _pieces(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        step = max(1, _PIECE_BYTES * len(batch) // max(batch.nbytes, 1))
        yield from (batch[start : start + step] for start in range(0, len(batch), step))


def copy(
    job: WriteJob,
    path: str,
    rows: Rows,
    columns_of: Callable[[pa.RecordBatch], Sequence[pa.Array]],
    values: str,
    options: Mapping[str, str],
) -> None:
    """Write a select list over what `columns_of` gives, with the options of DuckDB's CSV writer."""
    settings = {"FORMAT": "csv", "COMPRESSION": "gzip" if job.is_gzipped else "none", **options}
    converted = read_ahead(lambda piece: map(columns_of, [piece]), _pieces(rows.batches), job.threads)
    with _reading([each.type for each in columns_of(rows.nothing)], converted, job.threads) as cursor:
        listed = ", ".join(f"{name} {value}" for name, value in settings.items())
        cursor.execute(f"COPY (SELECT {values} FROM {_NAME}) TO {quote_text(path)} ({listed})")
