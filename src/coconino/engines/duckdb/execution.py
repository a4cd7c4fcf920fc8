"""One action on the embedded engine: the Execution protocol on DuckDB, and the ways to fetch a result.

All that an action makes, such as temporary tables, indexes and handles, is released when it ends or is cancelled.
"""

import ctypes
import math
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Any, Literal, TypeVar

import duckdb
import numpy as np
import pyarrow as pa
from sqlglot import exp

from coconino.display.progress import is_watched, watch
from coconino.engines.duckdb import internals
from coconino.engines.duckdb.bridge.gathering import Pool
from coconino.engines.duckdb.bridge.payload import HeldColumn, width_of
from coconino.engines.duckdb.dialect import TAKE
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.interrupts import Activity
from coconino.engines.duckdb.partitioned import plan_tasks, run_tasks
from coconino.engines.duckdb.progress import Progress
from coconino.engines.duckdb.shuffle import ShuffleWriter
from coconino.engines.duckdb.sources import DuckSource, arrow_source, bare_scan, restored, temporary_name
from coconino.engines.duckdb.types import spark_type, stand_in
from coconino.execution.protocol import Collected, Tally
from coconino.join.cells import CellJoin
from coconino.join.index import BUILDING_BYTES, Index
from coconino.native.arrow import from_numpy
from coconino.native.background import Job
from coconino.native.handles import limit_memory, published
from coconino.native.threads import for_each
from coconino.planner.joins.join_sql import Numbered, paired_join
from coconino.planner.plan import JoinInput, SpatialJoin
from coconino.planner.scans.splitting import depends_on_threads
from coconino.planner.sizes import estimate
from coconino.sql import facts
from coconino.sql.builtins.randomness import UNSEEDED
from coconino.sql.duckdb_text import quote_name
from coconino.sql.relations import sources_of
from coconino.sql.trees import aliased, call, column, counted, every, fresh, integer, outputs, select
from coconino.storage import versions
from coconino.types import DataType

T = TypeVar("T")
_CHUNK_ROWS = 2048
_BATCH_ROWS = 60 * _CHUNK_ROWS
_TABLE_ROWS = 8 * _CHUNK_ROWS  # a batch is copied as it grows: larger ones take a fifth longer for polygons
_MOST_AHEAD = 512 << 20
_WORTH_SPLITTING = 128 << 10  # bytes
_NEGLIGIBLE = 16 << 20  # bytes that are not worth a change of the memory limit


def run_action(engine: DuckDBEngine, query: exp.Select, action: Callable[["DuckDBExecution"], T]) -> T:
    with DuckDBExecution(engine, query) as execution:
        return execution.run(lambda: execution.same_files()(action)(execution), is_last=True)


