"""Teach a SparkSession, and PySpark's DataFrames, about geometry. Other sessions are left as they were."""

import functools
import operator
from typing import Any

from pyspark.sql import Column, SparkSession, functions

from coconino.api.active import follow_spark_sessions
from coconino.api.interop import dataframe_to_arrow, to_geopandas, with_crs
from coconino.api.spark import arguments, maps, reading, recipes
from coconino.api.spark.crs_columns import learn_from_arguments
from coconino.api.spark.joins import spatial_join
from coconino.api.spark.session import SpatialSession, is_spatial
from coconino.api.spark.skipping import rows_to_filter
from coconino.api.spark.writer import SparkWriter
from coconino.config.parameters import EAGER_EVAL, EAGER_ROWS
from coconino.config.settings import as_text, check
from coconino.display.tables import cell_text
from coconino.engines.spark import internals
from coconino.engines.spark.types import has_spatial, let_spark_infer_spatial_types
from coconino.sql.dialect.names import quoted

_ATTRIBUTE = "_coconino"


def spatial_session(spark: Any) -> SpatialSession | None:
    return vars(spark).get(_ATTRIBUTE)


def active_session() -> SpatialSession | None:
    """The SpatialSession of the SparkSession that PySpark's own functions would use."""
    try:
        return spatial_session(SparkSession.active())
    except RuntimeError:
        return None


def install(spark: Any) -> None:
    internals.check_version()
    follow_spark_sessions(active_session)
    if spatial_session(spark) is not None:
        return
    setattr(spark, _ATTRIBUTE, session := SpatialSession(spark))
    spark.sql, spark.table = session.sql, session.table
    let_spark_infer_spatial_types()
    internals.allow_udt_results(spark)
    frames = internals.frame_class(spark)
    steps = {name: recipes.as_step(_FRAME_METHODS.get(name)) for name in recipes.FRAME_STEPS}
    for name, wrapper in (_FRAME_METHODS | steps).items():
        internals.wrap(frames, name, wrapper)
    for name in recipes.GROUP_STEPS:
        internals.wrap(internals.group_class(spark), name, recipes.as_step(None))
    maps.add_methods(frames, spatial_session)
    internals.wrap_property(frames, "write", _write)
    frames.toGeoPandas = to_geopandas
    reading.install(spark, spatial_session)
    internals.wrap(type(spark.conf), "set", _set)
    internals.wrap(type(spark.catalog), "dropTempView", _drop_view)
    internals.wrap(type(spark.read), "table", _read_table)
    internals.wrap(type(spark), "createDataFrame", arguments.create_data_frame)
    internals.wrap(type(spark.udf), "register", arguments.register)
    internals.wrap(type(functions.col("any")), "cast", arguments.cast)
    internals.wrap_show(spark, _show)
    internals.wrap_expr(spark, lambda text: _rewritten(text, active_session))


def _rewritten(text: Any, find_session: Any) -> Any:
    """SQL text, or a list of such, with its spatial calls as UDFs that Spark knows."""
    if isinstance(text, list):
        return [_rewritten(each, find_session) for each in text]
    session = find_session() if isinstance(text, str) and is_spatial(text) else None
    return session.columns.rewrite(text) if session else text


def _set(original: Any, conf: Any, key: str, value: Any) -> None:
    if "sedona." in key:
        check(key, as_text(key, value))
    original(conf, key, value)


def _join(original: Any, frame: Any, other: Any, on: Any = None, how: str | None = None) -> Any:
    session = spatial_session(frame.sparkSession)
    terms = on if isinstance(on, list) else [on]
    if session and terms and all(isinstance(term, Column) for term in terms):
        joined = spatial_join(session, frame, other, functools.reduce(operator.and_, terms), how, original)
        if joined is not None:
            return joined
    return original(frame, other, on, how)


def _create_view(original: Any, frame: Any, name: str) -> None:
    original(frame, name)
    if session := spatial_session(frame.sparkSession):
        session.views.note_frame(name, frame)


def _drop_view(original: Any, catalog: Any, viewName: str) -> bool:
    if session := spatial_session(internals.session_of(catalog)):
        session.views.forget(quoted(viewName))
    return original(catalog, viewName)


