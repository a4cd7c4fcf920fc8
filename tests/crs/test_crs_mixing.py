"""Two known, different coordinate systems never meet silently, and metres never pass for degrees."""

import subprocess
import sys

import geopandas
import numpy as np
import pyproj
import pytest
import shapely

from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import REQUIRED, Role
from coconino.types import ArrayType, BooleanType, GeographyType, GeometryType, StringType

SHAPES = (GeometryType(), GeographyType())
THRESHOLD = "sedona.join.autoBroadcastJoinThreshold"
MIXED = r"(?s)two different coordinate systems.*(4326.*4267|4267.*4326).*ST_Transform\(geometry, 'EPSG:\d+'\)"
PROJECTED = r"longitude and latitude in degrees, but the geometry is in EPSG:3857.*ST_Transform"
BEYOND_POLE = "a latitude is beyond 90"
POINT, LINE, RING = "POINT (1 2)", "LINESTRING (0 0, 4 4)", "LINESTRING (0 0, 4 0, 4 4, 0 0)"
# What the first geometry must be, where a point will not do.
FIRST = dict.fromkeys(["ST_AddPoint", "ST_SetPoint", "ST_LineLocatePoint", "ST_Split"], LINE)
FIRST |= {"ST_MakePolygon": RING, "ST_InterpolatePoint": "LINESTRING M (0 0 0, 4 4 1)"}


def overloads(wanted):
    public = {each.name: each for key, each in FUNCTIONS.items() if not key.startswith(("coconino_", "try_"))}
    return [each for function in public.values() for each in function.overloads if wanted(function, each)]


def shape_count(overload):
    return sum(1 if kind in SHAPES else 2 * (kind == ArrayType(GeometryType())) for kind in overload.types)


def call_of(overload, srids, point=POINT):
    """SQL for a call in which the shapes have these SRIDs, in order."""
    srids, wkts = iter(srids), iter([FIRST.get(overload.name, point)])

    def shape(kind):
        wkt = next(wkts, RING if overload.name == "ST_MakePolygon" else point)
        return f"ST_{'Geog' if kind == GeographyType() else 'Geom'}FromWKT('{wkt}', {next(srids)})"

    def argument(parameter):
        if parameter.type in SHAPES:
            return shape(parameter.type)
        if isinstance(parameter.type, ArrayType):
            return f"array({shape(GeometryType())}, NULL, {shape(GeometryType())})"
        if parameter.default not in (REQUIRED, None):
            return repr(parameter.default)
        return {BooleanType(): "true", StringType(): "'T********'"}.get(parameter.type, "1")

    return f"{overload.name}({', '.join(map(argument, overload.parameters))})"


def refuses(session, sql, message):
    with pytest.raises(Exception, match=message):  # Spark wraps what an executor raises
        session.sql(sql).collect()


MEETING = overloads(lambda function, each: function.role is Role.SCALAR and shape_count(each) > 1)


@pytest.mark.every(spark=25)
@pytest.mark.parametrize("overload", MEETING, ids=str)
@pytest.mark.slow
def test_each_function_of_several_shapes_refuses_two_systems(sedona, overload):
    if overload.name == "ST_KNN":
        return refuses(sedona, f"SELECT {call_of(overload, [4326, 4267])}", "can only be a join condition")
    for odd in range(1, count := shape_count(overload)):
        refuses(sedona, f"SELECT {call_of(overload, [4326] * odd + [4267] + [0] * (count - odd))}", MIXED)


@pytest.mark.parametrize("overload", [each for each in MEETING if each.result in SHAPES], ids=str)
def test_a_shape_made_from_several_has_the_first_known_srid(embedded, overload):
    made = embedded.sql(f"SELECT {call_of(overload, [0, 4269, 4326])}").first()[0]
    assert shapely.get_srid(getattr(made, "geometry", made)) == 4269


