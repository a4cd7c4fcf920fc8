"""Results for pandas and GeoArrow, and Sedona's two functions for them."""

import importlib
import json
from typing import Any

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.api import results
from coconino.catalog import FUNCTIONS
from coconino.catalog.evaluation import evaluate
from coconino.catalog.values import objects, present
from coconino.errors import ConfigurationError
from coconino.native.arrow import to_numpy

_AS_OBJECTS = (types.SpatialType, types.ArrayType, types.MapType, types.StructType, types.DayTimeIntervalType)


def common_srid(column: pa.ChunkedArray) -> int:
    found: set[int] = set()
    for chunk in column.chunks:
        srids = evaluate(FUNCTIONS["st_srid"].overloads[0], [chunk], len(chunk))
        if len(values := to_numpy(srids, np.int32)[present(srids)]):
            found |= {int(values.min()), int(values.max())}
        if 0 in found or len(found) > 1:
            return 0
    return found.pop() if found else 0


def python_values(column: pa.ChunkedArray, kind: types.DataType) -> list[Any]:
    return results._values(column, types.StructField("", kind), True)


def as_pandas(table: pa.Table, schema: types.StructType) -> Any:
    """As in PySpark, timestamps are naive and in the session's time zone."""
    try:
        pandas = importlib.import_module("pandas")
    except ImportError:
        raise ConfigurationError("toPandas needs pandas: pip install pandas") from None
    columns = []
    for column, field in zip(table.columns, schema):
        if isinstance(field.dataType, _AS_OBJECTS):
            columns.append(pandas.Series(objects(python_values(column, field.dataType))))
        elif isinstance(field.dataType, types.TimestampType):
            columns.append(column.to_pandas().dt.tz_localize(None))
        else:
            columns.append(column.to_pandas())
    return pandas.DataFrame(dict(enumerate(columns)), copy=False).set_axis(schema.names, axis=1)


def create_spatial_dataframe(spark: Any, gdf: Any) -> Any:
    """A DataFrame from a GeoDataFrame. Its CRS does not become an SRID."""
    if not any(kind.name == "geometry" for kind in gdf.dtypes):
        raise ValueError("create_spatial_dataframe needs a GeoDataFrame that has a geometry column.")
    return spark.createDataFrame(gdf)


def dataframe_to_arrow(df: Any, crs: Any = None) -> pa.Table:
    """Geometry columns are GeoArrow WKB. Their CRS is `crs`, or else the one SRID that all their values have."""
    table = df.toArrow()
    for place, field in enumerate(df.schema):
        if field.dataType.simpleString() == "geometry":
            column = table[place].cast(pa.large_binary())
            own = crs if crs is not None else (srid := common_srid(column)) and f"EPSG:{srid}"
            details = {"crs": own.to_json_dict() if hasattr(own, "to_json_dict") else own} if own else {}
            metadata = {"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": json.dumps(details)}
            table = table.set_column(place, pa.field(field.name, column.type, metadata=metadata), column)
    return table
