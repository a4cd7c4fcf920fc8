"""Refuse to store EWKT or EWKB whose SRID is derived from a custom CRS: no other process could tell what it means."""

from collections.abc import Collection
from functools import partial

import pyarrow as pa

from coconino.crs.srids import crs_name, export_definitions
from coconino.errors import ExecutionError
from coconino.formats.nested import FieldPath, converted_at, leaves, path_text

_EWKB_FLAGS = ("20", "60", "A0", "E0")  # the last byte of a type that is followed by an SRID


def text_pattern(srid: int) -> str:
    """A regular expression, for RE2 and Java, that finds the SRID in EWKT or in hexadecimal EWKB."""
    return f"SRID={srid};|(?i:^010[1-7]0000({'|'.join(_EWKB_FLAGS)}){srid.to_bytes(4, 'little').hex()})"


def _bytes_pattern(srid: int) -> str:
    flags = "".join(rf"\x{each}" for each in _EWKB_FLAGS)
    return rf"^\x01[\x01-\x07]\x00\x00[{flags}]" + "".join(rf"\x{each:02x}" for each in srid.to_bytes(4, "little"))


def refusal(name: str, srid: int) -> str:
    return (
        f"Cannot write {name}: it has the SRID of {crs_name(srid)}, which would be stored without its definition. "
        "Write the geometry itself to GeoParquet or a GeoPackage, or use ST_AsText and keep ST_CRS beside it."
    )


def _checked(field_path: FieldPath, srids: Collection[int], values: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    pattern = text_pattern if values.type in (pa.string(), pa.large_string()) else _bytes_pattern

    def has(*wanted: int) -> bool:
        return pc.any(pc.match_substring_regex(values, "|".join(map(pattern, wanted)))).as_py()

    if has(*srids):
        raise ExecutionError(refusal(path_text(field_path), next(filter(has, srids))))
    return values


def refuse_derived_srids(batch: pa.RecordBatch, geometries: Collection[FieldPath]) -> None:
    """Look through the text and bytes that are not geometries. It costs nothing while no custom CRS is known."""
    srids = list(export_definitions())
    for field, values in zip(batch.schema, batch.columns) if srids else ():
        for field_path, data_type in leaves(field.type, (field.name,)):
            if (
                data_type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
                and field_path not in geometries
            ):
                converted_at(values, field_path[1:], partial(_checked, field_path, srids))
