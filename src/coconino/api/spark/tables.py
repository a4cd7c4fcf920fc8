"""`GEOMETRY` as a column's type on Spark, whose parser has no name for a user-defined type."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from coconino.api.catalog.type_names import with_spatial_casts
from coconino.api.schemas import may_name_spatial_type
from coconino.api.statements.tables import check_properties, declared_columns
from coconino.engines.spark.types import to_spark
from coconino.errors import AnalysisException
from coconino.sql.dialect.declared_types import spatial_type
from coconino.sql.dialect.parsing import SPARK, Arguments, parse
from coconino.sql.dialect.refusals import unsupported


def naming_spatial_types(sql: str, arguments: Arguments) -> exp.Expr | None:
    """The statement's tree, if it has a spatial type's name where a type stands."""
    if not may_name_spatial_type(sql):
        return None
    try:
        tree = parse(sql, arguments)
    except AnalysisException:
        return None  # Spark will say what is wrong
    return tree if any(map(spatial_type, tree.find_all(exp.DataType))) else None


def create_table(spark: Any, node: exp.Create, is_enabled: Callable[[], bool]) -> None:
    """The column holds EWKB, and Spark's catalog remembers that it is a geometry."""
    with_spatial_casts(node, is_enabled)
    if node.kind != "TABLE" or node.expression or node.args.get("replace") or node.find(exp.TemporaryProperty):
        raise unsupported(node)
    source, options = check_properties(node)
    name = node.this.this.sql(SPARK)
    schema = to_spark(declared_columns(node.this.expressions))
    if not (node.args.get("exists") and spark.catalog.tableExists(name)):
        spark.catalog.createTable(name, None, source.removeprefix("geo"), schema, **options)
