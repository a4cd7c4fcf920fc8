"""What the executor needs of an engine. Queries are resolved trees with Spark's meaning."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa
from sqlglot import exp

from coconino.join.cells import CellJoin
from coconino.join.index import Index
from coconino.planner.joins.join_sql import Numbered
from coconino.planner.plan import SpatialJoin
from coconino.sql.relations import Source


class Collected(NamedTuple):
    """The input of a broadcast join that is indexed, held in memory."""

    table: pa.Table
    payload: Numbered  # the same rows, numbered from 0 in the table's order


class Tally(NamedTuple):
    """What a partitioned join counted, for `EXPLAIN ANALYZE`."""

    loads: Sequence[int]  # the rows in each cell
    candidates: int
    matches: int


class Execution(Protocol):
    """An engine's side of one run of a Plan. All that it makes lasts until it ends, and no longer.

    Only `sample` may change the query that it is given.
    """

    @property
    def parallelism(self) -> int: ...

    @property
    def cell_bytes(self) -> int:
        """The size at which a cell is overfull."""

    @property
    def sort_bytes(self) -> int:
        """How much it can sort cheaply."""

    @property
    def has_native_calls(self) -> bool:
        """Whether a call to a kernel costs as little as one to a built-in."""

    def to_arrow(self, query: exp.Select) -> pa.Table: ...

    def sample(self, query: exp.Select, wanted: int) -> tuple[pa.Table, float]:
        """About `wanted` random rows, and the number of rows that each stands for."""

    def store(self, query: exp.Select) -> exp.Select:
        """Run the query once, and return one that reads those rows again under the same names."""

    def hold(self, query: exp.Select) -> exp.Select:
        """Like `store`, but an engine that loses the rows may compute them again."""

    def before_collecting(self, query: exp.Select) -> exp.Select:
        """The query of an input that `collect` is about to try, or one for the same rows that is cheaper to repeat."""

    def collect(self, step: SpatialJoin, built: int, limit: float) -> Collected | None:
        """Gather an input, unless it exceeds `limit` bytes."""

    def split_scan(self, query: exp.Select) -> Source | None:
        """A source to put in place of the query's only one, if that is small and all threads should share it."""

    def publish(self, index: Index) -> int:
        """The id by which probe calls in queries can name the index."""

    def join_by_cells(self, step: SpatialJoin, joins: Sequence[CellJoin]) -> tuple[exp.Select, Tally | None]:
        """Send both inputs to their cells, and join each cell. There is a CellJoin for each of the step's lookups."""
