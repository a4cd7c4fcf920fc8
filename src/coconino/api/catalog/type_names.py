"""`GEOMETRY` and its kin as type names in SQL, under `spark.sedona.enableParserExtension`."""

from collections.abc import Callable
from typing import TypeVar

from sqlglot import exp

from coconino.errors import AnalysisException, ParseException
from coconino.sql.dialect.declared_types import spatial_type
from coconino.sql.trees import call, cast, every, unwrapped
from coconino.types import GeographyType, GeometryType

Tree = TypeVar("Tree", bound=exp.Expr)
_READERS = {GeometryType(): "ST_GeomFrom", GeographyType(): "ST_GeogFrom"}


def with_spatial_casts(tree: Tree, is_enabled: Callable[[], bool]) -> Tree:
    """A cast takes NULL or a geometry. Going through EWKB refuses any other type on both engines."""
    for node in every(tree, exp.DataType)[::-1]:
        if (data_type := spatial_type(node)) is None:
            continue
        name = data_type.typeName().upper()
        if not is_enabled():
            raise ParseException(f"Unsupported data type {name}. Set spark.sedona.enableParserExtension to true.")
        if (holder := node.find_ancestor(exp.Cast)) is None:
            continue
        if holder is not node.parent or data_type not in _READERS:
            raise AnalysisException(f"A cast to {holder.to.sql()} is not supported.")
        if (value := unwrapped(holder.this)).is_string:
            raise AnalysisException(f"A string cannot be cast to {name}. Read it with {_READERS[data_type]}WKT.")
        stored = cast(value, exp.DType.BINARY) if isinstance(value, exp.Null) else call("ST_AsEWKB", value)
        holder.replace(call(f"{_READERS[data_type]}WKB", stored))
    return tree
