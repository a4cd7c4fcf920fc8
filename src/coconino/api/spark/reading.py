"""Our formats on Spark, through its own DataFrameReader and in SQL. Spark's formats stay Spark's."""

import inspect
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyspark.sql import functions
from pyspark.sql.types import StringType, StructField, StructType
from sqlglot import exp
from sqlglot.tokens import TokenType

from coconino.api.reader import as_paths, as_schema
from coconino.api.schemas import may_name_spatial_type
from coconino.api.spark import csv_text
from coconino.api.statements.tables import check_properties, file_request, warn_of_short_life
from coconino.config.options import Options
from coconino.engines.spark import internals
from coconino.engines.spark.scans import scan_frame
from coconino.engines.spark.types import learn_definitions, to_spark
from coconino.errors import AnalysisException
from coconino.formats.csv import formulas
from coconino.formats.parquet.files import is_described
from coconino.formats.registry import Request, find_format, format_by_extension, request
from coconino.sql.builtins.times.zones import duckdb_name
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.parsing import SPARK, Arguments, parse, tokenize
from coconino.storage.paths import is_remote
from coconino.temporal.zones import time_zone

if TYPE_CHECKING:
    from coconino.api.spark.session import SpatialSession

_STATE = "_coconino"
_SPARKS_OWN = ("parquet", "csv", "json")
_OUR_OPTIONS = ("flatten", "skipRows", "decimalMark", "dropUnitsAndTotals")
_BEFORE_TABLES = (TokenType.FROM, TokenType.JOIN, TokenType.TABLE, TokenType.DESCRIBE, TokenType.DESC)
# A temporary view has no hidden columns, and a lasting view cannot refer to it.
_NEEDS_THE_FILE = re.compile(r"(?i)\b_metadata\b|\b(CREATE|REPLACE|ALTER)\s+VIEW\b")
_EXTRA, _CORRUPT = "_coconino_extra", "_corrupt_record"
_HAS_EXTRA_FIELDS = "a row has more fields than the first"


def is_ours(session: "SpatialSession", name: str | None, options: Options, paths: Sequence[str] = ()) -> bool:
    """Hadoop cannot seek on a web server, and stock Spark has no connector for S3."""
    if (kind := find_format(name or "")) is None:
        return False
    if kind.name not in _SPARKS_OWN or any(each in options for each in _OUR_OPTIONS):
        return True
    schemes = {path.partition(":")[0].lower() for path in (*paths, options.get("path", "")) if is_remote(path)}
    return kind.name == "parquet" and any("http" in each or not session.engine.has_connector(each) for each in schemes)


def read(session: "SpatialSession", asked: Request) -> Any:
    if zone := time_zone(session.engine.spark.conf.get("spark.sql.session.timeZone")):
        asked = asked._replace(time_zone=duckdb_name(zone))
    if hasattr(reader := asked.format.reader, "on_spark"):
        return reader.on_spark(asked, session)
    return scan_frame(session.engine.spark, reader.scan(asked))


