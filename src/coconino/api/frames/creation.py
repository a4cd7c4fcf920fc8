"""`createDataFrame`: rows, pandas, GeoPandas and Arrow as a relation."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import shapely

from coconino import types
from coconino.api.schemas import as_type
from coconino.crs.srids import srid_of
from coconino.engines.duckdb.sources import arrow_source
from coconino.formats.python_rows import field_names, inferred_type, members, stored_type, to_column
from coconino.formats.scan import geometries
from coconino.spatial.values import to_arrow
from coconino.sql.builtins.values import type_sql
from coconino.sql.relations import Relation
from coconino.sql.trees import fresh
from coconino.temporal.zones import time_zone

# A column's values, with its type if Arrow's does not say it. A list is of Python values.
Given = tuple[Any, types.DataType | None]


def local_relation(data: Any, schema: Any, zone: str | None = None) -> Relation:
    """Store the data of `createDataFrame`. `zone` is the session's time zone, if it has one of its own."""
    is_names = isinstance(schema, (list, tuple))
    declared = None if schema is None or is_names else as_type(schema)
    if declared is not None and not isinstance(declared, types.StructType):
        data = [(value,) for value in data]
        declared = types.StructType().add("value", declared)
    names, columns = _columns(data, declared, zone)
    if declared is not None:
        wanted = declared.names
    elif is_names:
        wanted = list(schema)
    else:
        wanted = []
    if len(wanted) > len(names) or (declared is not None and len(wanted) != len(names)):
        raise ValueError(f"The schema has {len(wanted)} columns, and the data has {len(names)}.")
    if not (names := [*wanted, *names[len(wanted) :]]):
        raise ValueError("A DataFrame needs at least one column.")
    fields = declared.fields if declared is not None else [None] * len(names)
    arrays, data_types = zip(*map(_stored, names, columns, fields))
    # The user's names may repeat, differ only in case, or hold a NUL.
    table = pa.table(list(arrays), list(map(fresh, names)))
    source = arrow_source(table, [None if data_type is None else type_sql(data_type) for data_type in data_types])
    source.data_types = data_types
    source.required = {name for name, field in zip(table.column_names, fields) if field and not field.nullable}
    return Relation(source.relation().query, names)


def spatial_columns(data: Any, zone: str | None) -> tuple[list[str], list[Given]] | None:
    """The names and Arrow arrays of a pandas or Arrow table, if it has geometries. A spatial one has its type."""
    if not isinstance(data, pa.Table) and not is_pandas(data):
        return None
    names, columns = _columns(data, None, zone)
    firsts = (
        next(filter(lambda value: value is not None, each), None) for each, _ in columns if isinstance(each, list)
    )
    if not any(data_type for _, data_type in columns) and not any(
        isinstance(each, shapely.Geometry) for each in firsts
    ):
        return None
    stored = (_stored(name, given, None) for name, given in zip(names, columns))
    return names, [
        (values, data_type if data_type and types.has_spatial(data_type) else None) for values, data_type in stored
    ]


def is_pandas(data: Any) -> bool:
    return (pandas := sys.modules.get("pandas")) is not None and isinstance(data, pandas.DataFrame)


def _stored(name: str, given: Given, field: types.StructField | None) -> tuple[Any, types.DataType | None]:
    values, data_type = given
    try:
        if isinstance(values, list):
            data_type = inferred_type(values) if field is None else field.dataType
            if field is None and data_type == types.NullType():
                raise ValueError("its type cannot be inferred, because it has no values. Give a schema.")
            values = to_column(values, data_type)
        elif field is not None and field.dataType != data_type:
            if data_type is not None or types.has_spatial(field.dataType):
                raise TypeError(f"it does not hold {field.dataType.simpleString()} values.")
            values, data_type = values.cast(stored_type(field.dataType)), field.dataType
        if field is not None and not field.nullable and values.null_count:
            raise ValueError("it is not nullable, but has None.")
    except (TypeError, ValueError, OverflowError, pa.ArrowNotImplementedError) as error:
        raise (TypeError if isinstance(error, TypeError) else ValueError)(f"Column {name}: {error}") from None
    return values, data_type


def _columns(data: Any, declared: types.StructType | None, zone: str | None) -> tuple[list[str], Sequence[Given]]:
    if is_pandas(data):
        data_types = dict(enumerate(each.dataType for each in declared or ()))
        columns = [
            _from_pandas(each, data_types.get(position), zone) for position, (_, each) in enumerate(data.items())
        ]
        return list(map(str, data.columns)), columns
    if hasattr(data, "__arrow_c_stream__"):
        table = pa.table(data)
        return table.column_names, list(map(_from_arrow, table.schema, table.columns))
    rows = data.tolist() if hasattr(data, "tolist") else list(data)
    if declared is not None:
        names = declared.names
    elif not rows:
        raise ValueError("The schema of no rows cannot be inferred. Give one with types.")
    elif isinstance(rows[0], Mapping):
        names = list(dict.fromkeys(key for row in rows for key in sorted(row)))
    elif isinstance(rows[0], (tuple, list)):
        names = field_names(rows[0])
    else:
        raise TypeError(f"A row is a tuple, a list, a dict or a Row, not {type(rows[0]).__name__}.")
    transposed = zip(*(members(row, names) for row in rows)) if rows else [()] * len(names)
    return names, [(list(values), None) for values in transposed]


def _from_pandas(series: Any, declared: types.DataType | None, zone: str | None) -> Given:
    if series.dtype.name == "geometry":
        values = to_arrow(series.to_numpy(), types.GeometryType())
        srid = srid_of(series.array.crs)
        return geometries(values, srid), types.GeometryType()
    if declared is None and series.dtype == object and series.isna().all():
        return pa.nulls(len(series)), None
    if series.dtype.kind == "M" and series.dt.tz is None:
        # As in PySpark, pandas' naive times are in the session's zone, which is how `toPandas` gives them.
        clock = time_zone(zone) if zone and declared in (None, types.TimestampType()) else None
        pairs = zip(series, series.isna())
        return [None if missing else value.to_pydatetime(False).replace(tzinfo=clock) for value, missing in pairs], None
    if series.dtype == object:
        return [None if missing else value for value, missing in zip(series, series.isna())], None
    return pa.array(series), None


def _from_arrow(field: pa.Field, column: pa.ChunkedArray) -> Given:
    metadata = field.metadata or {}
    extension = metadata.get(b"ARROW:extension:name", b"").decode()
    details = metadata.get(b"ARROW:extension:metadata")
    if isinstance(field.type, pa.ExtensionType):
        extension = field.type.extension_name
        details = field.type.__arrow_ext_serialize__()
    if not extension.startswith("geoarrow."):
        return column, None
    values = column.combine_chunks()
    encoding = extension.removeprefix("geoarrow.")
    if encoding != "wkb":
        from coconino.formats import geoarrow

        if encoding not in geoarrow.ENCODINGS or not geoarrow.is_encoded(field.type, encoding):
            raise TypeError(f"Column {field.name} is {extension}. Give it as WKB, or with separated coordinates.")
        values = geoarrow.to_wkb(values, encoding)
    stated = json.loads(details or "{}")
    is_planar = (stated.get("edges") or "planar") == "planar"
    return geometries(values, srid_of(stated.get("crs"))), types.GeometryType() if is_planar else types.GeographyType()