def _read_table(original: Any, reader: Any, tableName: str) -> Any:
    if (session := spatial_session(internals.session_of(reader))) is None:
        return original(reader, tableName)
    session.views.refresh(f"SELECT * FROM {tableName}")
    return session.views.following(tableName, original(reader, tableName))


def _cross_join(original: Any, frame: Any, other: Any) -> Any:
    product = original(frame, other)
    vars(product)[_ATTRIBUTE] = frame, other  # so that a filter which follows can become the join's condition
    return product


def _filter(original: Any, frame: Any, condition: Any) -> Any:
    condition = _rewritten(condition, lambda: spatial_session(frame.sparkSession))
    if (factors := vars(frame).get(_ATTRIBUTE)) and (session := spatial_session(frame.sparkSession)):
        on = functions.expr(condition) if isinstance(condition, str) else condition
        joined = spatial_join(session, factors[0], factors[1], on, "inner", type(frame).join.__wrapped__)
        if joined is not None:
            return joined
    if session := spatial_session(frame.sparkSession):
        frame = rows_to_filter(session, frame, condition)
    return original(frame, condition)


def _select_expr(original: Any, frame: Any, *expressions: Any) -> Any:
    texts = _rewritten(list(expressions), lambda: spatial_session(frame.sparkSession))
    if (session := spatial_session(frame.sparkSession)) and session.columns.has_varying_crs:
        flat = [each for text in texts for each in (text if isinstance(text, list) else [text])]
        learn_from_arguments(
            session.columns, frame, [functions.expr(each) for each in flat if "coconino_" in each.lower()]
        )
    return original(frame, *texts)


def _select(original: Any, frame: Any, *arguments: Any, **named: Any) -> Any:
    if (session := spatial_session(frame.sparkSession)) and session.columns.has_varying_crs:
        learn_from_arguments(session.columns, frame, [arguments, named])
    return original(frame, *arguments, **named)


def _print_schema(original: Any, frame: Any, level: int | None = None) -> None:
    if not has_spatial(frame.schema):
        return original(frame, level)
    print(frame.schema.treeString(level + 1) if level else frame.schema.treeString())


def _write(original: Any, frame: Any) -> Any:
    return SparkWriter(frame, original) if spatial_session(frame.sparkSession) else original(frame)


def _arrow_stream(original: Any, frame: Any, requested_schema: object = None) -> object:
    if not has_spatial(frame.schema):
        return original(frame, requested_schema)
    return with_crs(dataframe_to_arrow(frame).to_reader()).__arrow_c_stream__(requested_schema)


def _shown(value: Any) -> str | None:
    return None if value is None else cell_text(value)


def _with_wkt(frame: Any, count: int) -> Any:
    """The rows to show, with geometries as text, and one more, which tells Spark whether there are others."""
    rows = frame.limit(count + 1).toDF(*map("c{}".format, range(len(frame.columns))))
    as_wkt = functions.udf(_shown, useArrow=False)
    texts = [as_wkt(field.name) if has_spatial(field.dataType) else field.name for field in rows.schema]
    return rows.select(*texts).toDF(*frame.columns)


def _show(original: Any, frame: Any, n: int = 20, truncate: Any = True, vertical: bool = False) -> str:
    if has_spatial(frame.schema) and isinstance(n, int) and n >= 0:
        frame = _with_wkt(frame, n)
    return original(frame, n, truncate, vertical)


def _repr_html(original: Any, frame: Any) -> str | None:
    conf = frame.sparkSession.conf
    if conf.get(EAGER_EVAL) != "true" or not has_spatial(frame.schema):
        return original(frame)
    internals.note_html_support(frame)
    return original(_with_wkt(frame, int(conf.get(EAGER_ROWS))))


_FRAME_METHODS: dict[str, Any] = {
    "join": _join,
    "crossJoin": _cross_join,
    "createTempView": _create_view,
    "createOrReplaceTempView": _create_view,
    "filter": _filter,
    "where": _filter,
    "selectExpr": _select_expr,
    **dict.fromkeys(("select", "withColumn", "withColumns"), _select),
    "printSchema": _print_schema,
    "__arrow_c_stream__": _arrow_stream,
    "_repr_html_": _repr_html,
}
