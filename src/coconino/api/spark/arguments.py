"""Let PySpark's methods take our types and UDFs, and GeoPandas frames."""

from typing import Any

import pyarrow as pa
from pyspark.sql.types import StructField, StructType

from coconino.api.frames.creation import is_pandas, spatial_columns
from coconino.api.schemas import as_type, may_name_spatial_type
from coconino.api.udfs import UserDefinedFunction
from coconino.engines.spark.internals import type_from_arrow
from coconino.engines.spark.types import as_stored, to_spark
from coconino.errors import ParseException
from coconino.types import DataType, has_spatial


def _converted(data_type: Any) -> Any:
    """Spark's type for one of ours, or for text that names a spatial type. Anything else is left as it is."""
    if isinstance(data_type, str) and may_name_spatial_type(data_type):
        try:
            return to_spark(parsed) if has_spatial(parsed := as_type(data_type)) else data_type
        except ParseException:
            return data_type  # Spark knows more types than we do
    return to_spark(data_type) if isinstance(data_type, DataType) else data_type


def create_data_frame(original: Any, spark: Any, data: Any, schema: Any = None, *args: Any, **kwargs: Any) -> Any:
    schema = _converted(schema)
    if hasattr(data, "__arrow_c_stream__") and not is_pandas(data) and not hasattr(data, "sparkSession"):
        data = pa.table(data)  # once, since a stream cannot be read again
        data = data if len(data) else data.schema.empty_table()  # PySpark fails on a column with no chunks
    zone = spark.conf.get("spark.sql.session.timeZone") if is_pandas(data) else None
    if (spatial := spatial_columns(data, zone)) is not None:
        names, columns = spatial
        if schema is None or isinstance(schema, (list, tuple)):
            spark_types = (
                to_spark(data_type) if data_type else type_from_arrow(values.type) for values, data_type in columns
            )
            given = list(schema or ())
            schema = StructType(list(map(StructField, [*given, *names[len(given) :]], spark_types)))
        arrays = [as_stored(values, data_type) if data_type else values for values, data_type in columns]
        data = pa.table(arrays, getattr(schema, "names", names))
    return original(spark, data, schema, *args, **kwargs)


def cast(original: Any, column: Any, dataType: Any) -> Any:
    return original(column, to_spark(dataType) if isinstance(dataType, DataType) else dataType)


def register(original: Any, registration: Any, name: str, f: Any, returnType: Any = None) -> Any:
    function = f.for_spark() if isinstance(f, UserDefinedFunction) else f
    return original(registration, name, function, _converted(returnType))