def test_rows_may_differ_from_each_other_if_each_agrees_within_itself(sedona):
    distance = "ST_Distance(ST_SetSRID(ST_Point(0, 0), a), ST_SetSRID(ST_Point(3, 4), b))"
    rows = "VALUES (32632, 32632), (32633, 32633), (0, 5070), (5070, 0), (4326, 4269), (4258, 4326), (7, NULL) t(a, b)"
    assert sedona.sql(f"SELECT sum({distance}) FROM {rows}").first()[0] == 30


AGGREGATES = overloads(lambda function, each: function.role is Role.AGGREGATE)
STATISTICS = overloads(lambda function, each: function.role is Role.STATISTIC and each.types[0] in SHAPES)


@pytest.mark.every(spark=5)
@pytest.mark.parametrize("overload", AGGREGATES + STATISTICS, ids=lambda each: each.name)
def test_each_aggregate_and_statistic_refuses_two_systems(sedona, overload):
    others = "".join(", 1" for each in overload.parameters[1:] if each.default is REQUIRED)
    value = f"{overload.name}(ST_SetSRID(ST_Point(srid % 80, 0), srid){others})"
    # The odd one is neither the least nor the greatest.
    refuses(sedona, f"SELECT {value} FROM VALUES (0), (4326), (4267), (4258) t(srid)", "two different coordinate")
    assert sedona.sql(f"SELECT {value} FROM VALUES (0), (4326), (4258) t(srid)").collect()


@pytest.mark.parametrize("overload", AGGREGATES, ids=lambda each: each.name)
def test_groups_and_windows_may_each_have_their_own_system(embedded, overload):
    value, rows = f"{overload.name}(ST_SetSRID(ST_Point(1, 2), srid))", "VALUES (4326), (4267), (4267) t(srid)"
    assert len(embedded.sql(f"SELECT {value} FROM {rows} GROUP BY srid").collect()) == 2
    assert len(embedded.sql(f"SELECT {value} OVER (PARTITION BY srid) FROM {rows}").collect()) == 3
    refuses(embedded, f"SELECT {value} OVER () FROM {rows}", MIXED)


def strip(srid, x=0, y=0, count=300):
    """A row of points. Those of two strips that are 50 apart share no cell of a grid."""
    return f"(SELECT id, ST_SetSRID(ST_Point({x} + id / {count}, {y}), int({srid})) AS g FROM range({count}))"


CONDITIONS = [
    "ST_Intersects(a.g, b.g)",
    "ST_KNN(a.g, b.g, 2)",
    "ST_DWithin(a.g, b.g, 0.001)",
    "ST_DistanceSphere(a.g, b.g) < 10",
    "ST_OrderingEquals(a.g, b.g)",
    "ST_DWithin(ST_GeomToGeography(a.g), ST_GeomToGeography(b.g), 10)",
    "ST_Disjoint(a.g, b.g)",
]


@pytest.mark.every(spark=7)
@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("threshold", ["10MB", "-1"])
def test_a_join_refuses_two_systems_though_no_boxes_overlap(sedona, condition, threshold):
    sedona.conf.set(THRESHOLD, threshold)
    sedona.conf.set("sedona.join.numpartition", "8")
    refuses(sedona, f"SELECT count(*) FROM {strip(4326)} a JOIN {strip(4267, 50)} b ON {condition}", MIXED)


@pytest.mark.parametrize("kind", ["", "LEFT", "FULL", "LEFT SEMI", "LEFT ANTI"])
@pytest.mark.parametrize("threshold", ["10MB", "-1"])
def test_a_join_finds_one_odd_row_on_either_side(embedded, kind, threshold):
    embedded.conf.set(THRESHOLD, threshold)
    odd = strip("if(id = 31234, 4267, 4326)", 50, count=60_000)
    for a, b in ((odd, strip(4326)), (strip(4326), odd)):
        refuses(embedded, f"SELECT count(*) FROM {a} a {kind} JOIN {b} b ON ST_Intersects(a.g, b.g)", MIXED)


