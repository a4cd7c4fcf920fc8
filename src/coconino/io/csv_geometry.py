"""The geometry that a CSV file's columns describe."""

import re
from collections.abc import Sequence

from coconino import types
from coconino.api.views import quoted
from coconino.errors import warn

_WKT_TYPE = "(MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION"
_GEOMETRY_TEXTS = {
    rf"(?i)\s*(SRID=\d+;)?({_WKT_TYPE})\s*Z?M?\s*(\([-+\d\s(.]|\(({_WKT_TYPE})|EMPTY\s*$)": "ST_GeomFromEWKT",
    r"010[1-7]0000[02468aAcCeE]0([0-9a-fA-F]{2}){4,}$": "ST_GeomFromWKB",
    r'\s*\{.*"(coordinates|geometries)"\s*:\s*\[': "ST_GeomFromGeoJSON",
}
_COORDINATES = (
    (("longitude", "lon", "lng", "long"), ("latitude", "lat"), "ST_SetSRID(ST_Point({}, {}), 4326)"),
    (("x",), ("y",), "ST_Point({}, {})"),
    (("easting",), ("northing",), "ST_Point({}, {})"),
)


def reader_of(value: str) -> str | None:
    """The function that reads such text as a geometry."""
    return next((function for pattern, function in _GEOMETRY_TEXTS.items() if re.match(pattern, value)), None)


def geometry_sql(
    names: Sequence[str], kinds: Sequence[types.DataType], first: Sequence[str]
) -> tuple[int | None, str] | None:
    """Spark SQL for the geometry of a table with these first values, and the column that it replaces, if any."""
    columns = list(map(quoted, names))
    for place, value in enumerate(first):
        if kinds[place] == types.StringType() and (function := reader_of(value)):
            return place, f"{function}({columns[place]})"
    places = {name.lower(): place for place, name in enumerate(names)}
    for xs, ys, template in _COORDINATES:
        pair = [place for own in (xs, ys) for place in [places[name] for name in own if name in places][:1]]
        if len(pair) < 2:
            continue
        if not (odd := [place for place in pair if not isinstance(kinds[place], types.NumericType)]):
            return None, template.format(*(columns[place] for place in pair))
        if first[odd[0]]:
            warn(
                f"The rows have no geometry, because the column {names[odd[0]]} holds something other than plain "
                "numbers. If that is a mark for missing values, name it with the option nullValue."
            )
    return None
