"""The embedded engine's DataFrame: PySpark's transformations, which build a query and run nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from coconino.api.columns.column import (
    Column,
    as_column,
    as_columns,
    as_value,
    before_star,
    called,
    flattened,
    from_sql,
    sql_text,
)
from coconino.api.columns.window import WindowSpec
from coconino.api.frames import combining
from coconino.api.frames.actions import Actions
from coconino.api.frames.grouping import GroupedData
from coconino.api.frames.missing import NaFunctions
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.missing_attribute import MissingAttribute
from coconino.errors import AnalysisException
from coconino.sql.dialect.names import name_parts, quoted, unquoted
from coconino.sql.resolving.resolver import BROADCAST_HINTS
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.types import StructType


def _count(number: int) -> int:
    if number < 0 or number != int(number):
        raise AnalysisException(f"A number of rows must be whole and not negative, and {number} is not.")
    return int(number)


class DataFrame(Actions):
    """An immutable query, with PySpark's methods. Each transformation returns a new one."""

    def __getattr__(self, name: str) -> Column:
        if name.startswith("_") or name not in self.columns:
            raise MissingAttribute("DataFrame", name)
        return self[quoted(name)]

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, (list, tuple)):
            return self.select(*item)
        rows = self._planned
        if isinstance(item, int):
            return rows.reference(rows.visible[item])
        if item == "*":
            return rows.star()
        scope = Scope(rows.attributes)
        if (found := scope.find(name_parts(item))) is None:
            raise AnalysisException(f"There is no column {item}.{scope.suggestions(item)}")
        column = rows.reference(found[0])
        for member in found[1]:
            column = column.getField(member)
        return column

    def __iter__(self) -> Any:
        return (self[position] for position in range(len(self.columns)))

    def select(self, *cols: Any) -> "DataFrame":
        return self._then(self._rows.select([part for each in as_columns(cols) for part in self._fields(each)]))

    def _fields(self, column: Column) -> list[Column]:
        """A struct's fields for `name.*`, unless that names an input."""
        if (found := before_star(column)) is None:
            return [column]
        struct, node = found
        is_bare_name = isinstance(node, exp.Column) and not node.table
        if is_bare_name and any(each.qualifier == node.name.lower() for each in self._rows.attributes):
            return [column]
        data_type = self.select(struct).schema[0].dataType
        if not isinstance(data_type, StructType):
            raise AnalysisException(f"Only a struct has fields, and {sql_text(struct)} is {data_type.simpleString()}.")
        return list(map(struct.getField, data_type.names))

    def selectExpr(self, *expr: Any) -> "DataFrame":
        return self.select(*map(from_sql, flattened(expr)))

    def filter(self, condition: Column | str) -> "DataFrame":
        test = from_sql(condition) if isinstance(condition, str) else as_column(condition)
        return self._then(self._rows.filter(test))

    where = filter

    def withColumn(self, colName: str, col: Column) -> "DataFrame":
        return self.withColumns({colName: col})

    def withColumns(self, colsMap: Mapping[str, Column]) -> "DataFrame":
        if not all(isinstance(value, Column) for value in colsMap.values()):
            raise TypeError("A new column's value must be a Column. Wrap a value in lit(), or a name in col().")
        return self._then(self._rows.with_columns(colsMap)) if colsMap else self

    def withColumnRenamed(self, existing: str, new: str) -> "DataFrame":
        return self.withColumnsRenamed({existing: new})

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> "DataFrame":
        names = self.columns
        for old, new in colsMap.items():
            names = [new if name.lower() == old.lower() else name for name in names]
        return self.toDF(*names)

    def toDF(self, *cols: str) -> "DataFrame":
        if len(cols) != len(visible := self._rows.visible):
            raise AnalysisException(f"toDF was given {len(cols)} names for {len(visible)} columns.")
        named = [each if each.name == name else Attribute(name, each.unique) for each, name in zip(visible, cols)]
        return self._then(self._rows.keep([*named, *self._rows.hidden]))

    def drop(self, *cols: Column | str) -> "DataFrame":
        """A name that no column has is ignored."""
        rows = self._rows
        names = {each.lower() for each in cols if isinstance(each, str)}
        dropped = {rows.unique_of(as_column(each)) for each in cols if not isinstance(each, str)}
        offered = [*rows.visible, *rows.hidden]
        kept = [each for each in offered if each.name.lower() not in names and each.unique not in dropped]
        return self._then(rows.narrowed(kept))

    def alias(self, alias: str) -> "DataFrame":
        rows, qualifier = self._rows, unquoted(alias).lower()
        return self._then(rows.keep([replace(each, qualifier=qualifier) for each in (*rows.visible, *rows.hidden)]))

    def join(self, other: "DataFrame", on: Any = None, how: str | None = None) -> "DataFrame":
        keys_or_conditions = [] if on is None else flattened([on])
        return self._then(combining.joined(self._rows, self._beside(other), how or "inner", keys_or_conditions))

    def crossJoin(self, other: "DataFrame") -> "DataFrame":
        return self.join(other)

    def _beside(self, other: "DataFrame") -> ResolvedFrame:
        if not isinstance(other, DataFrame) or other.sparkSession is not self.sparkSession:
            raise AnalysisException("Only DataFrames of the same session can be combined.")
        return other._rows

    def hint(self, name: str, *parameters: Any) -> "DataFrame":
        """Give the planner a hint. Only `broadcast` has an effect."""
        is_broadcast = name.upper() in BROADCAST_HINTS
        return self._then(self._rows.broadcast() if is_broadcast else self._rows.keep(self._rows.attributes))

    def groupBy(self, *cols: Any) -> "GroupedData[DataFrame]":
        return GroupedData(self, self._keys(cols))

    groupby = groupBy

    def rollup(self, *cols: Any) -> "GroupedData[DataFrame]":
        return GroupedData(self, self._keys(cols), exp.Rollup)

    def cube(self, *cols: Any) -> "GroupedData[DataFrame]":
        return GroupedData(self, self._keys(cols), exp.Cube)

    def _keys(self, cols: Sequence[Any]) -> list[Column]:
        """An integer is a position, from 1."""
        return as_columns([self[each - 1] if isinstance(each, int) and each > 0 else each for each in flattened(cols)])

    def agg(self, *exprs: Any) -> "DataFrame":
        return self.groupBy().agg(*exprs)

    def orderBy(self, *cols: Any, ascending: Any = True) -> "DataFrame":
        keys = self._keys(cols)
        rising = ascending if isinstance(ascending, (list, tuple)) else [ascending] * len(keys)
        if not keys or len(rising) != len(keys):
            raise ValueError("orderBy needs at least one column, and as many values of ascending as columns.")
        keys = [key if rises else key.desc() for key, rises in zip(keys, rising)]
        return self._then(self._rows.sort(keys))

    sort = sortWithinPartitions = orderBy

    def limit(self, num: int) -> "DataFrame":
        return self._then(self._rows.limit(_count(num)))

    def offset(self, num: int) -> "DataFrame":
        return self._then(self._rows.offset(_count(num)))

    def distinct(self) -> "DataFrame":
        return self._then(self._rows.distinct())

    def dropDuplicates(self, subset: Sequence[str] | None = None) -> "DataFrame":
        if not subset:
            return self.distinct()
        keys = [self._rows.reference(each) for each in self._rows.named(flattened([subset]))]
        number = called("row_number", []).over(WindowSpec().partitionBy(keys).orderBy(keys[0]))
        return self.withColumn("row #", number).filter(as_column("row #") == as_value(1)).drop("row #")

    drop_duplicates = dropDuplicates

    def _set_operation(self, operation: type[exp.SetOperation], other: "DataFrame", *, distinct: bool) -> "DataFrame":
        return self._then(combining.set_operation(operation, self._rows, self._beside(other), distinct=distinct))

    def union(self, other: "DataFrame") -> "DataFrame":
        """The rows of both DataFrames, with duplicates. Columns are matched by position."""
        return self._set_operation(exp.Union, other, distinct=False)

    unionAll = union

    def unionByName(self, other: "DataFrame", allowMissingColumns: bool = False) -> "DataFrame":
        sides = combining.aligned(self._rows, self._beside(other), allowMissingColumns)
        return self._then(combining.set_operation(exp.Union, *sides, distinct=False))

    def intersect(self, other: "DataFrame") -> "DataFrame":
        return self._set_operation(exp.Intersect, other, distinct=True)

    def intersectAll(self, other: "DataFrame") -> "DataFrame":
        return self._set_operation(exp.Intersect, other, distinct=False)

    def subtract(self, other: "DataFrame") -> "DataFrame":
        return self._set_operation(exp.Except, other, distinct=True)

    def exceptAll(self, other: "DataFrame") -> "DataFrame":
        return self._set_operation(exp.Except, other, distinct=False)

    def sample(self, withReplacement: Any = None, fraction: Any = None, seed: int | None = None) -> "DataFrame":
        """Every use of the result has the same rows. A seed repeats them on this engine; Spark draws others."""
        if withReplacement is not None and not isinstance(withReplacement, bool):
            withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else fraction
        if withReplacement:
            raise AnalysisException("Sampling with replacement needs the Spark engine.")
        if fraction is None or not 0 <= fraction <= 1:
            raise ValueError(f"The fraction to sample must be from 0 to 1, not {fraction}.")
        draw = called("rand", [] if seed is None else [as_value(seed % (1 << 63))])
        return self.filter(draw < float(fraction))

    def repartition(self, numPartitions: Any, *cols: Any) -> "DataFrame":
        """The embedded engine divides its work itself, so this changes nothing."""
        return self

    repartitionByRange = coalesce = repartition

    def transform(self, func: Callable[..., "DataFrame"], *args: Any, **kwargs: Any) -> "DataFrame":
        return func(self, *args, **kwargs)

    @property
    def na(self) -> "NaFunctions[DataFrame]":
        return NaFunctions(self)

    def dropna(self, how: str = "any", thresh: int | None = None, subset: Any = None) -> "DataFrame":
        return self.na.drop(how, thresh, subset)

    def fillna(self, value: Any, subset: Any = None) -> "DataFrame":
        return self.na.fill(value, subset)
