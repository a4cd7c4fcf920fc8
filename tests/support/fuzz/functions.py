"""Drive every declared scalar function with odd and damaged values."""

import functools
import math
import struct

import numpy as np
import shapely

from coconino.crs.options import Options
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Role
from coconino.spatial.values import SHAPES
from coconino.types import ArrayType, BinaryType, DoubleType, StructType
from fuzz.guards import evaluated, is_error, outcomes, shown
from fuzz.readers import assert_stored_form
from fuzz.values import EXTREMES, damaged_bytes, damaged_text, odd_shape, odd_wkb, wkt

# An internal library function only ever sees what the planner made for it, and a `try_` form shares its body.
OVERLOADS = [
    overload
    for function in {id(each): each for _, each in sorted(FUNCTIONS.items())}.values()
    for overload in function.overloads
    if function.role is Role.SCALAR and not overload.null_on_error
    if overload.is_native or not overload.name.startswith("coconino_")
]
_CELLS = [617700169958293503, 617700169958031359, 576636674163867647, 1152921504606846976, 5 << 58, -(3 << 60), 1]
_CRS = ["EPSG:4326", "EPSG:4326", "EPSG:3857"]
_TEXTS = {
    "geojson_string": ['{"type": "LineString", "coordinates": [[1, 2], [3, 4.5]]}'],
    "gml_string": ['<Point srsName="EPSG:4326"><coordinates>1,2</coordinates></Point>'],
    "kml_string": ["<LineString><coordinates>1,2,3 4,5,6</coordinates></LineString>"],
    "coords": ["0,0,1,0,1,1,0,0"],
    "delimiter": [",", "csv", "wkt", "wkb", "geojson"],
    "parameters": ["", "quad_segs=2 endcap=flat", "join=mitre mitre_limit=3", "side=left", "quad_segs=-4"],
    "endian": ["NDR", "XDR"],
    "type": ["simple", "feature"],
    "direction": ["n", "SW"],
    "settings": ["", Options(is_legacy=True).to_text()],
    **dict.fromkeys(["crs", "source_crs", "target_crs"], _CRS),
    **dict.fromkeys(["matrix", "pattern", "intersectionMatrix"], ("0FFFFF212", "T*F**F***")),
    **dict.fromkeys(["quad_key", "quad_keys"], ("213", "0", "3" * 23)),
    "geohash": ["ezs42", "s", "z" * 12, "0" * 30],
}
_ORACLES = {
    "ST_Area": shapely.area,
    "ST_NPoints": shapely.get_num_coordinates,
    "ST_IsValid": shapely.is_valid,
    "ST_IsEmpty": lambda shape: shapely.get_num_coordinates(shape) == 0,
    "ST_XMin": lambda shape: min(shapely.get_coordinates(shape)[:, 0], default=None),
    "ST_YMax": lambda shape: max(shapely.get_coordinates(shape)[:, 1], default=None),
    "ST_ConvexHull": lambda shape: shapely.multipoints(shapely.get_coordinates(shape)).convex_hull,
    "ST_Boundary": lambda shape: shape.boundary or shapely.Point(),
    "ST_PointOnSurface": shapely.point_on_surface,
    "ST_MakeValid": lambda shape: (
        shape if shape.is_valid else shapely.make_valid(shape, method="structure", keep_collapsed=False)
    ),
    "ST_Reverse": shapely.reverse,
    "ST_Force2D": shapely.force_2d,
    "ST_FlipCoordinates": lambda shape: shapely.transform(shape, np.fliplr),
    "ST_Points": lambda shape: shapely.multipoints(shapely.get_coordinates(shape)),
}


def _text(rng, name):
    sound = {
        "wkt": lambda: wkt(odd_shape(rng), rng),
        "ewkt": lambda: f"SRID=4326;{wkt(odd_shape(rng), rng)}",
        "hex": lambda: _argument(rng, name, BinaryType(), None).hex(),
    }.get(name, lambda: rng.choice(_TEXTS[name]))()
    return sound if rng.random() < 0.75 or name.endswith(("crs", "settings")) else damaged_text(rng, sound, sound)


