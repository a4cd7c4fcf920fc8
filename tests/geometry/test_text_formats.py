"""The native readers and writers of WKT and GeoJSON, against Python's own numbers, Shapely and `json`."""

import json
import math
import os
import re
from decimal import ROUND_HALF_EVEN, Context, Decimal

import numpy as np
import pyarrow as pa
import pytest
import shapely
from geometries import geometries, with_extra_ordinates

from coconino.errors import GeometryError
from coconino.spatial.kernel_calls import kernel_of

NUMBERS = int(os.environ.get("COCONINO_TEST_NUMBERS", "3000"))  # of each sort; raise it for a longer search
_EXACT = Context(prec=1200, rounding=ROUND_HALF_EVEN)


def read(texts):
    return kernel_of("ST_GeomFromWKT")(pa.array(texts), np.zeros(len(texts), np.int64)).to_pylist()


def stored(shapes):
    return pa.array(shapely.to_wkb(shapes, include_srid=True))


def as_geojson(shapes):
    return kernel_of("ST_AsGeoJSON")(stored(shapes), pa.array(["simple"] * len(shapes))).to_pylist()


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(5)
    powers = np.r_[2.0 ** np.arange(-1074, 1024), [float(f"1e{power}") for power in range(-323, 309)]]
    values = np.r_[
        rng.integers(0, 2**64, NUMBERS, np.uint64).view(np.float64),
        rng.uniform(-180, 180, NUMBERS),
        rng.uniform(-1, 1, NUMBERS) * 10.0 ** rng.integers(-20, 20, NUMBERS),
        rng.integers(-(10**9), 10**9, NUMBERS) / 10.0 ** rng.integers(0, 19, NUMBERS),
        powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), np.arange(100) * 5e-324,
        [0.0, -0.0, 1.7976931348623157e308, 5e-17, 15e-17, 25e-17],
    ]  # fmt: skip
    return values[np.isfinite(values)].tolist()


@pytest.fixture(scope="module")
def shapes():
    rng = np.random.default_rng(6)
    plain = [each for each in geometries(rng, 200) if each is not None]
    odd = ["MULTIPOINT (EMPTY, (1 2))", "MULTILINESTRING (EMPTY)", "POINT M EMPTY"]
    odd += ["GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION (POINT Z (1 2 3), MULTIPOINT EMPTY), POINT (3 4))"]
    return [with_extra_ordinates(each, rng.choice(["", "Z", "M", "ZM"])) for each in plain] + [*shapely.from_wkt(odd)]


def test_wkt_has_the_shortest_digits_rounded_to_16_places(numbers):
    def expected(value):
        return f"{Decimal(repr(value)).quantize(Decimal('1e-16'), context=_EXACT):f}".rstrip("0").rstrip(".")

    texts = kernel_of("ST_AsText")(stored(shapely.points(numbers, 1))).to_pylist()
    assert texts == [f"POINT ({expected(value)} 1)" for value in numbers]


def test_geojson_has_the_shortest_digits(numbers):
    def as_in_java(value):
        if value == 0 or 1e-3 <= abs(value) < 1e7:
            return repr(value)
        mantissa, exponent = f"{Decimal(repr(value)).normalize():E}".split("E")
        return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"

    expected = [f'{{"type":"Point","coordinates":[{as_in_java(value)},1.0]}}' for value in numbers]
    assert as_geojson(shapely.points(numbers, 1)) == expected


def test_numbers_are_read_to_the_nearest_double(numbers):
    texts = [form % value for value in numbers for form in ("%r", "%.25E", "%+.6f")]
    for value in numbers[::7]:  # exactly between two doubles, and a hair to either side
        middle = _EXACT.divide(_EXACT.add(Decimal(value), Decimal(math.nextafter(value, 0))), 2)
        texts += map(str, (middle, _EXACT.next_plus(middle), _EXACT.next_minus(middle)))
    texts += ["1e400", "1e-400", "1e" + "9" * 30, "0e999", ".5", "5.", "0" * 40 + "1", "9007199254740993", "-Inf"]
    points = np.frombuffer(b"".join(read([f"POINT({text} 1)" for text in texts])), "u1, u4, u8, f8")
    assert points["f2"].tolist() == np.array([float(text) for text in texts]).view(np.uint64).tolist()


def test_wkt_is_read_as_shapely_reads_it(shapes):
    texts = [shapely.to_wkt(each, rounding_precision=-1) for each in shapes[:-1]]
    texts += [text.lower().replace(", ", "\n,").replace(" (", "(") for text in texts]
    texts += ["POINTZ(1 2 3)", "POINT(1 2 3 4)", "MULTIPOINT(1 2 3,4 5 6)", "MULTIPOINT(EMPTY,(3 4))"]
    texts += ["LINEARRING(0 0,1 1,0 0)", "POLYGON(EMPTY,EMPTY)", "MULTIPOINT Z EMPTY", " POINT ( nan  +infinity ) "]
    texts += ["GEOMETRYCOLLECTION M(POINT M(1 2 3))", "GEOMETRYCOLLECTION(POINT EMPTY,POINT(1 2 3))"]
    assert read(texts) == shapely.to_wkb(shapely.from_wkt(texts)).tolist()
    assert read(["POLYGON ((0 0, 1 1, 0 0), EMPTY)"]) == read(["POLYGON ((0 0, 1 1, 0 0))"])


