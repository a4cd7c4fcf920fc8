"""The embedded engine's DataFrame: a resolved query that runs when an action asks for its rows."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from sqlglot import exp

from coconino.api import results
from coconino.catalog import FUNCTIONS
from coconino.catalog.evaluation import evaluate
from coconino.catalog.values import present
from coconino.config.settings import SedonaConf
from coconino.errors import AnalysisException
from coconino.native.arrow import to_numpy
from coconino.planner.relations import Relation
from coconino.planner.statistics import for_types
from coconino.planner.trees import aliased, fresh, integer, outputs, select
from coconino.types import GeometryType, Row, StructField, StructType

if TYPE_CHECKING:
    from coconino.api.session import Session


class DataFrame:
    def __init__(self, session: "Session", relation: Relation) -> None:
        self.sparkSession, self._relation = session, relation
        kinds = session.engine.result_types(for_types(relation.query, SedonaConf(session.conf)))
        self.schema = StructType([StructField(name, kind) for name, kind in zip(relation.names, kinds, strict=True)])

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    @property
    def columns(self) -> list[str]:
        return self.schema.names

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    def createOrReplaceTempView(self, name: str) -> None:
        """Name this query for SQL. It runs again wherever the name is used."""
        self.sparkSession.views.put(name, self._relation)

    def printSchema(self) -> None:
        print(self.schema.treeString())

    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Print the plan. The mode "analyze" also runs it, and adds what each join measured."""
        print(self.sparkSession.explain(self._relation.query, analyze="analyze" in (extended, mode)))

    def count(self) -> int:
        counted = select([aliased(exp.Count(this=exp.Star()), fresh("count"))], self._relation.query.copy())
        return self.sparkSession.run(counted)[0][0].as_py()

    def collect(self) -> list[Row]:
        """All rows. Geometries are Shapely objects."""
        return results.as_rows(self.sparkSession.run(self._relation.query), self.schema)

    def toArrow(self) -> pa.Table:
        """All rows. Geometry columns are GeoArrow WKB, with a CRS if all their values have the same SRID."""
        table = self.sparkSession.run(self._relation.query)
        geometric = [place for place, field in enumerate(self.schema) if isinstance(field.dataType, GeometryType)]
        srids = {place: srid for place in geometric if (srid := _common_srid(table[place]))}
        return results.as_geoarrow(table, self.schema, srids)

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Print the first `n` rows, with each value cut to 20 characters or to `truncate`."""
        if n < 0:
            raise AnalysisException(f"show cannot print {n} rows.")
        query = self._relation.query.copy()
        query = select(outputs(query), query) if query.args.get("limit") else query
        query.set("limit", exp.Limit(expression=integer(n + 1)))
        rows = results.as_rows(self.sparkSession.run(query), self.schema, local_times=False)
        text = results.as_text(self.columns, rows[:n], 20 if truncate is True else int(truncate), vertical)
        print(text + (f"\nonly showing top {n} row{'s' * (n != 1)}" if len(rows) > n else "\n"))


def _common_srid(column: pa.ChunkedArray) -> int:
    found: set[int] = set()
    for chunk in column.chunks:
        srids = evaluate(FUNCTIONS["st_srid"].overloads[0], [chunk], len(chunk))
        if len(values := to_numpy(srids, np.int32)[present(srids)]):
            found |= {int(values.min()), int(values.max())}
        if 0 in found or len(found) > 1:
            return 0
    return found.pop() if found else 0
