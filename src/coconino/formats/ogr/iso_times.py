"""Dates and times that a file keeps as ISO 8601 text, as GeoPackage and FlatGeobuf do.

GDAL's own conversion drops offsets, gives times without one a zone, and makes 1970 of what it cannot read.
"""

import datetime
import functools
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa

from coconino import types
from coconino.formats.bad_records import BadRecords
from coconino.formats.python_rows import stored_type

TIME_TYPES = (types.DateType(), types.TimestampType(), types.TimestampNTZType())
SAMPLED = 1000  # values that decide a column's type
_AS_TEXT = "A schema can read the column as a string"


def _moment(text: str) -> datetime.datetime:
    return datetime.datetime.fromisoformat(text.strip().replace("/", "-"))


def timestamp_type(texts: Iterable[str]) -> types.DataType | None:
    """Times with an offset are instants, and those without are clock times. None if there is no time among them."""
    zones = set()
    for text in texts:
        with suppress(ValueError):
            zones.add(_moment(text).tzinfo is not None)
    if not zones:
        return None
    if True in zones:
        return types.TimestampType()
    return types.TimestampNTZType()


def _value(data_type: types.DataType, text: str) -> datetime.date | None:
    if not text.strip():
        return None
    try:
        moment = _moment(text)
    except ValueError:
        raise ValueError(f"is not a valid date. {_AS_TEXT}") from None
    if data_type == types.DateType():
        if moment.time() != datetime.time():
            raise ValueError(f"has a time, but the column holds dates. {_AS_TEXT}")
        return moment.date()
    if (moment.tzinfo is None) != (data_type == types.TimestampNTZType()):
        raise ValueError(
            f"has {'a' if moment.tzinfo else 'no'} time zone, but the column is {data_type.simpleString()}. {_AS_TEXT}"
        )
    return moment


def times(texts: pa.Array, data_type: types.DataType, column: str, bad: BadRecords) -> pa.Array:
    """The texts as one of `TIME_TYPES`. A blank one is NULL."""
    try:
        return texts.cast(stored_type(data_type))
    except pa.ArrowInvalid:
        return pa.array(
            bad.each(texts.to_pylist(), functools.partial(_value, data_type), column), stored_type(data_type)
        )