class DuckDBExecution(Activity):
    """The cursors, indexes and temporary tables of one action, which are released when its `with` block ends."""

    has_native_calls = True

    def __init__(self, engine: DuckDBEngine, query: exp.Select) -> None:
        """`query` is the user's, whose files must stay as they were read."""
        super().__init__(engine.activities)
        self._sources = sources_of(query)
        self._file_versions = [source.file_versions for source in self._sources]
        self.engine, self.parallelism = engine, engine.threads
        self.cell_bytes = min(32 << 20, engine.memory_limit // (16 * engine.threads))
        self.sort_bytes = engine.memory_limit // 3
        self.progress = Progress() if engine.shows_progress and is_watched() else None
        self._handles = ExitStack()
        self._handles_lock = threading.Lock()
        self._published: list[object] = []  # DuckDB may read a held column's text until its query has stopped
        self.resources.callback(self._published.clear)
        self.resources.callback(self._release_indexes)

    @contextmanager
    def same_files(self) -> Iterator[None]:
        """A file that has changed is the cause of any error, and spoils any result."""
        versions.check(self._file_versions)
        try:
            yield
        except Exception as error:
            versions.check(self._file_versions)
            for source in self._sources:
                if isinstance(source, DuckSource) and source.explain_failure:
                    source.explain_failure(error)
            raise
        versions.check(self._file_versions)

    def _attend(self, job: Job[Any]) -> None:
        if self.progress:
            watch(job.wait, self.progress.measure)

    def _unblock(self) -> None:
        self._release_indexes()  # which stops a probe at its next row

    def _release_indexes(self) -> None:
        with self._handles_lock:
            self._handles.close()

    @contextmanager
    def _prepared(self, query: exp.Select) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
        with self.engine.cursor() as cursor:
            if self.progress:
                self.progress.track(cursor)
            sql = self.engine.prepare(query, cursor, self._new_pool)
            self.check_cancelled()
            self.cursors.add(cursor)
            try:
                yield cursor, sql
            finally:
                self.cursors.discard(cursor)

    @contextmanager
    def _stream(self, side: JoinInput) -> Iterator[tuple[pa.RecordBatchReader, dict[str, Any]]]:
        """An input's batches, and the DuckDB type of each column."""
        rows = self.cell_bytes / max(1, sum(side.size.widths.values()))
        with self._result(side.query, "stream", int(min(max(rows, _CHUNK_ROWS), _BATCH_ROWS))) as result:
            duck_types = {name: duck_type for name, duck_type, *_ in result.description}
            with result.arrow_reader() as reader:
                yield reader, duck_types

    def _hold(self, size: int) -> None:
        """Count so many bytes, which we hold outside DuckDB, against its memory limit until the action ends."""
        if size > _NEGLIGIBLE:
            self.resources.callback(self.engine.hold_memory, -size)
            self.engine.hold_memory(size)

    def _new_pool(self) -> int:
        pool = self.resources.enter_context(closing(Pool(bytes_left=self.engine.memory_limit)))
        return self._publish(pool, published(ctypes.addressof(pool)))

    def _new_table(self) -> str:
        self.resources.callback(self.engine.drop_table, name := temporary_name())
        return name

    @contextmanager
    def _result(
        self, query: exp.Select, form: Literal["arrow", "stream"], batch_rows: int = _BATCH_ROWS
    ) -> Iterator[Any]:
        """Start a query. A column whose type Arrow cannot carry is cast to one that it can."""
        with self._prepared(query) as (cursor, sql):
            if form == "stream":  # or a thread waits once it is 10 MB ahead of the reader. It cannot be set globally
                cursor.execute(f"SET max_streaming_buffer_size = '{min(self.engine.memory_limit // 32, _MOST_AHEAD)}B'")
            result = internals.submit(cursor, sql, form, batch_rows)
            casts = {quote_name(name): stand_in(duck_type) for name, duck_type, *_ in result.description}
            if any(casts.values()):
                result.close()
                values = [f"CAST({name} AS {target}) AS {name}" if target else name for name, target in casts.items()]
                result = internals.submit(cursor, f"SELECT {', '.join(values)} FROM ({sql})", form, batch_rows)
            yield result

    def to_arrow(self, query: exp.Select) -> pa.Table:
        if (found := bare_scan(query)) and (reader := found[0].as_arrow(found[1])):
            return reader.read_all().select(found[1]).rename_columns(outputs(query))
        with self._result(query, "arrow", _TABLE_ROWS) as result:
            return result.arrow_table()

    def tables(self, query: exp.Select) -> Generator[pa.Table, None, None]:
        """The result in pieces. The first has no rows."""
        with self.same_files(), self._result(query, "stream") as result, result.arrow_reader() as reader:
            yield pa.Table.from_batches([], reader.schema)
            due = 0.0
            for batch in reader:
                start = time.perf_counter()
                if start > due:  # look at the files for each batch, but for at most a tenth of the time
                    versions.check(self._file_versions)
                    due = start + 10 * (time.perf_counter() - start)
                yield pa.Table.from_batches([batch])

    def write(self, statement: str, query: exp.Select, is_last: bool = False) -> int:
        """Run a statement that has the query in place of its first `{}`, and return the number of rows written."""
        with self._prepared(query) as (cursor, sql):
            rows = cursor.begin().execute(statement.replace("{}", sql, 1)).fetchall()[0][0]
            self.check_cancelled()  # the user may have been told so already
            if is_last:  # an error must not follow the commit
                versions.check(self._file_versions)
                self._file_versions = []
            cursor.commit()
            return rows

    def count(self, query: exp.Select) -> int:
        """Compute every row and column, and keep none."""
        with self._result(query, "stream") as result, result.arrow_reader() as reader:
            return sum(map(len, reader))

    def store(self, query: exp.Select) -> exp.Select:
        table, names = self._new_table(), outputs(query)
        self.write(f"CREATE TABLE {table} AS {{}}", query)
        return DuckSource(table, names, sql=table, data_types=self.engine.result_types(query)).scan(names)

    hold = store

    def sample(self, query: exp.Select, wanted: int) -> tuple[pa.Table, float]:
        """Keep the rows that draw the least random numbers. The greatest of those tells what share they are."""
        names, draw = outputs(query), fresh("draw")
        query = select([*names, aliased(call(UNSEEDED), draw)], query)
        query.set("order", exp.Order(expressions=[exp.Ordered(this=column(draw))]))
        query.set("limit", exp.Limit(expression=integer(wanted)))
        table = self.to_arrow(query)
        return table.select(names), 1.0 if len(table) < wanted else 1 / table[draw][-1].as_py()

    def before_collecting(self, query: exp.Select) -> exp.Select:
        return query

    def collect(self, step: SpatialJoin, built: int, limit: float) -> Collected | None:
        side, batches = step.inputs[built], []
        size = rows = 0
        room = math.inf if side.hinted else self.engine.memory_limit // 3  # for the rows and the index
        with self._stream(side) as (reader, duck_types):
            for batch in reader:
                batches.append(batch)
                size, rows = size + batch.nbytes, rows + len(batch)
                if size > limit or size + rows * BUILDING_BYTES * len(side.keys) > room:
                    return None
            table = pa.Table.from_batches(batches, reader.schema)
        self._hold(size)
        payload = self._numbered(table.select(list(side.payload)), [duck_types[name] for name in side.payload], side)
        return Collected(table, payload)

    def _payload_types(self, side: JoinInput, duck_types: Iterable[Any]) -> list[DataType]:
        """Spark's types for an input's payload, if DuckDB's own do not tell them: it has just one for intervals."""
        if not any("INTERVAL" in str(duck_type) for duck_type in duck_types):
            return []
        types = dict(zip(outputs(side.query), self.engine.result_types(side.query)))
        return [types[name] for name in side.payload]

    def _numbered(self, payload: pa.Table, duck_types: Sequence[Any], side: JoinInput) -> Numbered:
        """Make collected rows readable from SQL, with a column that numbers them from 0."""
        row = fresh("id")
        values_at = self._reader_by_row(payload, duck_types)
        if values_at and len(payload) <= _BATCH_ROWS:  # one thread reads a range, but scanning Arrow costs 2 ms more
            return Numbered(select([*values_at(row), row], counted(len(payload), row)), row, values_at)
        source = arrow_source(payload.append_column(row, from_numpy(np.arange(len(payload)))), [*duck_types, "BIGINT"])
        source.data_types = self._payload_types(side, duck_types)
        return Numbered(source.scan(source.columns), row, values_at)

    def _reader_by_row(self, table: pa.Table, duck_types: Sequence[Any]) -> Callable[[str], list[exp.Expr]] | None:
        """What reads the table's columns at a row number without a join, or None if one of them is nested."""
        if any(stand_in(duck_type) or width_of(spark_type(duck_type)) is None for duck_type in duck_types):
            return None
        held = {
            name: HeldColumn(table[name], spark_type(duck_type))
            for name, duck_type in zip(table.column_names, duck_types)
        }
        handles = [self._publish(each, published(each.address)) for each in held.values()]

        def values_at(row: str) -> list[exp.Expr]:
            values = [call(TAKE, integer(handle), column(row)) for handle in handles]
            for value, duck_type in zip(values, duck_types):
                facts.RESULT_TYPE.set(value, spark_type(duck_type))
            return list(map(aliased, values, held))

        return values_at

    def _publish(self, owner: object, handle: AbstractContextManager[int]) -> int:
        with self._handles_lock:
            self._published.append(owner)
            return self._handles.enter_context(handle)

    def split_scan(self, query: exp.Select) -> DuckSource | None:
        tables = every(query, exp.Table)
        source = facts.SOURCE.get(tables[0]) if len(tables) == 1 else None
        if self.parallelism == 1 or not isinstance(source, DuckSource) or not source.rows:
            return None
        if estimate(tables[0]).bytes <= _WORTH_SPLITTING or depends_on_threads(query):
            return None
        return source.in_shares(self.parallelism)

    def publish(self, index: Index) -> int:
        self._hold(index.nbytes)
        handle = self._publish(index, index.published())
        # A thread holds its batch's matches about four times over.
        limit_memory(handle, max(self.engine.memory_limit // (8 * self.parallelism), _NEGLIGIBLE))
        return handle

    def join_by_cells(self, step: SpatialJoin, joins: Sequence[CellJoin]) -> tuple[exp.Select, Tally]:
        """Shuffle only keys and row ids, gather the matching pairs of ids in a table, and join the payloads back."""
        self._hold(6 * self.cell_bytes * self.parallelism)
        table = self._new_table()
        names = [fresh("left"), fresh("right"), fresh("distance")]
        self.engine.execute(f"CREATE TABLE {table} (a BIGINT, b BIGINT, distance DOUBLE)")
        with ExitStack() as files:

            def writers(join: CellJoin, side: int) -> list[ShuffleWriter]:
                made = (
                    ShuffleWriter(self.engine.spill_folder, join, side, self.cell_bytes)
                    for _ in range(self.parallelism)
                )
                return [files.enter_context(closing(writer)) for writer in made]

            def keep(pairs: pa.Table) -> None:
                self.engine.execute(f"INSERT INTO {table} FROM pairs", pairs=pairs)

            shuffles = [[writers(join, side) for join in joins] for side in (0, 1)]
            numbered = [self._scatter(side, own) for side, own in zip(step.inputs, shuffles)]
            planned = [
                plan_tasks(join, both, self.cell_bytes, self.parallelism) for join, *both in zip(joins, *shuffles)
            ]
            tasks = [task for own_tasks, _ in planned for task in own_tasks]
            loads = [load for _, own_loads in planned for load in own_loads]
            tally = run_tasks(tasks, keep, self.check_cancelled, self.parallelism)
        pairs = DuckSource(table, ["a", "b", "distance"], sql=table).scan(names)
        return paired_join(step, numbered, pairs), Tally(loads, *tally)

    def _scatter(self, side: JoinInput, shuffles: Sequence[Sequence[ShuffleWriter]]) -> Numbered:
        """In one pass, number an input's rows, store their payload where it can spill, and shuffle their keys."""
        table = self._new_table()
        names = [*side.payload, fresh("id")]
        count, lock = 0, threading.Lock()

        def payload(columns: pa.RecordBatch | pa.Table, ids: np.ndarray) -> pa.Table:
            return pa.table([*columns.select(list(side.payload)).columns, from_numpy(ids)], names)

        def work(writers: Sequence[ShuffleWriter]) -> None:
            nonlocal count
            while True:
                with lock:
                    self.check_cancelled()
                    if (batch := next(reader, None)) is None:
                        break
                    ids = np.arange(count, count + len(batch))
                    count = count + len(batch)
                self.engine.execute(f"INSERT INTO {table} SELECT {values} FROM batch", batch=payload(batch, ids))
                for writer, key in zip(writers, side.keys):
                    writer.add(ids, key.of(batch))
            for writer in writers:
                writer.flush()

        with self._stream(side) as (reader, duck_types):
            values = restored(names, [*(duck_types[name] for name in side.payload), "BIGINT"])
            empty = payload(pa.Table.from_batches([], reader.schema), np.arange(0))
            self.engine.execute(f"CREATE TABLE {table} AS SELECT {values} FROM batch", batch=empty)
            for_each(work, list(zip(*shuffles)), self.parallelism)
        stored = DuckSource(table, names, sql=table, data_types=self._payload_types(side, duck_types.values()))
        return Numbered(stored.scan(names), names[-1])
