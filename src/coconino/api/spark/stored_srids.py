"""Derived SRIDs in what Spark's own writers store: their definitions go along, or the write is refused."""

from typing import Any

from pyspark.sql import functions
from pyspark.sql.types import BinaryType

from coconino.crs.srids import export_definitions
from coconino.formats.nested import spatial_fields
from coconino.formats.parquet.notes import DEFINITIONS_KEY
from coconino.formats.writing.derived_srids import refusal, text_pattern
from coconino.sql.dialect.names import quoted

_KEEP_METADATA = ("parquet", "delta")  # that of columns, in their files


def _searched_text(field: Any, keeps_metadata: bool) -> Any:
    """Text in which `text_pattern` would find an SRID that the column stores without a definition, or None."""
    column = functions.col(quoted(field.name))
    data_type = field.dataType
    if any(spatial_fields(data_type)):
        is_exposed = not keeps_metadata and data_type.typeName() == "geometry"
        return functions.hex(functions.substring(functions.unwrap_udt(column), 1, 9)) if is_exposed else None
    if isinstance(data_type, BinaryType):
        return functions.hex(functions.substring(column, 1, 9))
    return column.cast("string") if "string" in data_type.simpleString() else None


def with_definitions(frame: Any, source: str) -> Any:
    """The rows as they may be written in a format. They are unchanged while no custom CRS is known."""
    if not (definitions := export_definitions()) or len(set(map(str.lower, frame.columns))) < len(frame.columns):
        return frame  # Spark refuses repeated names itself
    keeps_metadata = source.lower() in _KEEP_METADATA
    checks = []
    for field in frame.schema:
        if (text := _searched_text(field, keeps_metadata)) is not None:
            error = functions.lit(None)
            for srid in definitions:
                error = functions.when(text.rlike(text_pattern(srid)), refusal(field.name, srid)).otherwise(error)
            is_found = text.rlike("|".join(map(text_pattern, definitions)))
            checks.append((field, functions.when(is_found, functions.raise_error(error))))
    values = {field.name: check.otherwise(functions.col(quoted(field.name))) for field, check in checks}
    # Which of the SRIDs the values have is known only once they are written.
    holder = next((field.name for field in frame.schema if any(spatial_fields(field.dataType))), None)
    noted = {holder: {DEFINITIONS_KEY: {str(srid): text for srid, text in definitions.items()}}}
    return frame.select(
        [
            values.get(each.name, functions.col(quoted(each.name))).alias(
                each.name, metadata=each.metadata | noted.get(each.name, {})
            )
            for each in frame.schema
        ]
    )
