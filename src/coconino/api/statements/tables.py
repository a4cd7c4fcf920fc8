"""The statements that make, fill, drop and describe an embedded session's views and tables."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from coconino import types
from coconino.api.frames.column import as_value
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.statements.commands import LEADING_COMMENTS
from coconino.api.statements.queries import SessionResolver
from coconino.api.statements.sql_views import sql_view
from coconino.api.statements.views import Entry
from coconino.config.options import Options
from coconino.engines.duckdb.tables import Table
from coconino.errors import AnalysisException, warn
from coconino.formats.registry import Request, request
from coconino.spatial import FUNCTIONS
from coconino.sql.dialect.declared_types import declared_fields
from coconino.sql.dialect.names import name_parts
from coconino.sql.dialect.parsing import Arguments
from coconino.sql.dialect.refusals import unsupported
from coconino.sql.relations import Relation
from coconino.sql.resolving.spatial_calls import is_spatial_name

if TYPE_CHECKING:
    from coconino.api.session import Session

Answer = tuple[list[tuple[Any, ...]], str]  # rows, and their schema
_NAME = r"((?:`(?:[^`]|``)+`|\w+)(?:\.(?:`(?:[^`]|``)+`|\w+))*)"
_LIKE = r"(?:\s+(?:IN|FROM)\s+default)?(?:\s+(?:LIKE\s+)?['\"]([^'\"]*)['\"])?"
_NOTHING: Answer = ([], "result string")


class Statements:
    def __init__(self, session: "Session", resolver: SessionResolver, arguments: Arguments) -> None:
        self._session, self._views, self._resolver, self._arguments = session, session.views, resolver, arguments

    def run(self) -> Answer | None:
        """None if the text is not one of these statements."""
        if re.match(rf"(?is){LEADING_COMMENTS}SELECT\b", self._resolver.sql):  # spares compiling the patterns
            return None
        for pattern, handler in _HANDLERS.items():
            if found := re.fullmatch(rf"(?is){LEADING_COMMENTS}{pattern}{LEADING_COMMENTS}[;\s]*", self._resolver.sql):
                return handler(self, *found.groups()) or _NOTHING
        return None

    def _query(self, sql: str) -> Relation:
        return replace(self._resolver, sql=sql).relation(self._arguments)

    def create(self) -> None:
        node = self._resolver.parsed(self._arguments)
        if not isinstance(node, exp.Create) or node.kind not in ("TABLE", "VIEW"):
            raise unsupported(node)
        (name, listed), is_temporary = _target(node), node.find(exp.TemporaryProperty) is not None
        entries, key = (
            (self._views.temporary, name[-1].lower()) if is_temporary else self._views.place(["default", *name[-1:]])
        )
        if len(name) > 1 and (is_temporary or self._views.place(name)[0] is not entries):
            raise AnalysisException(f"Cannot create {'.'.join(name)}: the only database is default, for lasting names.")
        if key in entries and not node.args.get("replace"):
            if node.args.get("exists"):
                return
            raise AnalysisException(f"{'.'.join(name)} already exists. Drop it, or use CREATE OR REPLACE.")
        asked = file_request(node)
        files = asked and self._views.read(asked)
        if files:
            self._session.schema_of(files)
            entry = Entry(files, is_temporary)
        elif node.kind == "TABLE":
            entry = self._table(key, listed, node.expression and self._resolver.query(node.expression), is_temporary)
        elif node.expression:
            entry = sql_view(self._resolver, key, node.expression, [each.name for each in listed], is_temporary)
        else:
            raise AnalysisException("A view needs a query or files.")
        if not is_temporary:
            warn_of_short_life(node, key, "the embedded engine has no lasting catalog")
        entries[key] = entry

    def _table(self, key: str, listed: list[exp.Expr], relation: Relation | None, is_temporary: bool) -> Entry:
        if bool(listed) == (relation is not None):
            raise AnalysisException("CREATE TABLE takes either a list of columns or AS and a query.")
        schema = declared_columns(listed) if relation is None else self._session.schema_of(relation)
        if len({name.lower() for name in schema.names}) < len(schema):
            raise AnalysisException(f"The columns of a table need different names: {', '.join(schema.names)}.")
        table = self._session.tables.create(key, [each.dataType for each in schema])
        if relation is not None:
            self._session.tables.insert(table, relation.query)
        return Entry(Relation(table.relation().query, schema.names), is_temporary, table)

    def _writable(self, name: Sequence[str]) -> tuple[Table, list[str]]:
        if not isinstance((entry := self._views.entry(name)).table, Table):
            raise AnalysisException(f"{'.'.join(name)} is a view or reads files, so its rows cannot be changed.")
        return entry.table, entry.relation.names

    def insert(self) -> None:
        node = self._resolver.parsed(self._arguments)
        known = ("this", "expression", "overwrite", "by_name", "with_")
        if not isinstance(node, exp.Insert) or any(value for key, value in node.args.items() if key not in known):
            raise unsupported(node)
        target, listed = _target(node)
        table, names = self._writable(target)
        if common := node.args.get("with_"):
            node.expression.set("with_", common)
        relation = self._resolver.query(node.expression)
        given = [each.name for each in listed] or (relation.names if node.args.get("by_name") else names)
        places = {name.lower(): place for place, name in enumerate(given)}
        if len(places) != len(relation.names) or not places.keys() <= {name.lower() for name in names}:
            raise AnalysisException(
                f"INSERT has {len(relation.names)} values for ({', '.join(given)}). The table has {', '.join(names)}."
            )
        rows, schema, values = ResolvedFrame.of(self._views, relation), self._session.schema_of(relation), []
        for name, kind in zip(names, table.declared):
            if (place := places.get(name.lower())) is None:
                values.append(as_value(None))
                continue
            value, own = rows.reference(rows.visible[place]), schema[place].dataType
            if own != kind and isinstance(own, (types.StringType, types.BinaryType)) and kind != types.StringType():
                raise AnalysisException(
                    f"Cannot write {own.simpleString()} to the {kind.simpleString()} column {name}."
                )
            values.append(value if own == kind or types.has_spatial(kind) else value.cast(kind))
        self._session.tables.insert(table, rows.select(values).query, bool(node.args.get("overwrite")))

    def truncate(self, name: str) -> None:
        table, _ = self._writable(name_parts(name))
        self._session.tables.insert(
            table, ResolvedFrame.of(self._views, table.relation()).limit(0).query, overwrite=True
        )

    def drop(self, kind: str, if_exists: str | None, name: str) -> None:
        entries, key = self._views.place(name_parts(name))
        if key in entries or not if_exists:
            if self._views.entry(name_parts(name)).table and kind.upper() == "VIEW":
                raise AnalysisException(f"{name} is a table. Use DROP TABLE.")
            del entries[key]

    def cache(self, name: str, query: str | None) -> None:
        if query:
            resolver = replace(self._resolver, sql=query)
            self._views.put(name, sql_view(resolver, name, resolver.parsed(self._arguments)), replace=False)
        self._session.catalog.cacheTable(name)

    def uncache(self, if_exists: str | None, name: str) -> None:
        if not if_exists or self._session.catalog.tableExists(name):
            self._session.catalog.uncacheTable(name)

    def clear_cache(self) -> None:
        self._session.catalog.clearCache()

    def describe_function(self, name: str) -> Answer:
        if not is_spatial_name(name) or (function := FUNCTIONS.get(name.lower())) is None:
            raise AnalysisException(f"Only spatial functions can be described, and {name} is not one.")
        return [(f"Function: {function.name}",), (f"Usage: {function.usage}",)], "function_desc string"

    def describe(self, name: str | None, query: str | None) -> Answer:
        schema = self._session.schema_of(self._views.table(name_parts(name)) if name else self._query(query or ""))
        rows = [(each.name, each.dataType.simpleString(), None) for each in schema]
        return rows, "col_name string, data_type string, comment string"

    def show_tables(self, kind: str, pattern: str | None) -> Answer:
        is_views = kind.upper() == "VIEWS"
        rows = [
            ("" if each.isTemporary else "default", each.name, each.isTemporary)
            for each in self._session.catalog.listTables()
            if _matches(each.name, pattern) and not (is_views and each.tableType == "MANAGED")
        ]
        return rows, f"namespace string, {'viewName' if is_views else 'tableName'} string, isTemporary boolean"

    def show_columns(self, name: str) -> Answer:
        return [(each,) for each in self._views.table(name_parts(name)).names], "col_name string"

    def show_functions(self, pattern: str | None) -> Answer:
        names = {*filter(is_spatial_name, FUNCTIONS), *self._session.udf.registered}
        return [(name,) for name in sorted(names) if _matches(name, pattern)], "function string"


def _target(node: exp.Expr) -> tuple[list[str], list[exp.Expr]]:
    """A statement's table, and the columns listed after it."""
    table, listed = (node.this.this, node.this.expressions) if isinstance(node.this, exp.Schema) else (node.this, [])
    if not isinstance(table, exp.Table) or table.args.get("partition"):
        raise unsupported(table)
    return [part.name for part in table.parts], listed


