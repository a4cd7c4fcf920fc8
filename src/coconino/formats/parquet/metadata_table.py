"""The `geo` metadata of Parquet files, as a row for each file."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from coconino import types
from coconino.formats.parquet.files import Footer
from coconino.formats.parquet.geo_footer import DEFAULT_CRS, GeoColumn
from coconino.formats.python_rows import stored_type
from coconino.formats.scan import Scan

_TEXT = types.StringType()


def _struct(**members: types.DataType) -> types.StructType:
    return types.StructType([types.StructField(*each) for each in members.items()])


_COLUMN = _struct(
    encoding=_TEXT,
    geometry_types=types.ArrayType(_TEXT),
    bbox=types.ArrayType(types.DoubleType()),
    crs=_TEXT,
    covering=_TEXT,
)


def _described(column: GeoColumn) -> tuple[Any, ...]:
    """A CRS that is left out is empty text, and one that is null is `null`: as the writer's option takes them."""
    crs = "" if column.crs == DEFAULT_CRS else json.dumps(column.crs, separators=(",", ":"))
    covering = json.dumps({"bbox": column.covering}, separators=(",", ":")) if column.covering else None
    return column.encoding, column.geometry_types, column.bbox, crs, covering


def _row(footer: Footer) -> dict[str, Any]:
    if (geo := footer.geo) is None:
        return {"path": footer.name}
    columns = [(name, _described(column)) for name, column in geo.columns.items()]
    return {"path": footer.name, "version": geo.version, "primary_column": geo.primary_column, "columns": columns}


class MetadataScan(Scan):
    schema = _struct(path=_TEXT, version=_TEXT, primary_column=_TEXT, columns=types.MapType(_TEXT, _COLUMN))

    def __init__(self, footers: Sequence[Footer]) -> None:
        self.splits = [list(map(_row, footers))]
        self.rows = len(footers)
        self.is_measured = True

    def batches(self, split: Any, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        yield pa.RecordBatch.from_struct_array(pa.array(split, stored_type(self.schema))).select(columns)