def test_wkt_is_written_as_shapely_writes_it_and_reads_back(shapes):
    shapes = [shapely.from_wkb(each) for each in read([shapely.to_wkt(each) for each in shapes])]  # 6 places
    texts = kernel_of("ST_AsText")(stored(shapes)).to_pylist()
    assert texts == [re.sub(r"(?<=[ZM]) \(", "(", shapely.to_wkt(each)) for each in shapes]
    assert read(texts) == stored(shapes).to_pylist()


def test_geojson_is_written_as_shapely_writes_it(shapes):
    shapes = [each for each in shapes if not each.has_m and "POINT EMPTY" not in each.wkt.replace("MULTIPOINT", "")]
    assert list(map(json.loads, as_geojson(shapes))) == list(map(json.loads, shapely.to_geojson(shapes)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a type such as POINT is expected at character 1"),
        ("CIRCULARSTRING (0 0, 1 1, 2 0)", "Curves and surfaces are not supported"),
        ("SRID=4326;POINT (1 2)", "use ST_GeomFromEWKT"),
        ("POINTEMPTY", "or EMPTY is expected at character 6"),
        ("POINT (1-2)", "a number is expected at character 9"),
        ("POINT (1e 2)", "a number is expected at character 8"),
        ("POINT Z (1 2)", "a number is expected at character 13"),
        ("POINT (1 2, 3 4)", "a point has one position"),
        ("POINT (1 2)\0", "goes on after the geometry, at character 12"),
        ("LINESTRING (1 2, 3 4 5)", "is expected at character 22"),
        ("LINESTRING (1 2)", "only one point"),
        ("LINEARRING (0 0, 1 1, 0 1)", "is not closed"),
        ("POLYGON (EMPTY, (0 0, 1 1, 0 0))", "a hole but an empty shell"),
    ],
)
def test_bad_wkt_is_refused_with_its_place(text, message):
    with pytest.raises(GeometryError, match=message):
        read([text])


def test_wkt_that_is_cut_short_is_refused():
    text = "GEOMETRYCOLLECTION (MULTIPOINT ZM (EMPTY, 1 2 3 4e1), POLYGON ((0 0, -1.5 inf, 0 0)))"
    assert read([text])
    for length in range(len(text)):
        with pytest.raises(GeometryError, match="not valid WKT"):
            read([text[:length]])


def from_geojson(texts):
    return kernel_of("ST_GeomFromGeoJSON")(pa.array(texts)).to_pylist()


def test_geojson_reads_back_in_any_order_of_members(shapes):
    shapes = [
        each for each in shapes if each.has_z >= each.has_m and "EMPTY" not in each.wkt and each is not shapes[-1]
    ]
    texts, expected = as_geojson(shapes), stored(shapes).to_pylist()
    extras = {"bbox": [1, 2e-9], "a": {"type": 'x"]}\\', "geometry": [None, True, {}, []]}}
    features = [{"type": "Feature", "geometry": json.loads(text) | extras, "properties": extras} for text in texts]
    assert from_geojson(texts) == expected
    assert from_geojson([json.dumps(each, sort_keys=True, indent=1) for each in features]) == expected
    assert from_geojson(['{"type":"Feature","geometry":null}', '{"type":"Feature"}']) == [None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"type":"Point","coordinates":[1,2]} x', "not valid JSON: it goes wrong at byte 38"),
        ('{"type":"Point","coordinates":[1,2,]}', "not valid JSON"),
        ('{"type":"Points","coordinates":[1,2]}', '"type" is one of'),
        ("[1,2]", '"type" is one of'),
        ('{"type":"Point","coordinates":null}', "are missing"),
        ('{"type":"Point","coordinates":[1]}', "two, three or four numbers"),
        ('{"type":"Point","coordinates":[1,true]}', "two, three or four numbers"),
        ('{"type":"Point","coordinates":[1,2,3,4,5]}', "two, three or four numbers"),
        ('{"type":"Polygon","coordinates":[[1,2],[3,4]]}', "do not fit the type at byte 35"),
        ('{"type":"Polygon","coordinates":[[[1,2],[3,4],[5,5]]]}', "is not closed"),
        pytest.param('{"type":"GeometryCollection","geometries":[' * 101 + "]}" * 101, "nested more than", id="deep"),
    ],
)
def test_bad_geojson_is_refused(text, message):
    with pytest.raises(GeometryError, match=message):
        from_geojson([text])


def test_geojson_that_is_cut_short_is_refused():
    text = '{"type":"GeometryCollection","geometries":[{"coordinates":[[],[1,2,3]],"type":"MultiPoint"}],"a":"\\""}'
    assert from_geojson([text]) == read(["GEOMETRYCOLLECTION (MULTIPOINT (EMPTY, 1 2 3))"])
    for length in range(len(text)):
        with pytest.raises(GeometryError, match="not valid JSON"):
            from_geojson([text[:length]])


@pytest.mark.parametrize("ending", [",", ")", "]", "}", " ,\n", ")),", "]}"])
def test_a_stray_comma_or_bracket_is_passed_over_but_a_second_value_is_not(ending):
    for wkt in ("POINT (3 4)", "POINT EMPTY", "MULTILINESTRING Z ((0 0 1, 2 2 1))", "GEOMETRYCOLLECTION (POINT (3 4))"):
        shape = shapely.from_wkt(wkt)
        for reader, text in ((read, wkt), (from_geojson, shapely.to_geojson(shape))):
            assert reader([text + ending]) == reader([text])
            for second in (text, "(5 6)", "[]", "7"):
                with pytest.raises(GeometryError, match="not valid"):
                    reader([text + ending + second])
