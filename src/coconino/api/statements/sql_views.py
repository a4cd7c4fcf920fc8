"""A view that SQL made. As on Spark, it keeps its query and follows the views, tables and files that it names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from coconino import types
from coconino.api.catalog.resolver import SessionResolver
from coconino.api.catalog.views import Entry, Views
from coconino.api.frames.resolved import ResolvedFrame
from coconino.errors import AnalysisException
from coconino.sql.relations import Relation
from coconino.types import DataType

_NUMBERS: list[DataType] = [each() for each in (types.ByteType, types.ShortType, types.IntegerType, types.LongType)]
_NUMBERS += [types.FloatType(), types.DoubleType()]
_WHOLE_DIGITS = dict(zip(_NUMBERS, (3, 5, 10, 20)))
_TIMESTAMPS = (types.TimestampType(), types.TimestampNTZType())


def sql_view(
    resolver: SessionResolver, name: str, query: exp.Expr, columns: Sequence[str] = (), is_temporary: bool = True
) -> Entry:
    """The entry for a view of a parsed query. `columns` may give other names to the query's columns."""
    views = resolver.catalog
    definition = SqlView(resolver, name, query, columns)
    replaced = (views.temporary if is_temporary else views.lasting).get(name)
    if replaced is not None and replaced in definition.lookups.entries:
        raise AnalysisException(f"The view {name} would read itself. Give the new view another name.")
    return Entry(definition.first, is_temporary, definition=definition)


class SqlView:
    """The names and types of its columns are those that the query had when the view was made."""

    def __init__(self, resolver: SessionResolver, name: str, query: exp.Expr, columns: Sequence[str]) -> None:
        self._resolver = resolver
        self._name = name
        self._query = query.copy()
        catalog = resolver.catalog.within_view()
        relation = replace(resolver, catalog=catalog).query(query)
        if columns and len(columns) != len(relation.names):
            raise AnalysisException(f"The view {name} lists {len(columns)} columns of {len(relation.names)}.")
        self._declared = catalog.schema_of(relation)
        self.first = Relation(relation.query, list(columns) or relation.names)
        self.lookups, self._schema = catalog.lookups, self._declared

    def resolve(self, views: Views) -> Relation:
        catalog = views.within_view(self.lookups)
        try:
            relation = replace(self._resolver, catalog=catalog).query(self._query.copy())
        except AnalysisException as error:
            raise AnalysisException(f"The view {self._name} no longer works. {error}") from None
        is_same = (catalog.lookups.entries, catalog.lookups.file_versions) == (
            self.lookups.entries,
            self.lookups.file_versions,
        )
        schema = self._schema if is_same else catalog.schema_of(relation)
        self._schema, self.lookups = schema, catalog.lookups
        if schema != self._declared:
            relation = self._as_declared(ResolvedFrame.of(views, relation), schema).relation
        return Relation(relation.query, self.first.names)

    def _as_declared(self, rows: ResolvedFrame, schema: types.StructType) -> ResolvedFrame:
        values, taken = [], Counter[str]()
        for field in self._declared:
            found = [position for position, name in enumerate(schema.names) if name.lower() == field.name.lower()]
            if len(found) != sum(name.lower() == field.name.lower() for name in self._declared.names):
                raise AnalysisException(
                    f"The query of the view {self._name} now has {len(found)} columns named {field.name}. "
                    "Create the view again."
                )
            position = found[taken[field.name.lower()]]
            taken[field.name.lower()] += 1
            value = rows.reference(rows.visible[position])
            given = schema[position].dataType
            if not _widens(given, field.dataType):
                raise AnalysisException(
                    f"The column {field.name} of the view {self._name} was {field.dataType.simpleString()}, "
                    f"and is now {given.simpleString()}. Create the view again."
                )
            values.append(value if given == field.dataType else value.cast(field.dataType))
        return rows.select(values)


def _widens(given: DataType, wanted: DataType) -> bool:
    """Spark's up-cast, for values that are not nested."""
    if given in (wanted, types.NullType()):
        return True
    if wanted == types.StringType():
        return isinstance(given, (types.NumericType, types.BooleanType, types.DateType)) or given in _TIMESTAMPS
    if isinstance(wanted, types.DecimalType):
        if isinstance(given, types.DecimalType):
            return given.scale <= wanted.scale and given.precision - given.scale <= wanted.precision - wanted.scale
        return given in _WHOLE_DIGITS and _WHOLE_DIGITS[given] <= wanted.precision - wanted.scale
    if wanted in _TIMESTAMPS:
        return given == types.DateType() or given in _TIMESTAMPS
    return given in _NUMBERS and wanted in _NUMBERS[_NUMBERS.index(given) :]
