"""Conversions between Coconino's geometry columns and Spark's own GEOMETRY type."""

from typing import Any

import pyarrow as pa
import shapely
from pyspark.sql import types as spark_types

from coconino.engines.spark import program
from coconino.engines.spark.engine import arrow_function, run_program
from coconino.engines.spark.shipping import OnExecutor
from coconino.engines.spark.types import GeometryUDT
from coconino.spatial.values import from_arrow, to_arrow
from coconino.types import BinaryType, GeometryType

__all__ = ["GeometryUDT", "from_spark_geometry", "to_spark_geometry"]


def from_spark_geometry(column: Any) -> Any:
    """Spark's GEOMETRY as ours, with its SRID. The ST_ functions also take Spark's type as it is."""
    return arrow_function(OnExecutor(run_program, program.Input(0), GeometryType()), GeometryUDT())(column)


def _as_spark_geometry(column: pa.Array) -> pa.Array:
    values = program.result_of(program.Input(0), GeometryType(), [column], len(column))
    shapes = from_arrow(values, GeometryType())
    wkb = to_arrow(shapely.to_wkb(shapes, flavor="iso"), BinaryType()).cast(pa.binary()).fill_null(b"")
    return pa.StructArray.from_arrays([shapely.get_srid(shapes).clip(0), wkb], ["srid", "wkb"], mask=values.is_null())


def to_spark_geometry(column: Any, srid: int | str = "ANY") -> Any:
    """Our geometry as Spark's GEOMETRY(srid). Spark's Parquet writer needs the values' one SRID, not ANY."""
    return arrow_function(OnExecutor(_as_spark_geometry), spark_types.GeometryType(srid))(column)
