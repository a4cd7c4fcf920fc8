"""How far an action has come, by DuckDB's estimate for the query that it is running."""

from contextlib import suppress

import duckdb

# This switches the estimate on, and puts DuckDB's own bar off for 23 days. Each SET costs 0.15 ms, and none is global.
_TRACK = "SET progress_bar_time = 2000000000"


class Progress:
    def __init__(self) -> None:
        self._cursors: list[duckdb.DuckDBPyConnection] = []

    def track(self, cursor: duckdb.DuckDBPyConnection) -> None:
        cursor.execute(_TRACK)
        self._cursors.append(cursor)

    def measure(self) -> tuple[int, float | None]:
        """The number of queries begun, and the share of the latest that is done. Between queries that is None."""
        percent = -1.0
        with suppress(duckdb.Error, IndexError):  # the query has ended, or none has begun
            percent = self._cursors[-1].query_progress()
        return len(self._cursors), percent / 100 if 0 < percent < 100 else None
