"""Our formats on Spark, through its own DataFrameReader and in SQL. Spark's formats stay Spark's."""

import inspect
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sqlglot import exp
from sqlglot.tokens import TokenType

from coconino.api.reader import as_paths, as_schema
from coconino.api.schemas import may_name_spatial_type
from coconino.api.spark.stock import STOCK_SOURCES
from coconino.api.spark.stock.source import Load
from coconino.api.statements.tables import check_properties, file_request, warn_of_short_life
from coconino.config.options import Options
from coconino.engines.spark import internals
from coconino.engines.spark.parquet import parquet_frame
from coconino.engines.spark.scans import scan_frame
from coconino.engines.spark.types import to_spark
from coconino.errors import AnalysisException
from coconino.formats.base import Request
from coconino.formats.registry import default_format, find_format, format_by_extension, request
from coconino.formats.scan import ParquetBackedScan
from coconino.scratch import scratch_folder
from coconino.sql.builtins.times.zones import duckdb_name
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.parsing import SPARK, Arguments, parse, tokenize
from coconino.sql.dialect.text_settings import verbatim
from coconino.storage.paths import is_remote
from coconino.temporal.zones import time_zone

if TYPE_CHECKING:
    from coconino.api.spark.session import SpatialSession

_STATE = "_coconino"
_BEFORE_TABLES = (TokenType.FROM, TokenType.JOIN, TokenType.TABLE, TokenType.DESCRIBE, TokenType.DESC)
# A temporary view has no hidden columns, and a lasting view cannot refer to it.
_NEEDS_THE_FILE = re.compile(r"(?i)\b_metadata\b|\b(CREATE|REPLACE|ALTER)\s+VIEW\b")


def is_ours(session: "SpatialSession", name: str | None, options: Options, paths: Sequence[str] = ()) -> bool:
    """Whether the name is that of one of our formats, and no source of stock Spark can stand in for it."""
    if (format := find_format(name or "")) is None:
        return False
    stock = STOCK_SOURCES.get(format.name)
    return stock is None or not stock.can_read(session.engine, paths, options)


def _checks_rows(name: str) -> bool:
    """Whether the name is that of a stock source which must be reached through `load`, for its checks."""
    stock = STOCK_SOURCES.get(name.lower())
    return stock is not None and stock.checks_rows


def read(session: "SpatialSession", asked: Request) -> Any:
    """The DataFrame from our reader of the format."""
    spark = session.engine.spark
    if zone := time_zone(spark.conf.get("spark.sql.session.timeZone")):
        asked = asked._replace(time_zone=duckdb_name(zone))
    if any(map(is_remote, asked.paths)):
        asked = asked.with_settings(spark.conf.getAll)
    with scratch_folder() as scratch:  # each executor makes its own copies
        scan = asked.format.scan(asked._replace(scratch=scratch))
    if isinstance(scan, ParquetBackedScan):
        return parquet_frame(scan.dataset, session.engine, session.columns)
    frame = scan_frame(spark, scan)
    if (projection := scan.projection()) is None:
        return frame
    return session.sql(verbatim(projection.sql(session.engine.view(frame).sql), spark.conf))


def with_views_for_files(session: "SpatialSession", sql: str) -> str:
    """The text with a view in place of each ``format.`path` `` that Spark could not read, or would not check."""
    if not any(map(find_format, re.findall(r"(?i)(\w+)`?(?:\.metadata`?)?\s*\.\s*`", sql))):
        return sql
    try:
        tokens = tokenize(sql)
    except AnalysisException:
        return sql  # Spark will say what is wrong
    for position in reversed(range(3, len(tokens))):
        path, first = tokens[position], position - 2
        if path.token_type != TokenType.IDENTIFIER or tokens[position - 1].token_type != TokenType.DOT:
            continue
        first -= 2 * (first > 2 and tokens[first - 1].token_type == TokenType.DOT)
        name = "".join(each.text for each in tokens[first : position - 1])
        before = tokens[first - 1].token_type
        # After a comma, it may be a column of a table whose alias is a format's name.
        is_path = re.search(r"[./\\]", path.text)
        is_table = before in _BEFORE_TABLES or (before == TokenType.COMMA and is_path)
        if is_table and is_ours(session, name, Options(), [path.text]):
            frame = read(session, request(name, [path.text], {}))
        elif is_table and _checks_rows(name) and is_path and not _NEEDS_THE_FILE.search(sql):
            frame = session.engine.spark.read.load(path.text, name)
        else:
            continue
        sql = sql[: tokens[first].start] + session.engine.view(frame).sql + sql[path.end + 1 :]
    return sql


