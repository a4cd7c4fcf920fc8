"""What a DataFrame can tell of itself, and the actions that run its query."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pyarrow as pa
from sqlglot import exp

from coconino import maps
from coconino.api import results
from coconino.api.catalog.views import Entry
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.interop import as_pandas, common_srid, to_geopandas, with_crs
from coconino.api.runner import QueryRunner
from coconino.config.parameters import BOOLEAN, EAGER_EVAL, EAGER_ROWS, EAGER_WIDTH
from coconino.display.notebook import display, html_table, is_notebook
from coconino.display.tables import as_text, shown
from coconino.errors import AnalysisException
from coconino.execution.executor import Grid
from coconino.native.arrow import batch_reader
from coconino.sql.relations import Relation
from coconino.sql.trees import aliased, fresh, select
from coconino.types import GeometryType, Row, StructType

if TYPE_CHECKING:
    from coconino.api.writer import EmbeddedWriter

_NOT_RUN = f"Call show() for rows, or set {EAGER_EVAL} to true."


class Actions:
    """The base of `DataFrame`, with the methods that describe it or run its query."""

    def __init__(self, session: QueryRunner, rows: Relation | ResolvedFrame) -> None:
        """A whole query is checked at once. A step's names are too, but its types only when they are needed."""
        self.sparkSession, self.is_cached = session, False
        self._planned = ResolvedFrame.of(session.views, rows) if isinstance(rows, Relation) else rows
        self._stored: ResolvedFrame | None = None
        if isinstance(rows, Relation):
            self.schema = session.schema_of(rows)

    @property
    def _rows(self) -> ResolvedFrame:
        if self.is_cached and self._stored is None:
            self._stored = self._planned.reading(self.sparkSession.tables.cached(self._planned.query))
        return self._stored or self._planned

    @property
    def _relation(self) -> Relation:
        return self._rows.relation

    def _then(self, rows: ResolvedFrame) -> Self:
        return type(self)(self.sparkSession, rows)

    def __repr__(self) -> str:
        if size := self._eager_size():
            return self._tables(*size)["text/plain"]
        return f"DataFrame[{', '.join(f'{name}: {type_name}' for name, type_name in self.dtypes)}]"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        """Without this, IPython would call `__repr__` and `_repr_html_` both, and so run the query twice."""
        if size := self._eager_size():
            return self._tables(*size, with_html=True)
        return {"text/plain": repr(self), "text/html": html_table(self.dtypes, [], _NOT_RUN)}

    def _repr_html_(self) -> str:
        return self._repr_mimebundle_()["text/html"]

    def _eager_size(self) -> tuple[int, int] | None:
        """The rows and characters that a repr shows. By default it runs nothing: even one row may take an hour."""
        conf = self.sparkSession.conf
        if not BOOLEAN.parse(EAGER_EVAL, str(conf.get(EAGER_EVAL, "false"))):
            return None
        return int(str(conf.get(EAGER_ROWS, "20"))), int(str(conf.get(EAGER_WIDTH, "20")))

    @cached_property
    def schema(self) -> StructType:
        return self.sparkSession.schema_of(self._planned.relation)

    @property
    def columns(self) -> list[str]:
        return [each.name for each in self._planned.visible]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    def createOrReplaceTempView(self, name: str) -> None:
        """Name this query for SQL. It runs again wherever the name is used."""
        self.sparkSession.views.put(name, Entry(self._relation))

    def createTempView(self, name: str) -> None:
        self.sparkSession.views.put(name, Entry(self._relation), replace=False)

    def cache(self) -> Self:
        """Keep the rows from when this DataFrame is next used. They spill to disk if they must."""
        self.is_cached = True
        return self

    def persist(self, storageLevel: Any = None) -> Self:
        return self.cache()

    def unpersist(self, blocking: bool = False) -> Self:
        self.is_cached, self._stored = False, None
        return self

    def localCheckpoint(self, eager: bool = True) -> Self:
        """The same rows, computed now and stored."""
        return self._then(self._rows.reading(self.sparkSession.tables.stored(self._rows.query)))

    checkpoint = localCheckpoint

    def printSchema(self) -> None:
        print(self.schema.treeString())

    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Print the plan. The mode "analyze" also runs it, and adds what each join measured."""
        print(self.sparkSession.explain(self._relation.query, analyze="analyze" in (extended, mode)))

    plot, explore, plot_cells = maps.plot, maps.explore, maps.plot_cells

    def _grids(self) -> list[Grid]:
        return self.sparkSession.grids(self._relation.query)

    def count(self) -> int:
        counted = select([aliased(exp.Count(this=exp.Star()), fresh("count"))], self._relation.query.copy())
        return self.sparkSession.run(counted)[0][0].as_py()

    def collect(self) -> list[Row]:
        """All rows. Geometries are Shapely objects."""
        return results.as_rows(self.sparkSession.run(self._relation.query), self.schema)

    def _first_rows(self, count: int) -> pa.Table:
        if count < 0:
            raise AnalysisException(f"Cannot take {count} rows.")
        return self.sparkSession.run(self._rows.limit(count).relation.query)

    def take(self, num: int) -> list[Row]:
        return results.as_rows(self._first_rows(num), self.schema)

    def first(self) -> Row | None:
        return next(iter(self.take(1)), None)

    def head(self, n: int | None = None) -> Any:
        return self.first() if n is None else self.take(n)

    def isEmpty(self) -> bool:
        return not len(self._first_rows(1))

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        for table in self.sparkSession.stream(self._relation.query):
            yield from results.as_rows(table, self.schema)

    def toArrow(self) -> pa.Table:
        """All rows. Geometry columns are GeoArrow WKB, with a CRS if all their values have the same SRID."""
        table = self.sparkSession.run(self._relation.query)
        geometric = [position for position, field in enumerate(self.schema) if isinstance(field.dataType, GeometryType)]
        srids = {position: srid for position in geometric if (srid := common_srid(table[position]))}
        return results.as_geoarrow(table, self.schema, srids)

    def toArrowReader(self) -> pa.RecordBatchReader:
        """The rows in batches, computed as they are read. Geometry columns have no CRS: each value has its SRID."""
        tables = (results.as_geoarrow(each, self.schema, {}) for each in self.sparkSession.stream(self._relation.query))
        schema = next(tables).schema
        return batch_reader(schema, (batch for each in tables for batch in each.to_batches()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return with_crs(self.toArrowReader()).__arrow_c_stream__(requested_schema)

    def toPandas(self) -> Any:
        """A plain pandas DataFrame, in which geometries are Shapely objects."""
        return as_pandas(self.sparkSession.run(self._relation.query), self.schema)

    def toGeoPandas(self, geometry: str | None = None) -> Any:
        """A GeoDataFrame, in which each geometry column has the CRS of its SRID. `geometry` names the active one."""
        return to_geopandas(self, geometry)

    @property
    def write(self) -> "EmbeddedWriter":
        from coconino.api.writer import EmbeddedWriter  # it imports pyarrow.parquet, which is slow to load

        return EmbeddedWriter(self)

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Print the first `n` rows, with each value cut to 20 characters or to `truncate`."""
        if n < 0:
            raise AnalysisException(f"show cannot print {n} rows.")
        tables = self._tables(n, 20 if truncate is True else int(truncate), vertical, is_notebook(sys.stdout))
        if "text/html" in tables:
            display(tables)
        else:
            print(tables["text/plain"])

    def _tables(self, n: int, limit: int, vertical: bool = False, with_html: bool = False) -> dict[str, str]:
        """The first rows, by media type."""
        rows = results.as_rows(self._first_rows(n + 1), self.schema, to_show=True)
        note = f"only showing top {n} {'row' if n == 1 else 'rows'}" if len(rows) > n else ""
        tables = {"text/plain": f"{as_text(self.columns, rows[:n], limit, vertical)}\n{note}"}
        if with_html and not vertical:
            cells = [[shown(value, limit) for value in row] for row in rows[:n]]
            tables["text/html"] = html_table(self.dtypes, cells, note)
        return tables


Frame = TypeVar("Frame", bound=Actions)  # `DataFrame`, for the classes that it imports
