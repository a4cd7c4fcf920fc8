"""A private DuckDB database with our functions in it."""

import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
from sqlglot import exp

from coconino.engines.duckdb import internals
from coconino.engines.duckdb.bridge.gathering import require_gathering
from coconino.engines.duckdb.bridge.registry import Registry
from coconino.engines.duckdb.bridge.static_extension import disconnect, open_database
from coconino.engines.duckdb.dialect import Translation, translate
from coconino.engines.duckdb.errors import our_errors
from coconino.engines.duckdb.interrupts import Activities
from coconino.engines.duckdb.sources import DuckSource, bare_scan
from coconino.engines.duckdb.types import stored_type
from coconino.errors import ConfigurationError
from coconino.scratch import ScratchFolder
from coconino.sql.builtins.in_python import PythonFunction
from coconino.sql.builtins.times.zones import duckdb_name, not_a_zone
from coconino.sql.builtins.values import MACROS, Mode, type_sql
from coconino.sql.duckdb_text import quote_text
from coconino.sql.inference import TypeInference
from coconino.temporal.zones import time_zone
from coconino.types import DataType

_OPTIONS = {
    "arrow_large_buffer_size": True,  # a batch of polygons can exceed 2 GB
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # or a table's name could find a Python variable
    "enable_external_file_cache": False,  # the operating system caches files already
}
_COUNTED = 0.9  # of the memory limit. The rest is for what nobody counts: buffers, and gaps in the allocator
# Prefetching reads whole column chunks, which pushes them out of the CPU's cache: 15% slower on local files.
_PARQUET_SETTINGS = "SET GLOBAL enable_geoparquet_conversion = false; SET GLOBAL disable_parquet_prefetching = true"


def _close(connection: duckdb.DuckDBPyConnection, native: int, folder: ScratchFolder, activities: Activities) -> None:
    def shut() -> None:
        connection.close()
        disconnect(native)
        folder.remove()

    if not activities.is_inherited:
        activities.close(shut)
        folder.remove()  # the process may end before the last query does


