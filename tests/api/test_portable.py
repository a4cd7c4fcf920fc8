"""The imports, types and helpers that a script can use on either engine."""

import warnings

import geopandas
import pytest
from shapely import Point

import coconino
from coconino import functions as f
from coconino.errors import CoconinoWarning, ParseException
from coconino.types import GeometryType, IntegerType


def test_geodataframes_and_ddl_schemas(sedona):
    spatial = geopandas.GeoDataFrame({"id": [1, 2]}, geometry=[Point(1, 2), None])
    expected = [(1, Point(1, 2)), (2, None)]
    frame = coconino.create_spatial_dataframe(sedona, spatial)
    assert frame.collect() == sedona.createDataFrame(expected, "id int, geometry geometry").collect() == expected
    assert frame.select(f.col("id").cast(IntegerType())).dtypes == [("id", "int")]
    back = geopandas.GeoDataFrame.from_arrow(coconino.dataframe_to_arrow(frame, "EPSG:3857"))
    assert back.crs == 3857 and back.geometry[0] == Point(1, 2)


def test_registered_udfs(sedona):
    sedona.udf.register("swapped", lambda point: Point(point.y, point.x), GeometryType())
    assert sedona.sql("SELECT ST_X(swapped(ST_Point(1, 2)))").collect() == [(2,)]


def test_keywords_are_sedonas(sedona):
    point = f.ST_Point(1, 2)
    values = [
        f.ST_Affine(point, 2, 0, 0, 3, xOff=1, yOff=1),
        f.ST_Rotate(point, 0.0, pointOrigin=point),
        f.ST_Centroid(f.ST_Expand(point, deltaX_uniformDelta=1)),
        f.ST_Centroid(f.ST_Collect([point, f.lit(Point(3, 4))])),
        f.ST_Transform(point, source_crs=f.lit("EPSG:4326"), target_crs=f.lit("EPSG:4326")),
        f.ST_Force2D(f.ST_Force4D(point, mValue=3.0)),
    ]
    expected = Point(3, 7), Point(1, 2), Point(1, 2), Point(2, 3), Point(1, 2), Point(1, 2)
    assert sedona.range(1).select(values).first() == expected


def test_geometry_as_a_type_name(sedona):
    with warnings.catch_warnings(action="ignore", category=CoconinoWarning):
        sedona.sql("CREATE TABLE typed (id INT, geom GEOMETRY) USING parquet")
    try:
        sedona.sql("INSERT INTO typed SELECT 1, ST_Point(1, 2) UNION ALL SELECT 2, CAST(NULL AS GEOMETRY)")
        assert sedona.sql("SELECT ST_Y(geom) FROM typed ORDER BY id").collect() == [(2,), (None,)]
    finally:
        sedona.sql("DROP TABLE typed")
    sedona.conf.set("spark.sedona.enableParserExtension", "false")
    for sql in ("CREATE TABLE typed (geom GEOMETRY)", "SELECT CAST(NULL AS GEOMETRY)"):
        with pytest.raises(ParseException, match="Unsupported data type"):
            sedona.sql(sql)


def test_whole_frame_statistics(sedona):
    frame = sedona.createDataFrame([(x, Point(x, 0)) for x in (1.0, 2.0, 3.0, 9.0)], ["x", "geom"])
    clusters = coconino.dbscan(frame, 1.0, 3, include_outliers=False)
    assert clusters.columns == ["x", "geom", "isCore", "cluster"]
    assert sorted(clusters.select("x", "isCore").collect()) == [(1, False), (2, True), (3, False)]
    assert coconino.local_outlier_factor(frame, 1).orderBy(f.desc("lof")).first().x == 9
    weighted = coconino.add_binary_distance_band_column(frame, 1.0, saved_attributes=["x"])
    assert pytest.approx(4 / 13) == coconino.g_local(weighted, "x").filter("x = 2").first().G
