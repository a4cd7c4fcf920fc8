"""NaN, infinity, huge and tiny magnitudes, invalid polygons, lines of no length and mixed dimensions, in joins."""

import random

import pytest
import shapely
from fuzz import joins


@pytest.mark.parametrize("seed", range(1, 9))
@pytest.mark.slow
def test_odd_geometries_join_as_in_a_nested_loop(embedded, seed):
    rng = random.Random(seed)
    joins.make_sides(embedded, rng, 24)
    conditions = joins.CONDITIONS[seed % 8 :: 8]
    assert sum(joins.check_condition(embedded, rng, condition) for condition in conditions) > 0


@pytest.mark.parametrize("on_sphere", joins.NEAREST)
def test_odd_geometries_have_their_true_nearest_neighbours(embedded, on_sphere):
    rng = random.Random(on_sphere)
    joins.make_sides(embedded, rng, 40)
    assert joins.check_nearest(embedded, rng, on_sphere) > 0


@pytest.mark.parametrize("grid", ["kdbtree", "quadtree"])
def test_a_grid_parts_points_that_differ_by_the_least_double(embedded, make_view, grid):
    make_view(embedded, "tiny", g=shapely.points([(0, 0), (0, 5e-324)]))
    for key, value in {"autoBroadcastJoinThreshold": -1, "gridtype": grid, "numpartition": 4}.items():
        embedded.conf.set(f"sedona.join.{key}", value)
    assert embedded.sql("SELECT count(*) FROM tiny a JOIN tiny b ON ST_Intersects(a.g, b.g)").collect()[0][0] == 2


@pytest.mark.parametrize("exponent", [-1000, -400, 130, 400, 510, 1000])
def test_measures_scale_with_their_geometries(embedded, make_view, exponent):
    flat = shapely.from_wkt("POLYGON ((0 0, 9 1, 8 7, 3 2, 0 6, 0 0))")
    sloped = shapely.from_wkt(["POLYGON Z ((0 0 0, 8 0 0, 8 8 0, 0 8 0, 0 0 0))", "LINESTRING Z (2 2 3, 5 3 6)"])
    scale = 2.0**exponent
    g, ga, gb = ([shapely.transform(each, lambda xyz: xyz * scale, include_z=each.has_z)] for each in (flat, *sloped))
    make_view(embedded, "t", g=g, ga=ga, gb=gb)
    centre, area, distance = embedded.sql("SELECT ST_Centroid(g), ST_Area(g), ST_3DDistance(ga, gb) FROM t").first()
    assert (centre.x / scale, centre.y / scale, distance / scale) == (flat.centroid.x, flat.centroid.y, 3)
    assert area == flat.area * scale * scale


def test_areas_are_related_exactly_when_their_ordinates_are_far_apart_in_size(embedded, make_view):
    wide = shapely.Polygon([(0, 0), (1e300, 0), (1e300, 1e300)])
    slivers = [shapely.Polygon([(0, 0), (3e-300, 0), (2e-300, y)]) for y in (2e-300, 3e-300, -1e-300)]
    make_view(embedded, "t", id=range(3), ga=[wide] * 3, gb=slivers)
    rows = embedded.sql(
        "SELECT ST_Covers(ga, gb), ST_Overlaps(ga, gb), ST_Touches(ga, gb) FROM t ORDER BY id"
    ).collect()
    assert list(map(tuple, rows)) == [(True, False, False), (False, True, False), (False, False, True)]
