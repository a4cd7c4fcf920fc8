"""No route lets unchecked bytes become a geometry."""

import functools
import struct

import geopandas
import pytest
import shapely
from fuzz import routes

from coconino.errors import CoconinoError

SOUND = shapely.box(0, 0, 1, 1).wkb
DAMAGED = [SOUND[:-8], struct.pack("<BII", 1, 2, 2**31) + bytes(32)]
HOLLOW = shapely.from_wkt("POLYGON ((0 0, 2 0, 2 2, 0 0), EMPTY)")
DEEP = functools.reduce(lambda inner, _: shapely.GeometryCollection([inner]), range(101), shapely.Point(1, 2))


@pytest.mark.parametrize("route", routes.READING)
def test_a_route_reads_sound_bytes_and_refuses_damaged_ones(embedded, route, tmp_path):
    assert [routes.check_route(embedded, route, value, tmp_path) for value in (SOUND, *DAMAGED)] == [True, False, False]


def _returned(session, shape):
    session.udf.register("made", lambda: shape, "geometry")
    return session.sql("SELECT made() AS g")


@pytest.mark.parametrize(
    "make",
    [
        lambda session, shape: session.createDataFrame([(shape,)], ["g"]),
        lambda session, shape: session.createDataFrame([({"k": [(shape,)]},), (None,)], ["m"]).selectExpr(
            "m['k'][0]._1 AS g"
        ),
        lambda session, shape: session.createDataFrame(geopandas.GeoDataFrame({"g": [shape]}, geometry="g")),
        lambda session, shape: session.sql("SELECT ? AS g", [shape]),
        _returned,
    ],
    ids=["rows", "nested", "GeoPandas", "parameter", "UDF"],
)
def test_shapely_objects_are_checked_too(embedded, make):
    assert make(embedded, HOLLOW).selectExpr("sum(ST_NumInteriorRings(g))").collect() == [(0,)]
    with pytest.raises(CoconinoError, match="more than 100 deep"):
        make(embedded, DEEP).selectExpr("ST_IsValid(g)").collect()


@pytest.mark.spark
def test_an_empty_ring_is_dropped_on_the_way_to_spark(sedona):
    [[stored]] = sedona.createDataFrame([(HOLLOW,)], ["g"]).collect()
    assert stored.wkt == "POLYGON ((0 0, 2 0, 2 2, 0 0))"
