"""`GEOMETRY` and its kin as type names in SQL, under `spark.sedona.enableParserExtension`."""

from collections.abc import Callable

from sqlglot import exp

from coconino.api.schemas import spatial_type
from coconino.errors import AnalysisException, ParseException
from coconino.planner.trees import call, cast, unwrapped
from coconino.types import GeographyType, GeometryType

# A call of each type whose result is NULL, given NULL text.
_READERS = {GeometryType(): "ST_GeomFromWKT", GeographyType(): "ST_GeogFromWKT"}


def with_spatial_casts(tree: exp.Expr, is_enabled: Callable[[], bool]) -> exp.Expr:
    """A cast to a spatial type converts nothing: it gives a NULL that type, and lets a value of the type through."""
    for node in list(tree.find_all(exp.DataType))[::-1]:
        if (kind := spatial_type(node)) is None:
            continue
        name = kind.typeName().upper()
        if not is_enabled():
            raise ParseException(f"Unsupported data type {name}. Set spark.sedona.enableParserExtension to true.")
        if (holder := node.find_ancestor(exp.Cast)) is None:
            continue
        if holder is node.parent and kind not in _READERS:
            continue  # the resolver reads a cast to a box as ST_Box2D or ST_Box3D
        if holder is not node.parent:
            raise AnalysisException(f"A cast to {holder.to.sql()} is not supported.")
        if (value := unwrapped(holder.this)).is_string:
            raise AnalysisException(f"A string cannot be cast to {name}. Read it with {_READERS[kind]}.")
        null = call(_READERS[kind], cast(exp.Null(), exp.DType.TEXT))
        holder.replace(null if isinstance(value, exp.Null) else exp.Coalesce(this=value, expressions=[null]))
    return tree
