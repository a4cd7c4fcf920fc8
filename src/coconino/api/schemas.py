"""Types as users give them: our classes, PySpark's, or DDL text."""

import re
from typing import Any

from sqlglot import exp
from sqlglot.errors import SqlglotError

from coconino import types
from coconino.errors import ParseException
from coconino.sql.dialect.declared_types import SPATIAL_NAMES, declared_type
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.parsing import SPARK


def may_name_spatial_type(text: str) -> bool:
    """A quick test, which spares parsing most text."""
    return re.search(rf"(?i)\b({'|'.join(SPATIAL_NAMES)})\s*(?:[,)>;]|$|NOT\b|COMMENT\b)", text) is not None


def as_type(given: Any) -> types.DataType:
    """Text is one type, or a list of names and types."""
    if isinstance(given, types.DataType):
        return given
    if not isinstance(given, str):
        if not hasattr(given, "simpleString"):
            raise TypeError(f"Expected a DataType or its name, not {given!r:.80}.")
        if hasattr(given, "fields"):  # PySpark's own text does not quote names
            return types.StructType([types.StructField(f.name, as_type(f.dataType), f.nullable) for f in given])
        if hasattr(given, "elementType"):
            return types.ArrayType(as_type(given.elementType))
        if hasattr(given, "keyType"):
            return types.MapType(as_type(given.keyType), as_type(given.valueType))
        given = given.simpleString()
    if (spatial := SPATIAL_NAMES.get(given.strip().lower())) is not None:
        return spatial
    for text in (given, f"STRUCT<{given}>"):
        try:
            node = SPARK.parse(f"CAST(NULL AS {text})")[0]
        except SqlglotError:
            continue
        if isinstance(node, exp.Cast):
            return declared_type(node.to)
    raise ParseException(f"This is neither a type nor a list of columns: {given}")


def type_text(data_type: types.DataType) -> str:
    if isinstance(data_type, types.StructType):
        return f"STRUCT<{', '.join(f'{quoted(each.name)}: {type_text(each.dataType)}' for each in data_type)}>"
    if isinstance(data_type, types.ArrayType):
        return f"ARRAY<{type_text(data_type.elementType)}>"
    if isinstance(data_type, types.MapType):
        return f"MAP<{type_text(data_type.keyType)}, {type_text(data_type.valueType)}>"
    return data_type.simpleString().upper()