def _argument(rng, name, kind, shape):
    if isinstance(kind, ArrayType):
        return [_argument(rng, name, kind.elementType, shape) for _ in range(rng.randrange(4))]
    is_odd = rng.random() < 0.2
    match kind.simpleString():
        case "geometry" | "geography":
            return shape()
        case "binary":
            value = bytes(4 * (name == "binary")) + odd_wkb(rng)
            return value if is_odd else damaged_bytes(rng, value, value)
        case "string":
            return _text(rng, name)
        case "boolean":
            return rng.random() < 0.5
        case "double":
            return rng.choice(EXTREMES if is_odd else [0.0, 0.25, 0.5, 1.0, 1.0, 3.0, -1.0])
        case "bigint" if is_odd:
            return rng.choice([-1, -2, 2**31 - 1, 2**31, -(2**31), 2**63 - 1, -(2**63)])
        case "bigint":
            return rng.choice(_CELLS) if name.startswith("cell") else rng.randrange(8 if "ertices" in name else 4)
    ordinates = [_argument(rng, name, DoubleType(), shape) for _ in range(2 * int(kind.simpleString()[3]))]
    return struct.pack(f"<{len(ordinates)}d", *ordinates)


def _geometries_in(value, kind):
    if value is None or is_error(value):
        return []
    if isinstance(kind, ArrayType):
        return [each for member in value for each in _geometries_in(member, kind.elementType)]
    if isinstance(kind, StructType):
        return [each for field in kind for each in _geometries_in(value[field.name], field.dataType)]
    return [value] if kind in SHAPES else []


def _flat(result, kind):
    """Where two vertices with different Z come together, GEOS may keep either."""
    return repr(shapely.force_2d(shapely.from_wkb(result)).wkb if kind in SHAPES and result else result)


def _rows(rng, overload, count, shape):
    return [[_argument(rng, each.name, each.type, shape) for each in overload.parameters] for _ in range(count)]


def _check_answers(overload, rng, count):
    values = [odd_wkb(rng, extremes=False) for _ in range(count)]
    rows = [[value, *(each.default for each in overload.parameters[1:])] for value in values]
    for shape, result in zip(shapely.from_wkb(values), outcomes(overload, rows)):
        if is_error(result) and shape.geom_type == "GeometryCollection" and overload.name == "ST_Boundary":
            continue
        expected = _ORACLES[overload.name](shape)
        if isinstance(result, bytes):
            found = shapely.from_wkb(result)
            # As sets, because Shapely pads a ring of three vertices.
            result, expected = (set(map(tuple, shapely.get_coordinates(each).tolist())) for each in (found, expected))
        is_near = isinstance(result, float) and math.isclose(result, expected)
        assert result == expected or is_near, f"{shape} gave {result}, not {expected}"


def fuzz_function(overload, rng, count):
    """Results must be well formed, and must not depend on the other rows of the batch."""
    if overload.name in _ORACLES and overload.types[0] == SHAPES[0] and overload.takes(1):
        _check_answers(overload, rng, count // 4)
        count -= count // 4
    pool = [odd_wkb(rng, extremes=rng.random() < 0.7) for _ in range(min(count, 48))]
    sound = functools.partial(rng.choice, pool)
    if overload.is_native:  # no route should bring damaged bytes this far, but a kernel must not count on that
        rows = _rows(
            rng, overload, count // 2, lambda: damaged_bytes(rng, sound(), sound()) if rng.random() < 0.7 else sound()
        )

        outcomes(overload, rows, at_end=rng.random() < 0.8)
        count -= len(rows)
    rows = _rows(rng, overload, count, sound)
    results = outcomes(overload, rows, at_end=rng.random() < 0.8)
    made = [(row, each) for row, result in zip(rows, results) for each in _geometries_in(result, overload.result)][
        :4000
    ]
    made = [pair for pair in made if len(pair[1]) < 16000]
    assert_stored_form([value for _, value in made], lambda place: shown(made[place][0]))
    passed = [pair for pair in zip(rows, results) if not is_error(pair[1])][::-1]
    if passed and not overload.volatile:
        for (row, result), again in zip(passed, evaluated(overload, [row for row, _ in passed])):
            assert _flat(result, overload.result) == _flat(again, overload.result), (
                f"{shown(row)} gave {shown(result)} and then {shown(again)}"
            )
