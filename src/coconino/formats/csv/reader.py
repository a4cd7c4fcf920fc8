"""CSV and TSV with Spark's options."""

import os
import weakref
from collections.abc import Sequence
from typing import Any

from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import DuckSource
from coconino.formats import text
from coconino.formats.csv import formulas, units_and_totals
from coconino.formats.csv.table import CsvTable
from coconino.formats.registry import Request
from coconino.scratch import scratch_folder
from coconino.sql.builtins.values import type_sql
from coconino.sql.dialect.parsing import parse
from coconino.sql.dialect.text_settings import verbatim
from coconino.sql.relations import Relation
from coconino.sql.resolving.resolver import Resolver

OPTIONS = (
    *text.OPTIONS,
    *("header", "inferSchema", "sep", "delimiter", "quote", "escape", "comment", "multiLine", "skipRows", "nullValue"),
    *("ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace", "dateFormat", "timestampFormat", "timestampNTZFormat"),
    *("preferDate", "maxColumns", "maxCharsPerColumn", "enforceSchema", "lineSep", "nanValue", "positiveInf"),
    *("negativeInf", "decimalMark", units_and_totals.OPTION, formulas.OPTION),
)


class _OneTable:
    def __init__(self, relation: Relation) -> None:
        self._relation = relation

    def table(self, name: Sequence[str]) -> Relation:
        return self._relation


def on_duckdb(request: Request, engine: DuckDBEngine) -> Relation:
    table, scratch = CsvTable(request, engine.spill_folder), engine.spill_folder
    kinds, sql = [each.dataType for each in table.schema], table.sql(table.splits, scratch)
    source = DuckSource(request.label, table.schema.names, table.rows, table.widths, False, sql, data_types=kinds)
    source.described = {each.name.lower(): engine.parse_type(type_sql(each.dataType)) for each in table.schema}
    weakref.finalize(source, table.remove_copies, os.getpid())
    rows, features = source.relation(), table.features_sql("t")
    return Resolver(features, _OneTable(rows)).query(parse(features)) if features else rows


def on_spark(request: Request, session: Any) -> Any:
    """Only for what Spark's own reader lacks."""
    from coconino.engines.spark.scans import scan_frame

    with scratch_folder() as scratch:
        frame = scan_frame(session.engine.spark, table := CsvTable(request, scratch))
    features = table.features_sql(session.engine.view(frame).sql)
    return session.sql(verbatim(features, session.engine.spark.conf)) if features else frame