def create_from_files(session: "SpatialSession", sql: str, arguments: Arguments) -> bool:
    """Run the statement if it is a CREATE ... USING one of our formats with rows to read, and say whether it was."""
    if not (found := re.search(r"(?is)\bCREATE\b.*?\bUSING\s+`?([\w.]+)", sql)) or not find_format(found[1]):
        return False
    try:
        node = parse(sql, arguments)
        if not isinstance(node, exp.Create) or node.expression:
            return False
        source, options = check_properties(node)
    except AnalysisException:
        return False  # Spark knows more clauses
    if not is_ours(session, source, options):
        return _checks_rows(source) and _create_text_view(session.engine.spark, node, source, options)
    if (asked := file_request(node)) is None:
        return False
    spark = session.engine.spark
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    if len(table.parts) > 1:
        raise AnalysisException(f"Spark's catalog cannot keep {asked.format.name}, so its name can have no database.")
    if not node.args.get("replace") and spark.catalog.tableExists(quoted(table.name)):
        if node.args.get("exists"):
            return True
        raise AnalysisException(f"{table.name} already exists. Drop it, or use CREATE OR REPLACE.")
    frame = read(session, asked)
    if not node.find(exp.TemporaryProperty):
        warn_of_short_life(node, table.name, f"Spark's catalog cannot keep {asked.format.name}")
    frame.createOrReplaceTempView(quoted(table.name))
    return True


def _create_text_view(spark: Any, node: exp.Create, source: str, options: Options) -> bool:
    """A temporary view takes its rows from the reader, which checks them."""
    table, columns = (node.this.this, node.this.expressions) if isinstance(node.this, exp.Schema) else (node.this, [])
    if node.kind != "VIEW" or not node.find(exp.TemporaryProperty) or "path" not in options or len(table.parts) > 1:
        return False
    schema = ", ".join(each.sql(SPARK) for each in columns) or None
    frame = spark.read.load(options["path"], source, schema, **Options(options, {"path": None}))
    (frame.createOrReplaceTempView if node.args.get("replace") else frame.createTempView)(quoted(table.name))
    return True


def _state(reader: Any) -> dict[str, Any]:
    """The settings of a PySpark reader.

    Classic Spark keeps a reader's settings in Java, so they are noted as they are made.
    """
    return vars(reader).setdefault(_STATE, {"format": None, "schema": None, "options": Options()})


def _format(original: Any, reader: Any, source: str) -> Any:
    _state(reader)["format"] = source
    return original(reader, source)


def _schema(original: Any, reader: Any, schema: Any) -> Any:
    state = _state(reader)
    state["schema"] = schema
    if isinstance(schema, str) and state.get("session") and may_name_spatial_type(schema):
        schema = to_spark(as_schema(schema))
    return original(reader, schema)


def _option(original: Any, reader: Any, key: str, value: Any) -> Any:
    _state(reader)["options"] = Options(_state(reader)["options"], {key: value})
    return original(reader, key, value)


def _options(original: Any, reader: Any, **options: Any) -> Any:
    _state(reader)["options"] = Options(_state(reader)["options"], options)
    return original(reader, **options)


def _load(original: Any, reader: Any, path: Any = None, format: Any = None, schema: Any = None, **options: Any) -> Any:
    state = _state(reader)
    if (session := state.get("session")) is None:
        return original(reader, path, format, schema, **options)
    name = format or state["format"]
    given = Options(state["options"], options)
    paths = as_paths(path)
    if name is None and paths and (named := format_by_extension(paths[0])) and not named.is_default:
        name = format = named.name
    declared = state["schema"] if schema is None else schema
    source = name or default_format().name

    def run(**more: Any) -> Any:
        return original(reader, paths or None, format, schema, **options | more)

    if not is_ours(session, source, given, paths):
        stock = STOCK_SOURCES.get(source.lower())
        frame = (
            stock.load(Load(session.engine.spark, paths, given, declared, name is not None, run)) if stock else run()
        )
        if frame is not None:
            return frame
    if name is None:
        given = Options(default_format().implied_options, given)
    return read(session, request(source, paths, given, None if declared is None else as_schema(declared)))


def _shortcut(name: str) -> Any:
    def method(original: Any, reader: Any, *args: Any, **options: Any) -> Any:
        parameters = list(inspect.signature(original).parameters.values())[1:]
        if parameters[0].kind == inspect.Parameter.VAR_POSITIONAL:  # as in `parquet(*paths)`
            given = {"path": list(args)} | options
        else:
            given = {each.name: value for each, value in zip(parameters, args)} | options
        if "session" not in _state(reader) or not isinstance(given.get("path"), (str, list, os.PathLike)):
            return original(reader, *args, **options)
        return reader.load(format=name, **{key: value for key, value in given.items() if value is not None})

    return method


def install(spark: Any, find_session: Any) -> None:
    def reader_of(original: Any, own: Any) -> Any:
        reader = original(own)
        if session := find_session(own):
            _state(reader)["session"] = session
        return reader

    methods: dict[str, Any] = {
        "format": _format,
        "schema": _schema,
        "option": _option,
        "options": _options,
        "load": _load,
    }
    for name, wrapper in (methods | {name: _shortcut(name) for name in STOCK_SOURCES}).items():
        internals.wrap(type(spark.read), name, wrapper)
    internals.wrap_property(type(spark), "read", reader_of)
