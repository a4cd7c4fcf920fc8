"""Let PySpark's methods take our types and UDFs, and GeoPandas frames."""

from typing import Any

from coconino.api.creation import python_rows
from coconino.api.schemas import as_type, may_name_spatial_type
from coconino.api.udfs import UserDefinedFunction
from coconino.engines.spark.types import to_spark
from coconino.errors import ParseException
from coconino.types import DataType, has_spatial


def _converted(kind: Any) -> Any:
    if isinstance(kind, str) and may_name_spatial_type(kind):
        try:
            return to_spark(parsed) if has_spatial(parsed := as_type(kind)) else kind
        except ParseException:
            return kind  # Spark knows more types than we do
    return to_spark(kind) if isinstance(kind, DataType) else kind


def create_data_frame(original: Any, spark: Any, data: Any, schema: Any = None, *args: Any, **kwargs: Any) -> Any:
    if (spatial := python_rows(data)) is not None:
        data, schema = spatial[1], spatial[0] if schema is None else schema
    return original(spark, data, _converted(schema), *args, **kwargs)


def cast(original: Any, column: Any, dataType: Any) -> Any:
    return original(column, to_spark(dataType) if isinstance(dataType, DataType) else dataType)


def register(original: Any, registration: Any, name: str, f: Any, returnType: Any = None) -> Any:
    function = f.for_spark() if isinstance(f, UserDefinedFunction) else f
    return original(registration, name, function, _converted(returnType))
