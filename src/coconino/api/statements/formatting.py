"""PySpark's `sql("... {name}", name=value)`."""

import string
from typing import Any

from coconino.api.columns.column import sql_text
from coconino.api.frames.dataframe import DataFrame
from coconino.sql.dialect.names import quoted
from coconino.sql.relations import Relation


class SqlFormatter(string.Formatter):
    """Writes a DataFrame as the name of a table, a Column as its expression, and any other value as a literal."""

    def __init__(self) -> None:
        self.tables: dict[str, Relation] = {}  # the DataFrames, by the names that were written

    def format_field(self, value: Any, format_spec: str) -> str:
        if not isinstance(value, DataFrame):
            return sql_text(value)
        name = f"frame {len(self.tables)}"
        self.tables[name] = value._relation
        return quoted(name)
