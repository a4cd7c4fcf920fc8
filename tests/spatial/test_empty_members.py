"""An empty member of a collection changes no function's answer, unless the function is about members."""

import functools
import itertools
import re

import pyarrow as pa
import pytest
import shapely

from coconino import types
from coconino.errors import CoconinoError
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Role
from coconino.spatial.evaluation import evaluate
from coconino.spatial.values import to_arrow

SHAPES = types.GeometryType(), types.GeographyType()
SHAPE_LISTS = types.ArrayType(types.GeometryType())
MEMBERS = {
    "POINT": ["(1 2)", "(4 3)"],
    "LINESTRING": ["(0 0, 3 1, 4 5)", "(4 5, 0 4, 0 0)"],
    "POLYGON": ["((0 0, 0 4, 2 3, 5 5, 4 0, 0 0))", "((6 6, 6 8, 8 8, 6 6))"],
}
EMPTIES = ["POINT EMPTY", "LINESTRING EMPTY", "POLYGON EMPTY", "MULTIPOLYGON (EMPTY)", "GEOMETRYCOLLECTION EMPTY"]
OTHERS = ["POINT (1 2)", "LINESTRING (-1 1, 9 2)", "POLYGON ((0 0, 0 3, 3 3, 3 0, 0 0))"]
# These count or write out members, or as in Sedona take an empty one for open or for its dimension.
ABOUT_MEMBERS = r"ST_(As.*|NumGeometries|GeometryN|Dimension|IsClosed|OrderingEquals|EqualsExact)"
ARGUMENTS = {types.DoubleType(): 0.5, types.LongType(): 5, types.BooleanType(): False, types.StringType(): "T********"}


def with_and_without_empties():
    for name, members in MEMBERS.items():
        for kind, full, empties in (
            (f"MULTI{name}", members, ["EMPTY"]),
            ("GEOMETRYCOLLECTION", [f"{name} {member}" for member in members], EMPTIES),
        ):
            for empty, place in itertools.product(empties, range(3)):
                yield (f"{kind} ({', '.join(each)})" for each in (full, [*full[:place], empty, *full[place:]]))
        yield f"MULTI{name} EMPTY", f"MULTI{name} (EMPTY)"
    yield "GEOMETRYCOLLECTION EMPTY", "GEOMETRYCOLLECTION (POLYGON EMPTY, POINT EMPTY)"
    yield "GEOMETRYCOLLECTION (POINT Z (1 2 3))", "GEOMETRYCOLLECTION (POLYGON EMPTY, POINT Z (1 2 3))"
    yield "GEOMETRYCOLLECTION (POINT (1 2))", "GEOMETRYCOLLECTION (POINT Z EMPTY, POINT (1 2))"


CASES = [tuple(each) for each in with_and_without_empties()]


@functools.cache
def stored(wkt):
    return evaluate(FUNCTIONS["st_geomfromwkt"].overloads[0], [pa.array([wkt], pa.large_string()), pa.array([0])], 1)


def content(shape):
    if shape.is_empty:
        return None
    if hasattr(shape, "geoms"):
        return shape.geom_type, [content(member) for member in shape.geoms if not member.is_empty]
    return shapely.to_wkt(shape, rounding_precision=9)


def comparable(value, kind):
    if value is None:
        return "NULL"
    if kind in SHAPES:
        return content(shapely.from_wkb(value))
    if isinstance(kind, types.ArrayType):
        return list(filter(None, (comparable(member, kind.elementType) for member in value)))
    if isinstance(kind, types.StructType):
        return [comparable(value[field.name], field.dataType) for field in kind]
    return str(value)


def outcome(overload, place, wkt, other):
    arguments = []
    for index, parameter in enumerate(overload.parameters):
        shape = stored(wkt if index == place else other)
        if parameter.type == SHAPE_LISTS:
            arguments.append(pa.array([shape.to_pylist()], pa.large_list(pa.large_binary())))
        elif parameter.type in SHAPES:
            arguments.append(shape)
        else:
            has_default = isinstance(parameter.default, (float, int, str)) and parameter.name != "seed"
            arguments.append(
                to_arrow([parameter.default if has_default else ARGUMENTS[parameter.type]], parameter.type)
            )
    try:
        return comparable(evaluate(overload, arguments, 1)[0].as_py(), overload.result)
    except CoconinoError as error:
        return str(error).splitlines()[0]


def overloads_on_shapes():
    for name, function in FUNCTIONS.items():
        is_public = name == function.name.lower() and not name.startswith(("coconino_", "try_"))
        if is_public and function.role is Role.SCALAR and not re.fullmatch(ABOUT_MEMBERS, function.name):
            yield from (each for each in function.overloads if each.types[0] in (*SHAPES, SHAPE_LISTS))


@pytest.mark.parametrize("overload", list(overloads_on_shapes()), ids=str)
@pytest.mark.slow
def test_an_empty_member_changes_nothing(overload):
    places = [index for index, kind in enumerate(overload.types) if kind in (*SHAPES, SHAPE_LISTS)][:2]
    answer = functools.cache(functools.partial(outcome, overload))
    for place in places:
        for (plain, padded), other in zip(CASES, itertools.cycle([*OTHERS, OTHERS[1]])):
            assert answer(place, padded, other) == answer(place, plain, other), (place, padded, other)