def warn_of_short_life(node: exp.Create, name: str, cause: str) -> None:
    warn(
        f"The {str(node.kind).lower()} {name} lasts only until this session ends, because {cause}. "
        "Write it to files to keep the rows, or say TEMPORARY to accept this."
    )


def check_properties(node: exp.Create) -> tuple[str, Options]:
    """The format and its options, with any location as `path`. Any other property that would matter is refused."""
    source, options, clause = "parquet", {}, node.args.get("properties")
    for outer in clause.expressions if clause else ():
        if isinstance(outer, exp.OptionsProperty):
            for each in outer.expressions:
                name, value = (
                    ".".join(part.name for part in each.this.find_all(exp.Identifier, bfs=False)) or each.name,
                    each.args.get("value"),
                )
                if not isinstance(value, (exp.Literal, exp.Boolean, exp.Neg, exp.Var)):
                    raise unsupported(each)
                options[name] = value.name if isinstance(value, exp.Literal) else value.sql().lower()
        elif isinstance(outer, exp.LocationProperty):
            options["path"] = outer.name
        elif isinstance(outer, exp.FileFormatProperty):
            source = outer.name.lower()
        elif not isinstance(outer, (exp.TemporaryProperty, exp.SchemaCommentProperty)):
            raise unsupported(outer)
    return source, Options(options)