@pytest.mark.parametrize("threshold", ["10MB", "-1"])
def test_a_join_takes_srid_0_and_systems_that_count_as_one(embedded, threshold):
    embedded.conf.set(THRESHOLD, threshold)
    a, b = strip("element_at(array(0, 4326, 4269), int(id % 3 + 1))"), strip("if(id % 2 = 0, 4258, 0)")
    assert embedded.sql(f"SELECT count(*) FROM {a} a JOIN {b} b ON ST_Intersects(a.g, b.g)").first()[0] == 300


@pytest.mark.parametrize("threshold", ["10MB", "-1"])
@pytest.mark.parametrize("condition", ["ST_KNN(a.g, b.g, 1, true)", "ST_DWithin(a.g, b.g, 1, true)", CONDITIONS[5]])
def test_a_join_on_the_globe_refuses_metres(embedded, condition, threshold):
    embedded.conf.set(THRESHOLD, threshold)
    for odd, message in ((strip(3857, 50), PROJECTED), (strip(0, 50, 100), BEYOND_POLE)):
        for a, b in ((odd, strip(0, count=2000)), (strip(0, count=20), odd)):
            refuses(embedded, f"SELECT count(*) FROM {a} a JOIN {b} b ON {condition}", message)


def test_a_flag_that_is_false_in_every_row_takes_metres(embedded):
    rows = strip(3857, 5000, 5000)
    sql = f"SELECT count(*) FROM {rows} a JOIN {rows} b ON ST_DWithin(a.g, b.g, 0.001, a.id < 0)"
    assert embedded.sql(sql).first()[0] == 300


@pytest.fixture
def files(sedona, tmp_path):
    """Views of GeoParquet files with several row groups, each far from the others."""
    for name, srid, x in (("wgs84", 4326, 0), ("nad27", 4267, 50), ("mercator", 3857, 20)):
        frame = geopandas.GeoDataFrame(geometry=shapely.points(x + np.arange(40) / 10, 0), crs=srid)
        frame.to_parquet(path := tmp_path / f"{name}.parquet", write_covering_bbox=True, row_group_size=10)
        sedona.read.format("geoparquet").load(str(path)).createOrReplaceTempView(name)


@pytest.mark.every(spark=4)
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("nad27 WHERE ST_Intersects(geometry, ST_MakeEnvelope(0, 0, 1, 1, 4326))", MIXED),
        ("wgs84 WHERE ST_Intersects(ST_SetSRID(geometry, 4267), ST_MakeEnvelope(8, 8, 9, 9, 4326))", MIXED),
        ("wgs84 a JOIN nad27 b ON ST_Intersects(a.geometry, b.geometry)", MIXED),
        (f"wgs84 a JOIN {strip(4267, 50, count=2)} b ON ST_Intersects(a.geometry, b.g)", MIXED),
        ("wgs84 a JOIN (TABLE wgs84 UNION ALL TABLE nad27) b ON ST_Intersects(a.geometry, b.geometry)", MIXED),
        ("wgs84 a WHERE EXISTS (SELECT 1 FROM nad27 b WHERE ST_Intersects(a.geometry, b.geometry))", MIXED),
        ("mercator WHERE ST_DistanceSphere(geometry, ST_Point(0, 0)) < 10", PROJECTED),
    ],
)
def test_skipping_row_groups_hides_no_refusal(sedona, files, rows, message):
    refuses(sedona, f"SELECT count(*) FROM {rows.replace('TABLE', 'SELECT geometry FROM')}", message)


def test_row_groups_are_still_skipped_within_one_system(sedona, files):
    for geometry, srid in (("geometry", 4326), ("geometry", 4269), ("ST_SetSRID(geometry, 5070)", 5070)):
        sql = f"SELECT count(*) FROM wgs84 WHERE ST_Intersects({geometry}, ST_MakeEnvelope(0, 0, 0.55, 1, {srid}))"
        assert "1 of 4 row groups" in sedona.sql(f"EXPLAIN {sql}").first()[0]
        assert sedona.sql(sql).first()[0] == 6


