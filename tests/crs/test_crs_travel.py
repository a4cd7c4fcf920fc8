"""A CRS with no EPSG code goes wherever its geometries go, and a transformation leaves out no datum shift."""

import itertools
import secrets
import warnings

import numpy as np
import pytest
import shapely
from matplotlib.figure import Figure
from pyproj import CRS, Geod, Transformer
from pyproj.transformer import TransformerGroup

from coconino.crs.routes import route
from coconino.crs.srids import crs_of
from coconino.errors import CoconinoError, GeometryError
from coconino.functions import ST_CRS, ST_Transform, lit
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import REQUIRED, Role
from coconino.types import ArrayType, BooleanType, GeometryType, StringType

SYDNEY = 151.2, -33.87


def new_crs():
    """One that no process has met."""
    return f"+proj=laea +lat_0=40 +lon_0=-100 +x_0={secrets.randbelow(10**6)} +datum=WGS84"


def test_a_custom_system_survives_a_shuffle_a_cache_and_a_join(sedona):
    crs = new_crs()
    points = sedona.sql(f"SELECT id, ST_Transform(ST_Point(id - 100, 40), 'EPSG:4326', '{crs}') AS g FROM range(4)")
    points.repartition(3).cache().createOrReplaceTempView("points")
    rows = sedona.sql("""
        SELECT ST_CRS(ST_Union(a.g, b.g)), ST_X(ST_Transform(b.g, 'EPSG:4326')), a.g
        FROM points a JOIN points b ON ST_DWithin(a.g, b.g, 10) ORDER BY a.id""").collect()
    assert [row[1] for row in rows] == pytest.approx([-100, -99, -98, -97])
    assert all(CRS(row[0]).equals(crs) for row in rows)
    again = sedona.createDataFrame([(rows[0][2],)], ["g"])
    assert CRS(again.selectExpr("ST_CRS(g)").first()[0]).equals(crs)


@pytest.mark.connect
@pytest.mark.parametrize("way", ["sql", "withColumn", "selectExpr", "literal"])
def test_a_system_that_a_column_names_is_known_everywhere(sedona, way):
    systems = [new_crs(), "ESRI:102003" if way == "literal" else new_crs()]
    rows = sedona.createDataFrame(list(enumerate(systems)), ["id", "crs"]).selectExpr("*", "ST_Point(-99, 41) AS p")
    value = "ST_Transform(p, 'EPSG:4326', crs) AS g"
    if way == "sql":
        rows.createOrReplaceTempView("rows")
        moved = sedona.sql(f"SELECT id, {value} FROM rows")
    elif way == "selectExpr":
        moved = rows.selectExpr("id", value)
    else:
        target = lit(systems[0]) if way == "literal" else "crs"
        moved = rows.withColumn("g", ST_Transform("p", lit("EPSG:4326"), target))
    # The geometries pass through the driver, so no executor can rely on what it derived itself.
    values = [(row.id, row.g) for row in moved.collect()]
    found = sedona.createDataFrame(values, ["id", "g"]).orderBy("id").select(ST_CRS("g")).collect()
    assert CRS(found[0][0]).equals(systems[0]) and CRS(found[1][0]).equals(systems[way != "literal"])
    assert crs_of(int(shapely.get_srid(dict(values)[0]))).equals(systems[0])


def test_the_transform_that_an_error_gives_mends_the_query(embedded):
    a, b = (f"ST_Transform(ST_Point(-99, 41), 'EPSG:4326', '{new_crs()}')" for _ in range(2))
    with pytest.raises(Exception, match=r"a custom CRS \(SRID \d+\) and a custom CRS") as caught:
        embedded.sql(f"SELECT ST_Distance({a}, {b})").collect()
    target = str(caught.value).partition("ST_Transform(geometry, ")[2].partition(")")[0]
    for each in (target, f"ST_CRS({a})", f"concat('EPSG:', ST_SRID({a}))"):
        assert embedded.sql(f"SELECT ST_Distance({a}, ST_Transform({b}, {each}))").first()[0] < 0.01