def file_request(node: exp.Create) -> Request | None:
    """What `USING format` asks to read, unless the table is to hold rows of its own."""
    source, options = check_properties(node)
    if "path" not in options and source != "spider":
        if options:
            raise AnalysisException("OPTIONS are for reading files, so they need a path or a LOCATION.")
        return None
    if node.expression:
        raise AnalysisException("A table with a query cannot have a location. Save the rows with DataFrame.write.")
    listed = _target(node)[1]
    return request(source, [], options, declared_columns(listed) if listed else None)


def declared_columns(listed: list[exp.Expr]) -> types.StructType:
    for constraint in (each for column in listed for each in column.find_all(exp.ColumnConstraint)):
        if not isinstance(constraint.kind, exp.CommentColumnConstraint):
            raise unsupported(constraint)
    return declared_fields(listed)


def _matches(name: str, pattern: str | None) -> bool:
    return pattern is None or any(fnmatch.fnmatchcase(name, each.strip().lower()) for each in pattern.split("|"))


_HANDLERS: dict[str, Callable[..., Answer | None]] = {
    r"CREATE\b.*": Statements.create,
    r"(?:WITH\b.*\)\s*(?=INSERT\s+(?:INTO|OVERWRITE)\b))?INSERT\b.*": Statements.insert,
    rf"TRUNCATE\s+TABLE\s+{_NAME}": Statements.truncate,
    rf"DROP\s+(TABLE|VIEW)\s+(IF\s+EXISTS\s+)?{_NAME}(?:\s+PURGE)?": Statements.drop,
    rf"CACHE\s+(?:LAZY\s+)?TABLE\s+{_NAME}(?:\s+OPTIONS\s*\([^)]*\))?(?:\s++(?:AS\b)?(\s*+[\w(].*))?": Statements.cache,
    rf"UNCACHE\s+TABLE\s+(IF\s+EXISTS\s+)?{_NAME}": Statements.uncache,
    r"CLEAR\s+CACHE": Statements.clear_cache,
    r"DESC(?:RIBE)?\s+FUNCTION\s+(?:EXTENDED\s+)?(\w+)": Statements.describe_function,
    rf"DESC(?:RIBE)?\s+(?:(?:TABLE\s+)?{_NAME}|(?:QUERY\s+)?((?:SELECT|WITH|VALUES)\b.*))": Statements.describe,
    rf"SHOW\s+(TABLES|VIEWS){_LIKE}": Statements.show_tables,
    rf"SHOW\s+COLUMNS\s+(?:IN|FROM)\s+{_NAME}": Statements.show_columns,
    rf"SHOW\s+(?:(?:USER|ALL)\s+)?FUNCTIONS{_LIKE}": Statements.show_functions,
}