class DuckDBEngine:
    """A session's database, with its settings. It translates resolved trees, and hands out cursors to run them."""

    def __init__(self, threads: int | None) -> None:
        folder, self.activities = ScratchFolder(), Activities()
        self.spill_folder = folder.path
        options = {**_OPTIONS, "temp_directory": self.spill_folder, **({"threads": threads} if threads else {})}
        self._connection, native = open_database(options)
        self.close = weakref.finalize(self, _close, self._connection, native, folder, self.activities)
        self._connection.execute(f"{_PARQUET_SETTINGS}; {MACROS}")
        self.threads = int(self._setting("threads"))
        self._registry = Registry(native, self.threads)
        amount, unit = re.findall(r"([\d.]+) ?(\w)", self._setting("memory_limit"))[0]
        self._default_memory = self.memory_limit = int(float(amount) * 1024 ** "bKMGTP".index(unit))
        self._types: dict[str, Any] = {}
        self._defined: set[str] = set()
        self._definition_lock = threading.Lock()
        self._default_time_zone = self._time_zone = self._setting("TimeZone")
        self.settings: dict[str, str] = {}  # those of the session that readers need
        self.ansi = self.shows_progress = True
        self._held, self._memory_lock = 0, threading.Lock()

    def _setting(self, name: str) -> str:
        with self.cursor() as cursor:
            return str(cursor.execute(f"SELECT current_setting('{name}')").fetchall()[0][0])

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A new cursor. Each query needs its own: a cursor with an open stream refuses the next."""
        self.activities.check_usable()
        with our_errors(), self._connection.cursor() as cursor:
            yield cursor

    def _describe(self, source: DuckSource) -> dict[str, Any]:
        if not source.described:
            with self.cursor() as cursor:
                if source.arrow:
                    cursor.register(*source.arrow)
                names, duck_types = internals.bind(cursor, f"FROM {source.sql}")
                source.described.update(dict(zip(map(str.lower, names), duck_types)))
        return source.described

    def prepare(
        self, query: exp.Select, cursor: duckdb.DuckDBPyConnection, pool: Callable[[], int] | None = None
    ) -> str:
        """The query's SQL, with all that it uses made available to the cursor. `pool` gives memory to aggregates."""
        translation = self._translated(query, pool)
        for name, implementation in translation.functions.items():
            self._registry.require(name, implementation)
        for source in translation.sources:
            if source.arrow:
                cursor.register(*source.arrow)
        return translation.sql

    def _translated(self, query: exp.Select, pool: Callable[[], int] | None = None) -> Translation:
        def gatherer() -> tuple[str, int]:
            return require_gathering(self._registry), pool() if pool else 0

        return translate(query, self._describe, Mode(self.ansi, self._time_zone, gatherer, self._define))

    def type_inference(self) -> TypeInference:
        """A new one, for one query."""
        return TypeInference(self.ansi, describe=self._column_type)

    def _column_type(self, source: DuckSource, name: str) -> DataType:
        return stored_type(source, name, self._describe(source)[name.lower()])

    def result_types(self, query: exp.Select) -> list[DataType]:
        return self.result_columns(query)[0]

    def result_columns(self, query: exp.Select) -> tuple[list[DataType], Callable[[], list[bool]]]:
        """Check a query without running it. Return its columns' types, and a way to learn which can hold NULL."""
        if found := bare_scan(query):
            source, names = found
            described = self._describe(source.narrowed(names))
            data_types = [stored_type(source, name, described[name.lower()]) for name in names]
            return data_types, lambda: [name not in source.required for name in names]
        self.activities.check_usable()
        translation = self._translated(query)
        return translation.types, translation.nullable

    def parse_type(self, text: str) -> Any:
        if text not in self._types:
            with self.cursor() as cursor:
                sql = "SELECT NULL" if text == '"NULL"' else f"SELECT CAST(NULL AS {text})"
                self._types[text] = cursor.sql(sql).types[0]
        return self._types[text]

    def _define(self, function: PythonFunction) -> None:
        if function.name not in self._defined:
            self.define_once(function.name, function.over_batches(), type_sql(function.result), False)

    def define_once(
        self, name: str, function: Callable[..., Any], result: str, is_volatile: bool, macro: str = ""
    ) -> None:
        """Register a Python function over Arrow arrays of any types. `macro` is a statement to run after that."""
        with self._definition_lock, self.cursor() as cursor:
            if name not in self._defined:
                options: Any = {"type": "arrow", "null_handling": "special", "side_effects": is_volatile}
                self._connection.create_function(name, function, None, self.parse_type(result), **options)
                if macro:
                    cursor.execute(macro)
                self._defined.add(name)

    def set_time_zone(self, name: str | None) -> None:
        name = name or self._default_time_zone
        zone = time_zone(name)
        with self.cursor() as cursor:
            try:
                cursor.execute(f"SET GLOBAL TimeZone = {quote_text(duckdb_name(zone) if zone else name)}")
            except duckdb.Error:
                raise ConfigurationError(not_a_zone(name)) from None
        self._time_zone = name if zone else self._setting("TimeZone")  # DuckDB also takes a name in the wrong case

    def set_memory_limit(self, limit: int | None) -> None:
        self.memory_limit = limit or self._default_memory
        self.hold_memory(0)

    def hold_memory(self, change: int) -> None:
        """Count memory that we hold outside DuckDB against the limit, by lowering DuckDB's share."""
        if change < 0 and self.activities.is_closed:
            return
        with self._memory_lock, self.cursor() as cursor:
            self._held += change
            share = max(int(self.memory_limit * _COUNTED) - self._held, self.memory_limit // 2)
            cursor.execute(f"SET GLOBAL memory_limit = '{share}B'")

    def drop_table(self, name: str) -> None:
        if not self.activities.is_closed:
            self.execute(f"DROP TABLE IF EXISTS {name}")

    def execute(self, sql: str, **tables: Any) -> None:
        """Run a statement of our own, with Arrow tables under the given names."""
        with self.cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            cursor.execute(sql)