@pytest.mark.parametrize(
    "value",
    ["ST_CRS({g})", "ST_Transform({g}, 'EPSG:4326')", "ST_AsGeoJSON({g})", "ST_Buffer({g}, 1, true)"],
)
def test_a_derived_srid_without_its_definition_is_an_error(embedded, value):
    with pytest.raises(GeometryError, match="SRID 1234567890 stands for a CRS whose definition is not known"):
        embedded.sql("SELECT " + value.format(g="ST_GeomFromEWKT('SRID=1234567890;POINT (1 2)')")).collect()


def test_ewkt_ewkb_and_set_srid_keep_a_derived_srid(embedded):
    crs = new_crs()
    copies = "ST_GeomFromEWKT(ST_AsEWKT(g))", "ST_GeomFromEWKB(ST_AsEWKB(g))", "ST_SetSRID(ST_Point(0, 0), ST_SRID(g))"
    values = ", ".join(f"ST_CRS({each})" for each in copies)
    row = embedded.sql(f"SELECT {values} FROM (SELECT ST_SetCRS(ST_Point(1, 2), '{crs}') AS g)").first()
    assert all(CRS(each).equals(crs) for each in row)


def keeps_srid(function, overload):
    results = GeometryType(), ArrayType(GeometryType())
    is_public = function.role is Role.SCALAR and function.name.startswith("ST_")
    sets_it = function.name in ("ST_Transform", "ST_SetSRID", "ST_SetCRS", "ST_Polygon")
    return is_public and not sets_it and overload.types[0] in results and overload.result in results


def test_each_function_from_geometry_to_geometry_keeps_a_derived_srid(embedded):
    srid = embedded.sql(f"SELECT ST_SRID(ST_SetCRS(ST_Point(0, 0), '{new_crs()}'))").first()[0]
    shapes = [
        "POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (1 1, 2 1, 2 2, 1 1))",
        "LINESTRING M (0 0 0, 4 0 1, 4 4 2, 0 0 3)",
        "MULTILINESTRING ((0 0, 4 0), (4 0, 4 4, 0 0))",
        "POINT (1 2)",
    ]
    functions = {each.name: each for each in FUNCTIONS.values()}.values()
    overloads = [each for function in functions for each in function.overloads if keeps_srid(function, each)]
    kept, lost = set(), set()
    for overload, wkt in itertools.product([each for each in overloads if not each.is_native], shapes):
        shape = f"ST_GeomFromWKT('{wkt}', {srid})"
        plain = {GeometryType(): shape, ArrayType(GeometryType()): f"array({shape})", BooleanType(): "true"}
        given = [plain.get(each.type, "1") for each in overload.parameters if each.default is REQUIRED]
        if StringType() not in overload.types[: len(given)]:
            try:
                made = embedded.sql(f"SELECT {overload.name}({', '.join(given)})").first()[0]
            except GeometryError:
                continue
            for found in set(shapely.get_srid(np.array(made, object, ndmin=1)).tolist()) - {-1}:
                (kept if found == srid else lost).add(overload.name)
    assert len(kept) > 20 and not lost


def test_a_map_is_drawn_in_a_custom_system(embedded):
    crs = new_crs()
    points = embedded.sql(f"SELECT ST_Transform(ST_Point(-99, 41), 'EPSG:4326', '{crs}') AS g")
    own = Transformer.from_crs(4326, crs, always_xy=True).transform(-99, 41)
    for target, expected in ((None, own), ("EPSG:4326", (-99, 41))):
        axes = points.plot(ax=Figure().add_subplot(), crs=target)
        embedded.sql("SELECT ST_SetSRID(ST_Point(-99, 41), 4326)").plot(ax=axes)
        assert axes.dataLim.get_points() == pytest.approx(np.array([expected] * 2))


def metres_apart(first, second):
    return Geod(ellps="WGS84").inv(*first[:2], *second[:2])[2]


def test_a_datum_is_shifted_through_a_third_one(sedona):
    moved = sedona.sql(f"SELECT ST_Transform(ST_Point{SYDNEY}, 'EPSG:4202', 'EPSG:7844')").first()[0]
    legs = [Transformer.from_crs(*each, always_xy=True) for each in ((4202, 4283), (4283, 7844))]
    assert metres_apart(moved.coords[0], legs[1].transform(*legs[0].transform(*SYDNEY))) < 2.5
    assert metres_apart(moved.coords[0], SYDNEY) > 200