def with_views_for_files(session: "SpatialSession", sql: str) -> str:
    """The text with a view in place of each ``format.`path` `` that Spark could not read, or would not check."""
    if not any(map(find_format, re.findall(r"(?i)(\w+)`?(?:\.metadata`?)?\s*\.\s*`", sql))):
        return sql
    try:
        tokens = tokenize(sql)
    except AnalysisException:
        return sql  # Spark will say what is wrong
    for place in reversed(range(3, len(tokens))):
        path, first = tokens[place], place - 2
        if path.token_type != TokenType.IDENTIFIER or tokens[place - 1].token_type != TokenType.DOT:
            continue
        first -= 2 * (first > 2 and tokens[first - 1].token_type == TokenType.DOT)
        name, before = "".join(each.text for each in tokens[first : place - 1]), tokens[first - 1].token_type
        # After a comma, it may be a column of a table whose alias is a format's name.
        is_path = re.search(r"[./\\]", path.text)
        is_table = before in _BEFORE_TABLES or (before == TokenType.COMMA and is_path)
        if is_table and is_ours(session, name, Options(), [path.text]):
            frame = read(session, request(name, [path.text], {}))
        elif is_table and name.lower() in ("csv", "json") and is_path and not _NEEDS_THE_FILE.search(sql):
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
        return source in ("csv", "json") and _create_text_view(session.engine.spark, node, source, options)
    if (asked := file_request(node)) is None:
        return False
    spark, table = session.engine.spark, node.this.this if isinstance(node.this, exp.Schema) else node.this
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
    """Classic Spark keeps a reader's settings in Java, so they are noted as they are made."""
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
    name, given, paths = format or state["format"], Options(state["options"], options), as_paths(path)
    if name is None and paths and (kind := format_by_extension(paths[0])) and kind.name != "parquet":
        name = format = kind.name
    declared = state["schema"] if schema is None else schema
    if name is None and is_described(paths, given):
        name, given = "parquet", Options({"flatten": True}, given)
    kind_name, all_paths = str(name).lower(), paths or as_paths(given.get("path"))
    layout = None
    is_read_here = is_ours(session, name or "parquet", given, paths)
    if kind_name == "csv" and not is_read_here:
        layout = csv_text.first_layout(all_paths, given)
        is_read_here = bool(layout and layout.has_preamble)  # Spark's reader cannot pass over a title
    if is_read_here:
        return read(
            session, request(name or "parquet", paths, given, None if declared is None else as_schema(declared))
        )
    is_strict = "mode" not in given and "columnNameOfCorruptRecord" not in given and _CORRUPT not in str(declared)
    if kind_name == "json" and is_strict:  # by default Spark makes a bad line a row of NULLs
        options["mode"] = "FAILFAST"
    if kind_name != "csv":
        frame = original(reader, paths or None, format, schema, **options)
        if kind_name in ("none", "parquet"):
            learn_definitions(frame.schema)
        return frame
    found = csv_text.reading_options(all_paths, layout, given)
    frame = original(reader, paths or None, format, schema, **options | found)
    if is_strict and frame.columns and given.flag("enforceSchema", True):
        untouched = Options(given, found, {formulas.OPTION: False})
        is_typed = declared is not None and any(each.dataType != StringType() for each in frame.schema)
        frame = (_refusing_misfits if is_typed else _refusing_extra_fields)(
            frame, session.engine.spark, paths, untouched
        )
    return csv_text.with_formulas_restored(frame, given)


def _refusal(cause: str, row: Any) -> Any:
    remedy = f": {cause}. Set the option mode to PERMISSIVE or DROPMALFORMED. It is: "
    return functions.raise_error(
        functions.concat(functions.lit("Cannot read "), "_metadata.file_path", functions.lit(remedy), row)
    )


def _refusing_misfits(frame: Any, spark: Any, paths: list[str], options: Options) -> Any:
    """Spark makes a value that does not fit the schema NULL. It marks that row, as it does a short or a long one."""
    schema = StructType([*frame.schema, StructField(_EXTRA, StringType())])
    settings = Options(options, {"mode": "PERMISSIVE", "columnNameOfCorruptRecord": _EXTRA})
    marked = spark.read.options(**settings).load(paths or None, "csv", schema)
    line, width = marked[_EXTRA], len(frame.columns)
    of_a_line = dict(Options(options, dict.fromkeys(("header", "multiLine", "path"))))
    texts = functions.from_csv(line, ", ".join(f"c{place} string" for place in range(width + 1)), of_a_line)
    check = functions.when(line.isNull(), True)
    check = check.when(texts[f"c{width}"].isNotNull(), _refusal(_HAS_EXTRA_FIELDS, line))
    for place, each in enumerate(frame.schema):
        is_lost = marked[quoted(each.name)].isNull() & texts[f"c{place}"].isNotNull()
        check = check.when(is_lost, _refusal(f"in a row, {each.name} is not {each.dataType.simpleString()}", line))
    return marked.filter(check.otherwise(True)).drop(_EXTRA)


def _refusing_extra_fields(frame: Any, spark: Any, paths: list[str], options: Options) -> Any:
    """Spark drops a row's extra fields in silence, and FAILFAST refuses short rows too. So one more is read."""
    schema = StructType([*frame.schema, StructField(_EXTRA, StringType())])
    wider = spark.read.options(**options).load(paths or None, "csv", schema, mode="PERMISSIVE")
    row = functions.concat_ws(",", functions.col(quoted(frame.columns[0])), functions.lit("..."), _EXTRA)
    check = functions.when(wider[_EXTRA].isNull(), True).otherwise(_refusal(_HAS_EXTRA_FIELDS, row))
    return wider.filter(check).drop(_EXTRA)


def _shortcut(name: str) -> Any:
    def method(original: Any, reader: Any, *args: Any, **options: Any) -> Any:
        names = list(inspect.signature(original).parameters)[1:]
        given = ({"path": list(args)} if name == "parquet" else dict(zip(names, args))) | options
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
    for name, wrapper in (methods | {name: _shortcut(name) for name in _SPARKS_OWN}).items():
        internals.wrap(type(spark.read), name, wrapper)
    internals.wrap_property(type(spark), "read", reader_of)
