"""A result as it is computed, from either engine: as rows for a table, or as text for another program."""

import datetime
import decimal
import itertools
import json
import math
import re
from collections.abc import Callable, Generator, Iterable, Sequence
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from coconino.api import results
from coconino.api.dataframe import DataFrame
from coconino.api.interop import python_values
from coconino.errors import AnalysisException

FORMATS = ("csv", "tsv", "jsonl", "geojsonl")
NUMBERS = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
_BARE = (*NUMBERS, "boolean")  # their text needs no quotes
_SPARK_BATCH_ROWS = 1000
# The engine converts these, far faster than Python would.
_AS_TEXT = {
    **dict.fromkeys((*_BARE, "date", "string"), "CAST({} AS STRING)"),
    "geometry": "ST_AsText({})",
    "timestamp": "unix_micros({})",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
Field = Callable[[Any], str]


def family(type_name: str) -> str:
    return type_name.partition("(")[0]


def harmless(text: str) -> str:
    """For a terminal. The escapes are JSON's, so JSON keeps its meaning."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _converted(frame: Any, templates: Sequence[str]) -> Any:
    names = [f"c{place}" for place in range(len(templates))]
    return frame.toDF(*names).selectExpr(*(f"{each.format(name)} AS {name}" for name, each in zip(names, templates)))


def _batches(frame: Any) -> Generator[list[Sequence[Any]], None, None]:
    """Each is a list of columns of Python values."""
    if isinstance(frame, DataFrame):
        for table in frame.sparkSession.stream(frame._relation.query):
            if len(table):
                yield [python_values(column, field.dataType) for column, field in zip(table.columns, frame.schema)]
        return
    rows = frame.toLocalIterator(prefetchPartitions=True)
    while batch := list(itertools.islice(rows, _SPARK_BATCH_ROWS)):
        yield list(zip(*batch))


def rows(frame: Any) -> Generator[Sequence[Any], None, None]:
    """Timestamps are text, in the session's time zone."""
    templates = ["CAST({} AS STRING)" if kind in ("timestamp", "float") else "{}" for _, kind in frame.dtypes]
    for columns in _batches(frame if set(templates) == {"{}"} else _converted(frame, templates)):
        yield from zip(*columns)


def _json(value: Any) -> str:
    """As in Spark, NaN and infinity are strings, since JSON has no such numbers."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, (int, decimal.Decimal)) or (isinstance(value, float) and math.isfinite(value)):
        return results.cell_text(value)
    if isinstance(value, list):
        return f"[{','.join(map(_json, value))}]"
    if isinstance(value, (tuple, dict)):
        members = value.items() if isinstance(value, dict) else zip(getattr(value, "__fields__", ()), value)
        return "{" + ",".join(f"{_json(_text(key))}:{_json(member)}" for key, member in members) + "}"
    return "null" if value is None else json.dumps(_text(value))


def _text(value: Any) -> str:
    if isinstance(value, (list, tuple, dict)):
        return _json(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat()
    return value.hex().upper() if isinstance(value, (bytes, bytearray)) else results.cell_text(value)


def _moment(micros: int) -> str:
    return f"{np.datetime64(micros, 'us')}Z".replace(".000000", "")


def _separated_field(kind: str, separator: str) -> Field:
    """NULL is nothing, and the empty string is a pair of quotes."""
    needs_quotes = re.compile(f'[{separator}"\r\n]').search

    def field(value: Any) -> str:
        if value is None:
            return ""
        text = value if isinstance(value, str) else _text(value)
        return '"' + text.replace('"', '""') + '"' if not text or needs_quotes(text) else text

    if kind == "timestamp":
        return lambda micros: "" if micros is None else _moment(micros)
    return (lambda text: text or "") if kind in _BARE else field


def _bare_json(text: str | None) -> str:
    return "null" if text is None else f'"{text}"' if text in ("NaN", "Infinity", "-Infinity") else text


def _json_field(kind: str) -> Field:
    if kind == "timestamp":
        return lambda micros: "null" if micros is None else f'"{_moment(micros)}"'
    return _bare_json if kind in _BARE else _json


def _object_pattern(names: Sequence[str], places: Iterable[int]) -> str:
    """For `str.format`, with a row's fields as its arguments."""
    keys = {names[place]: place for place in places}
    members = (_json(name).replace("{", "{{").replace("}", "}}") + f":{{{place}}}" for name, place in keys.items())
    return "{{" + ",".join(members) + "}}"


def text_pieces(frame: Any, format: str) -> Generator[str, None, None]:
    """All rows, as whole lines. Nothing comes before the first rows do, so a query that fails at once prints none."""
    names, kinds = frame.columns, [family(kind) for _, kind in frame.dtypes]
    templates, places, header = [_AS_TEXT.get(kind, "{}") for kind in kinds], range(len(names)), ""
    if format in ("csv", "tsv"):
        separator = "," if format == "csv" else "\t"
        fields = [_separated_field(kind, separator) for kind in kinds]
        pattern = separator.join("{}" for _ in names)
        header = pattern.format(*map(_separated_field("string", separator), names)) + "\n"
    elif repeated := [name for name in names if names.count(name) > 1]:
        raise AnalysisException(f"JSON needs different names, and two columns are called {repeated[0]}. Use AS.")
    else:
        fields, pattern = list(map(_json_field, kinds)), _object_pattern(names, places)
    if format == "geojsonl":
        if "geometry" not in kinds:
            raise AnalysisException("GeoJSON needs a geometry column. Use the format jsonl.")
        shape = kinds.index("geometry")
        templates[shape], fields[shape] = "ST_AsGeoJSON({})", _bare_json
        properties = _object_pattern(names, (place for place in places if place != shape))
        pattern = '{{"type":"Feature","geometry":{' + str(shape) + '},"properties":' + properties + "}}"
    for columns in _batches(_converted(frame, templates)):
        yield header + "".join(map(f"{pattern}\n".format, *map(map, fields, columns)))
        header = ""
    yield header