@pytest.mark.every(spark=5)
@pytest.mark.parametrize(
    ("source", "target", "point"),
    [
        ("EPSG:4979", "EPSG:9707", (80, 5, 100)),  # the grids of these three are not installed
        ("EPSG:6349", "EPSG:6319", (-100, 40, 100)),
        ("EPSG:4269+5703", "EPSG:4326+5773", (-100, 40, 100)),
        ("EPSG:4277", "EPSG:4326", (20, 40, 0)),  # far from Britain
        ("EPSG:4490", "EPSG:4326", (110, 30, 0)),
    ],
)
@pytest.mark.slow
def test_without_a_shift_only_a_lenient_call_goes_on(sedona, source, target, point):
    call = f"SELECT ST_Transform(ST_PointZ{point}, '{source}', '{target}'"
    with pytest.raises(Exception, match=r"no datum shift.* is known from .* lenient = true"):
        sedona.sql(f"{call})").collect()
    assert sedona.sql(f"{call}, true)").first()[0].coords[0] == point


@pytest.mark.parametrize(
    ("source", "target", "point"),
    [
        ("EPSG:4979", "EPSG:9707", (80, 5)),  # it has no height to convert
        ("EPSG:6349", "EPSG:4326", (-100, 40, 100)),
        ("EPSG:6349", "EPSG:6318+6360", (-100, 40, 100)),  # metres to feet
        ("EPSG:4326", "EPSG:4978", (10, 50, 100)),
        ("EPSG:4258", "EPSG:4269", (10, 50)),
        ("EPSG:4326", "EPSG:5070", (10, 50)),
        ("EPSG:4326", "ESRI:53009", (10, 50)),
        ("+proj=longlat +ellps=bessel", "EPSG:3857", (10, 50)),
        ("+proj=longlat +ellps=intl +towgs84=-288,175,-376", "EPSG:4674", (-70, -30)),
    ],
)
def test_where_no_shift_is_missing_a_point_moves_as_pyproj_moves_it(embedded, source, target, point):
    moved = embedded.sql(f"SELECT ST_Transform(ST_GeomFromWKT('{shapely.Point(point)}'), '{source}', '{target}')")
    expected = Transformer.from_crs(source, target, always_xy=True).transform(*point)
    assert moved.first()[0].coords[0] == pytest.approx(expected, abs=1e-9)


def real_answers(source, target, lon, lat):
    """What each of PROJ's real operations whose area holds the point makes of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        operations = TransformerGroup(source, target, always_xy=True, allow_ballpark=False).transformers

    def holds(area, x, y):
        across = area.west <= x <= area.east if area.west <= area.east else not area.east < x < area.west
        return across and area.south <= y <= area.north

    return [[each.transform(x, y) for each in operations if holds(each.area_of_use, x, y)] for x, y in zip(lon, lat)]


@pytest.mark.parametrize("datum", [4230, 4267, 4202, 4248, 4301, 4284])
def test_each_point_gets_a_real_operation_or_an_error(datum):
    west, south, east, north = CRS(datum).area_of_use.bounds
    rng = np.random.default_rng(datum)
    lon = (rng.uniform(west, east + 360 * (east < west), 60) + 180) % 360 - 180
    points = np.array([lon, rng.uniform(south, north, 60), np.zeros(60)])
    found = route(f"EPSG:{datum}", "EPSG:4326", None, False)
    answers = real_answers(datum, 4326, *points[:2])
    covered = np.array(list(map(bool, answers)))
    for moved, real in zip(found.move(points[:, covered], False).T, filter(None, answers)):
        assert min(metres_apart(moved, each) for each in real) < 0.001
    for point in points[:, ~covered].T:
        try:
            assert metres_apart(found.move(point[:, None], False)[:, 0], point) > 1
        except GeometryError as error:
            assert "no datum shift" in str(error)


def test_a_thread_that_duckdb_started_can_use_proj_in_every_batch(embedded, tmp_path):
    """Python would free such a thread's PROJ context after each batch, which crashed the process at the next."""
    for srid in range(26901, 26921):
        rows = embedded.sql(f"SELECT ST_SetSRID(ST_Point(id, 0), {srid}) AS g FROM range(3)")
        with pytest.raises(CoconinoError, match=f"g is in EPSG:{srid}"):
            rows.write.save(str(tmp_path / "a.geojson"), singleFile=True)
