"""The geometry that a CSV file's columns describe."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WKT_TYPE = "(MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION"
_GEOMETRY_TEXTS = {
    rf"(?i)\s*(SRID=\d+;)?({_WKT_TYPE})\s*Z?M?\s*(\([-+\d\s(.]|\(({_WKT_TYPE})|EMPTY\s*$)": "ST_GeomFromEWKT",
    r"010[1-7]0000[02468aAcCeE]0([0-9a-fA-F]{2}){4,}$": "ST_GeomFromWKB",
    r'\s*\{.*"(coordinates|geometries)"\s*:\s*\[': "ST_GeomFromGeoJSON",
}
_LONGITUDE, _LATITUDE = ("longitude", "long", "lon", "lng"), ("latitude", "lat")
_PLANAR = ((("x",), ("y",)), (("easting",), ("northing",)))


class Coordinates(NamedTuple):
    """The places of the two columns that make a point."""

    x: int
    y: int
    are_degrees: bool


def reader_of(value: str) -> str | None:
    """The function that reads such text as a geometry."""
    return next((function for pattern, function in _GEOMETRY_TEXTS.items() if re.match(pattern, value)), None)


def _named(names: Sequence[str], xs: Sequence[str], ys: Sequence[str]) -> list[tuple[int, int]]:
    return [(names.index(x), names.index(y)) for x in xs if x in names for y in ys if y in names]


def _named_alike(names: Sequence[str], xs: Sequence[str], ys: Sequence[str]) -> set[tuple[int, int]]:
    """Pairs whose names differ only in the axis, as `stop_lon` and `stop_lat` do."""
    return {
        (names.index(other), position)
        for position, name in enumerate(names)
        for y in ys
        for found in re.finditer(y, name)
        for x in xs
        if (other := name[: found.start()] + x + name[found.end() :]) in names
    }


def coordinates_in(names: Sequence[str]) -> Iterator[Coordinates]:
    """The pairs of columns that may make a point, best first. Of two like `from_lat` and `to_lat`, neither does."""
    names = [name.lower() for name in names]
    yield from (Coordinates(*pair, True) for pair in _named(names, _LONGITUDE, _LATITUDE)[:1])
    for axes in _PLANAR:
        yield from (Coordinates(*pair, False) for pair in _named(names, *axes))
    for (xs, ys), are_degrees in (((_LONGITUDE, _LATITUDE), True), (_PLANAR[1], False)):
        if len(pairs := _named_alike(names, xs, ys)) == 1:
            yield Coordinates(*pairs.pop(), are_degrees)


def point_sql(x: str, y: str, are_degrees: bool) -> str:
    """Spark SQL for the point in two quoted columns. NaN, as pandas writes a missing value, makes none."""
    point = f"ST_SetSRID(ST_Point({x}, {y}), 4326)" if are_degrees else f"ST_Point({x}, {y})"
    return f"CASE WHEN NOT (isnan({x}) OR isnan({y})) THEN {point} END"
