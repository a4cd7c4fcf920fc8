"""Results for pandas and GeoArrow, and Sedona's two functions for them."""

import importlib
import itertools
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from coconino import types
from coconino.api import results
from coconino.config.settings import SedonaConf
from coconino.errors import AnalysisException, ConfigurationError
from coconino.formats.writing.job import named_column
from coconino.formats.writing.statistics import GeometryStatistics, crs_of, only_srid
from coconino.native.arrow import batch_reader
from coconino.planner.settings import crs_options
from coconino.spatial.values import objects

_MOST_AHEAD = 16  # batches in which to look for a geometry that is not NULL
_AS_OBJECTS = (types.SpatialType, types.ArrayType, types.MapType, types.StructType, types.DayTimeIntervalType)


def common_srid(column: pa.ChunkedArray) -> int:
    statistics = GeometryStatistics("")
    for chunk in column.chunks:
        statistics.note(chunk)
        if 0 in statistics.srids or len(statistics.srids) > 1:
            return 0
    return min(statistics.srids, default=0)


def _library(name: str, user: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ConfigurationError(f"{user} needs {name}: pip install {name}") from None


def as_pandas(table: pa.Table, schema: types.StructType) -> Any:
    """As in PySpark, timestamps are naive and in the session's time zone."""
    pandas, columns = _library("pandas", "toPandas"), []
    for column, field in zip(table.columns, schema):
        if isinstance(field.dataType, _AS_OBJECTS):
            columns.append(pandas.Series(objects(results.python_values(column, field.dataType))))
        elif isinstance(field.dataType, types.TimestampType):
            columns.append(results.with_arrow_zones(column).to_pandas().dt.tz_localize(None))
        else:
            columns.append(column.to_pandas())
    return pandas.DataFrame(dict(enumerate(columns)), copy=False).set_axis(schema.names, axis=1)


def to_geopandas(df: Any, geometry: str | None = None) -> Any:
    """A GeoDataFrame, in which each geometry column has the CRS of its SRID. `geometry` names the active one."""
    geopandas = _library("geopandas", "toGeoPandas")
    names = {
        position: each.name for position, each in enumerate(df.schema) if each.dataType.simpleString() == "geometry"
    }
    if not names:
        raise AnalysisException("toGeoPandas needs a geometry column. Use toPandas, or make one with ST_GeomFromWKB.")
    default = "geometry" if "geometry" in names.values() else names[min(names)]
    active = named_column(geometry or default, list(names.values()), "geometry column")
    if df.columns.count(active) > 1:
        raise AnalysisException(f"Several columns are named {active}. Rename all but one, with AS or toDF.")
    frame = df.toPandas()
    provider = crs_options(SedonaConf(df.sparkSession.conf)).provider
    for position, name in names.items():
        shapes = frame.iloc[:, position].to_numpy(object, na_value=None)
        srid = only_srid(name, np.unique(shapely.get_srid(shapes[~shapely.is_missing(shapes)])).tolist())
        frame.isetitem(position, geopandas.array.GeometryArray(shapes, crs_of(name, srid, provider)))
    return geopandas.GeoDataFrame(frame, geometry=active)


def with_crs(reader: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """A stream's schema comes before its rows, so a geometry column gets the CRS of its first values.

    Such a column is ISO WKB. One whose first values have no SRID, or several, keeps each value's own.
    """
    statistics_by_column = {
        position: GeometryStatistics(each.name)
        for position, each in enumerate(reader.schema)
        if (each.metadata or {}).get(b"ARROW:extension:name") == b"geoarrow.wkb"
    }
    seen: list[pa.RecordBatch] = []
    schema = reader.schema
    while len(seen) < _MOST_AHEAD and not all(each.srids for each in statistics_by_column.values()):
        if (batch := next(reader, None)) is None:
            break
        seen.append(batch)
        for position, statistics in statistics_by_column.items():
            statistics.note(batch[position])
    statistics_by_column = {
        position: each for position, each in statistics_by_column.items() if len(each.srids) == 1 and min(each.srids)
    }
    for position, statistics in statistics_by_column.items():
        schema = schema.set(
            position, schema.field(position).with_metadata(results.geoarrow_metadata(min(statistics.srids)))
        )

    def labelled(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch.columns
        for position, statistics in statistics_by_column.items():
            columns[position] = statistics.as_iso(columns[position])
            only_srid(statistics.name, statistics.srids)
        return pa.record_batch(columns, schema)

    return batch_reader(schema, map(labelled, itertools.chain(seen, reader)))


def create_spatial_dataframe(spark: Any, gdf: Any) -> Any:
    """A DataFrame from a GeoDataFrame. Each geometry column's CRS becomes its SRID."""
    if not any(type_name.name == "geometry" for type_name in gdf.dtypes):
        raise ValueError("create_spatial_dataframe needs a GeoDataFrame that has a geometry column.")
    return spark.createDataFrame(gdf)


def dataframe_to_arrow(df: Any, crs: Any = None) -> pa.Table:
    """Geometry columns are GeoArrow WKB. Their CRS is `crs`, or else the one SRID that all their values have."""
    table = df.toArrow()
    for position, field in enumerate(df.schema):
        if field.dataType.simpleString() == "geometry":
            column = table[position].cast(pa.large_binary())
            metadata = results.geoarrow_metadata(common_srid(column) if crs is None else crs)
            table = table.set_column(position, pa.field(field.name, column.type, metadata=metadata), column)
    return table
