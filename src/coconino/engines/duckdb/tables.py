"""Rows that a session keeps in its database: tables and caches. They spill to disk, and end with the session."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import DuckSource, temporary_name
from coconino.planner.sizes import estimate
from coconino.sql.builtins.values import type_sql
from coconino.sql.duckdb_text import quote_name
from coconino.sql.relations import sources_of
from coconino.sql.trees import is_volatile, outputs
from coconino.types import DataType


@dataclass(eq=False)
class Table(DuckSource):
    """A table in the session's database."""

    declared: Sequence[DataType] = ()  # only of a table that INSERT can change


class Tables:
    """Creates and fills the tables in a session's database."""

    def __init__(
        self,
        engine: DuckDBEngine,
        write: Callable[[str, exp.Select], int],
        types_of: Callable[[exp.Select], list[DataType]],
    ) -> None:
        """`write` runs a statement that has `{}` in position of a query, and returns the number of rows."""
        self._engine, self._write, self._types_of = engine, write, types_of
        self._unused: list[str] = []

    def _new(self, label: str, columns: Sequence[str], data_types: Sequence[DataType] = ()) -> Table:
        # A finalizer can run in the middle of a query, so it only notes the table.
        with suppress(IndexError):  # other threads take from the list too
            while True:
                self._engine.drop_table(self._unused.pop())
        table = Table(label, columns, 0, None, True, temporary_name(), declared=data_types, data_types=data_types)
        weakref.finalize(table, self._unused.append, table.sql)
        return table

    def _fill(self, table: Table, statement: str, query: exp.Select) -> int:
        table.widths = dict(zip(table.columns, estimate(query).widths.values()))
        return self._write(statement, query)

    def stored(self, query: exp.Select) -> exp.Select:
        """A query that reads the rows which this one gives now, under the same names."""
        table = self._new("cache", outputs(query))
        table.rows = self._fill(table, f"CREATE TABLE {table.sql} AS {{}}", query)
        table.data_types = self._types_of(query)
        return table.scan(table.columns)

    def empty_like(self, query: exp.Select) -> exp.Select:
        """A query with the same names and types, which is quick to bind however often it is repeated."""
        table = self._new("types", outputs(query))
        table.data_types = self._engine.result_types(query)
        with self._engine.cursor() as cursor:
            cursor.execute(f"CREATE TABLE {table.sql} AS FROM ({self._engine.prepare(query, cursor)}) LIMIT 0")
        return table.scan(table.columns)

    def cached(self, query: exp.Select) -> exp.Select:
        """Like `stored`, but rows that an INSERT could change are not kept, since the copy would go stale."""
        may_change = any(isinstance(source, Table) and source.declared for source in sources_of(query))
        return query if may_change and not is_volatile(query) else self.stored(query)

    def create(self, label: str, data_types: Sequence[DataType]) -> Table:
        table = self._new(label, [f"c{position}" for position in range(len(data_types))], data_types)
        columns = ", ".join(f"{name} {type_sql(data_type)}" for name, data_type in zip(table.columns, data_types))
        self._engine.execute(f"CREATE TABLE {table.sql} ({columns})")
        return table

    def insert(self, table: Table, query: exp.Select, overwrite: bool = False) -> None:
        """Add a query's rows to a table, or put them in place of its rows. A failure leaves the table as it was."""
        if not overwrite:
            table.rows = self._fill(table, f"INSERT INTO {table.sql} {{}}", query) + (table.rows or 0)
            return
        triples = zip(outputs(query), table.declared, table.columns)
        values = ", ".join(
            f"CAST({quote_name(given)} AS {type_sql(data_type)}) AS {name}" for given, data_type, name in triples
        )
        table.rows = self._fill(table, f"CREATE OR REPLACE TABLE {table.sql} AS FROM ({{}}) SELECT {values}", query)