def is_on_globe(function, overload):
    is_named = any(word in str(overload).lower() for word in ("spher", "cellids", "geohash(geom", "bestsrid", "togeog"))
    return function.role is Role.SCALAR and overload.types[0] == GeometryType() and is_named


@pytest.mark.every(spark=6)
@pytest.mark.parametrize("overload", overloads(is_on_globe), ids=str)
def test_each_function_on_the_globe_refuses_metres(sedona, overload):
    if overload.name != "ST_KNN":  # it is tried in joins
        refuses(sedona, f"SELECT {call_of(overload, [0, 0], 'LINESTRING (0 -80, 0 95)')}", BEYOND_POLE)
        assert sedona.sql(f"SELECT {call_of(overload, [4267, 4267])}").first()[0] is not None
    if overload.name not in ("ST_KNN", "ST_Buffer"):
        refuses(sedona, f"SELECT {call_of(overload, [3857, 3857])}", PROJECTED)


@pytest.mark.parametrize(
    "value",
    [
        "ST_AsGeoJSON({g})",
        "ST_AsKML({g})",
        "ST_GeogFromEWKT(ST_AsEWKT({g}))",
        "ST_GeogFromEWKB(ST_AsEWKB({g}))",
        "ST_GeogFromWKT('POINT (1 2)', 3857)",
        "ST_GeogFromWKB(ST_AsBinary({g}), 3857)",
    ],
)
def test_what_is_always_in_degrees_never_gets_metres(embedded, value):
    refuses(embedded, "SELECT " + value.format(g="ST_SetSRID(ST_Point(1, 2), 3857)"), PROJECTED)


def test_a_pole_may_be_overshot_by_a_rounding_error(embedded):
    a, b = "ST_Point(0, 90.00000000000003)", "ST_Point(0, 89)"
    row = embedded.sql(f"SELECT ST_DistanceSphere({a}, {b}), ST_DistanceSpheroid({a}, {b})").first()
    assert list(row) == pytest.approx([111195, pyproj.Geod(ellps="WGS84").inv(0, 90, 0, 89)[2]], abs=1)


@pytest.mark.parametrize(
    ("crs", "lon", "lat"),
    [
        ("EPSG:2180", 19, 52),
        ("EPSG:2263", -74, 40.7),  # in feet
        ("EPSG:4267", -100, 40),
        ("EPSG:27572", 2, 47),  # from Paris, in grads
        ("EPSG:3460", 179.9999, -17),  # it runs on across the date line
        ("EPSG:3857", 179.9999, -17),  # it ends there
        ("EPSG:3031", 0, -89.9999),
        ("+proj=laea +lat_0=40 +lon_0=-100 +datum=WGS84", -90, 30),
    ],
)
def test_a_buffer_in_metres_is_in_the_crs_of_its_geometry(embedded, crs, lon, lat):
    point = f"ST_Transform(ST_Point({lon}, {lat}), 'EPSG:4326', '{crs}')"
    centre, ring = embedded.sql(f"SELECT g, ST_Buffer(g, 500, true) FROM (SELECT {point} AS g)").first()
    assert shapely.get_srid(ring) == shapely.get_srid(centre)
    assert ring.is_valid and ring.contains(centre)
    assert shapely.get_num_geometries(ring) == (2 if crs == "EPSG:3857" else 1)
    lons, lats = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*shapely.get_coordinates(ring).T)
    metres = pyproj.Geod(ellps="WGS84").inv(lons, lats, *np.broadcast_arrays(lon, lat, lons)[:2])[2]
    assert metres == pytest.approx(500, rel=0.01)


def test_the_everyday_path_does_not_import_pyproj():
    rows = strip(4326, count=5)
    script = f"""
import sys
from coconino import SedonaContext
SedonaContext.builder().getOrCreate().sql('''
    SELECT ST_AsGeoJSON(ST_Envelope_Agg(a.g)) FROM {rows} a
    JOIN {rows} b ON ST_DistanceSphere(a.g, b.g) < 9 AND ST_Intersects(b.g, ST_Point(0, 0))''').collect()
assert "pyproj" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
