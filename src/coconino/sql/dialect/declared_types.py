"""The types that SQL text names."""

from typing import Any

from sqlglot import exp

from coconino import types
from coconino.errors import ParseException
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.sql.dialect.parsing import SPARK

SPATIAL_NAMES = {data_type.typeName(): data_type for data_type in SPATIAL_TYPES}
_T = exp.DType
_SIMPLE: dict[exp.DType, types.DataType] = {
    _T.NULL: types.NullType(),
    _T.BOOLEAN: types.BooleanType(),
    _T.TINYINT: types.ByteType(),
    _T.SMALLINT: types.ShortType(),
    _T.INT: types.IntegerType(),
    _T.BIGINT: types.LongType(),
    _T.FLOAT: types.FloatType(),
    _T.DOUBLE: types.DoubleType(),
    _T.DATE: types.DateType(),
    _T.TIMESTAMPNTZ: types.TimestampNTZType(),
    **dict.fromkeys((_T.TEXT, _T.VARCHAR, _T.CHAR), types.StringType()),
    **dict.fromkeys((_T.BINARY, _T.VARBINARY), types.BinaryType()),
    **dict.fromkeys((_T.TIMESTAMP, _T.TIMESTAMPTZ, _T.TIMESTAMPLTZ), types.TimestampType()),
}


def spatial_type(node: exp.DataType) -> types.DataType | None:
    """The spatial type that a type's name stands for. None for any other, such as Spark's own `GEOMETRY(4326)`."""
    if node.expressions or not isinstance(node.this, exp.DType):
        return None
    name = node.args["kind"] if node.this == _T.USERDEFINED else node.this.value
    return SPATIAL_NAMES.get((name if isinstance(name, str) else name.name).lower())


def declared_type(node: exp.DataType) -> types.DataType:
    if isinstance(node.this, exp.Interval) or node.this == _T.INTERVAL:
        return _interval_type(node)
    if (simple := spatial_type(node) or _SIMPLE.get(node.this)) is not None:
        return simple
    if node.this == _T.DECIMAL:
        return types.DecimalType(*(int(each.name) for each in node.expressions))
    if node.this == _T.STRUCT:
        return declared_fields(node.expressions)
    if (node.this, len(node.expressions)) in ((_T.ARRAY, 1), (_T.MAP, 2)):
        members: list[Any] = list(map(declared_type, node.expressions))
        return (types.ArrayType if node.this == _T.ARRAY else types.MapType)(*members)
    raise ParseException(f"Unsupported data type {node.sql(SPARK)}.")


def _interval_type(node: exp.DataType) -> types.DataType:
    fields = [each.name.lower() for each in node.find_all(exp.Var, bfs=False)]
    if not fields or (data_type := types.interval_type(fields[0], fields[-1])) is None:
        raise ParseException(f"{node.sql(SPARK)} needs a range of fields, as in INTERVAL DAY TO SECOND.")
    return data_type


def declared_fields(definitions: list[exp.Expr]) -> types.StructType:
    struct = types.StructType()
    for each in definitions:
        if not isinstance(each, exp.ColumnDef) or each.kind is None:
            raise ParseException(f"A column needs a name and a type: {each.sql(SPARK)}")
        struct.add(each.name, declared_type(each.kind), each.find(exp.NotNullColumnConstraint) is None)
    return struct
