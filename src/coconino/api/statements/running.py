"""Run the parsed statements that make, fill, drop, cache and describe an embedded session's views and tables."""

import fnmatch
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from sqlglot import exp

from coconino import types
from coconino.api.catalog.listing import SessionCatalog
from coconino.api.catalog.resolver import SessionResolver
from coconino.api.catalog.views import Entry, Views
from coconino.api.columns.column import Column, as_value
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.statements.sql_views import sql_view
from coconino.api.statements.tables import declared_columns, file_request, name_of, target_of, warn_of_short_life
from coconino.engines.duckdb.tables import Table, Tables
from coconino.errors import AnalysisException
from coconino.spatial import FUNCTIONS
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.refusals import unsupported
from coconino.sql.relations import Relation
from coconino.sql.resolving.spatial_calls import is_spatial_name

_INSERT_PARTS = ("this", "expression", "overwrite", "by_name", "with_")


class Answer(NamedTuple):
    """The rows that a statement returns."""

    rows: Sequence[tuple[Any, ...]] = ()
    schema: str = "result string"


@dataclass(frozen=True)
class StatementRunner:
    views: Views
    tables: Tables
    catalog: SessionCatalog
    resolver: SessionResolver  # for the queries inside the statement

    def run(self, statement: exp.Expr) -> Answer | None:
        """Run a statement that `StatementParser` has read. Returns None, and does nothing, if it is not one of ours."""
        handler = self._HANDLERS.get(type(statement))
        return None if handler is None else handler(self, statement) or Answer()

    def _create(self, node: exp.Create) -> None:
        if node.kind not in ("TABLE", "VIEW"):
            raise unsupported(node)
        name, listed = target_of(node)
        is_temporary = node.find(exp.TemporaryProperty) is not None
        entries = self.views.temporary if is_temporary else self.views.lasting
        key = name[-1].lower()
        if len(name) > 1 and (is_temporary or self.views.locate(name)[0] is not entries):
            raise AnalysisException(f"Cannot create {'.'.join(name)}: the only database is default, for lasting names.")
        if key in entries and not node.args.get("replace"):
            if node.args.get("exists"):
                return
            raise AnalysisException(f"{'.'.join(name)} already exists. Drop it, or use CREATE OR REPLACE.")
        if request := file_request(node):
            files = self.views.read(request)
            self.views.schema_of(files)  # so that files which cannot be read are refused now
            entry = Entry(files, is_temporary)
        elif node.kind == "TABLE":
            rows = self.resolver.query(node.expression) if node.expression else None
            entry = self._new_table(key, listed, rows, is_temporary)
        elif node.expression:
            entry = sql_view(self.resolver, key, node.expression, [each.name for each in listed], is_temporary)
        else:
            raise AnalysisException("A view needs a query or files.")
        if not is_temporary:
            warn_of_short_life(node, key, "the embedded engine has no lasting catalog")
        entries[key] = entry

    def _new_table(self, key: str, listed: list[exp.Expr], rows: Relation | None, is_temporary: bool) -> Entry:
        if bool(listed) == (rows is not None):
            raise AnalysisException("CREATE TABLE takes either a list of columns or AS and a query.")
        schema = declared_columns(listed) if rows is None else self.views.schema_of(rows)
        if len({name.lower() for name in schema.names}) < len(schema):
            raise AnalysisException(f"The columns of a table need different names: {', '.join(schema.names)}.")
        table = self.tables.create(key, [each.dataType for each in schema])
        if rows is not None:
            self.tables.insert(table, rows.query)
        return Entry(Relation(table.relation().query, schema.names), is_temporary, table)

    def _writable(self, name: Sequence[str]) -> tuple[Table, list[str]]:
        """The stored table of this name, and the user's names for its columns."""
        entry = self.views.entry(name)
        if not isinstance(entry.table, Table):
            raise AnalysisException(f"{'.'.join(name)} is a view or reads files, so its rows cannot be changed.")
        return entry.table, entry.relation.names

    def _insert(self, node: exp.Insert) -> None:
        if any(value for key, value in node.args.items() if key not in _INSERT_PARTS):
            raise unsupported(node)
        target, listed = target_of(node)
        table, names = self._writable(target)
        if ctes := node.args.get("with_"):
            node.expression.set("with_", ctes)
        relation = self.resolver.query(node.expression)
        given = [each.name for each in listed] or (relation.names if node.args.get("by_name") else names)
        positions = {name.lower(): position for position, name in enumerate(given)}
        if len(positions) != len(relation.names) or not positions.keys() <= {name.lower() for name in names}:
            raise AnalysisException(
                f"INSERT has {len(relation.names)} values for ({', '.join(given)}). The table has {', '.join(names)}."
            )
        frame = ResolvedFrame.of(self.views, relation)
        schema = self.views.schema_of(relation)
        values = []
        for name, declared in zip(names, table.declared):
            if (position := positions.get(name.lower())) is None:
                values.append(as_value(None))
            else:
                value = frame.reference(frame.visible[position])
                values.append(_to_store(value, schema[position].dataType, declared, name))
        self.tables.insert(table, frame.select(values).query, bool(node.args.get("overwrite")))

    def _truncate(self, node: exp.TruncateTable) -> None:
        table, _ = self._writable(name_of(node.expressions[0]))
        no_rows = ResolvedFrame.of(self.views, table.relation()).limit(0)
        self.tables.insert(table, no_rows.query, overwrite=True)

    def _drop(self, node: exp.Drop) -> None:
        name = name_of(node.args["tables"][0])
        entries, key = self.views.locate(name)
        if key not in entries and node.args.get("exists"):
            return
        if self.views.entry(name).table and node.kind == "VIEW":
            raise AnalysisException(f"{'.'.join(name)} is a table. Use DROP TABLE.")
        del entries[key]

    def _cache(self, node: exp.Cache) -> None:
        if node.expression:
            name = ".".join(name_of(node.this))
            self.views.put(name, sql_view(self.resolver, name, node.expression), replace=False)
        self.catalog.cacheTable(_quoted_name(node.this))

    def _uncache(self, node: exp.Uncache) -> None:
        if node.this is None:
            self.catalog.clearCache()
        elif not node.args.get("exists") or self.catalog.tableExists(_quoted_name(node.this)):
            self.catalog.uncacheTable(_quoted_name(node.this))

    def _describe(self, node: exp.Describe) -> Answer:
        if node.args.get("kind") == "FUNCTION":
            return _function_description(node.this.name)
        is_named = isinstance(node.this, exp.Table)
        relation = self.views.table(name_of(node.this)) if is_named else self.resolver.query(node.this)
        rows = [(each.name, each.dataType.simpleString(), None) for each in self.views.schema_of(relation)]
        return Answer(rows, "col_name string, data_type string, comment string")

    def _show(self, node: exp.Show) -> Answer:
        if node.name == "COLUMNS":
            names = self.views.table(name_of(node.args["target"])).names
            return Answer([(name,) for name in names], "col_name string")
        pattern = node.text("like") if node.args.get("like") else "*"
        if node.name == "FUNCTIONS":
            names = sorted({*filter(is_spatial_name, FUNCTIONS), *self.catalog.udf_names})
            return Answer([(name,) for name in names if _matches(name, pattern)], "function string")
        only_views = node.name == "VIEWS"
        rows = [
            ("" if each.isTemporary else "default", each.name, each.isTemporary)
            for each in self.catalog.listTables()
            if _matches(each.name, pattern) and not (only_views and each.tableType == "MANAGED")
        ]
        name_column = "viewName" if only_views else "tableName"
        return Answer(rows, f"namespace string, {name_column} string, isTemporary boolean")

    _HANDLERS: ClassVar[dict[type[exp.Expr], Callable[["StatementRunner", Any], Answer | None]]] = {
        exp.Create: _create,
        exp.Insert: _insert,
        exp.TruncateTable: _truncate,
        exp.Drop: _drop,
        exp.Cache: _cache,
        exp.Uncache: _uncache,
        exp.Describe: _describe,
        exp.Show: _show,
    }


def _quoted_name(table: exp.Table) -> str:
    return ".".join(map(quoted, name_of(table)))


def _to_store(value: Column, given: types.DataType, declared: types.DataType, name: str) -> Column:
    """The value as the column's declared type. As on Spark, an INSERT does not parse text or bytes."""
    if given == declared:
        return value
    if isinstance(given, (types.StringType, types.BinaryType)) and declared != types.StringType():
        raise AnalysisException(f"Cannot write {given.simpleString()} to the {declared.simpleString()} column {name}.")
    return value if types.has_spatial(declared) else value.cast(declared)


def _function_description(name: str) -> Answer:
    if not is_spatial_name(name) or (function := FUNCTIONS.get(name.lower())) is None:
        raise AnalysisException(f"Only spatial functions can be described, and {name} is not one.")
    return Answer([(f"Function: {function.name}",), (f"Usage: {function.usage}",)], "function_desc string")


def _matches(name: str, pattern: str) -> bool:
    """Spark's pattern for SHOW: alternatives between `|`, in which `*` stands for any text."""
    return any(fnmatch.fnmatchcase(name, each.strip().lower()) for each in pattern.split("|"))
