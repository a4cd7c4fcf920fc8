"""NaN, infinity, huge and tiny magnitudes, invalid polygons, lines of no length and mixed dimensions, in joins."""

import random

import pytest
import shapely
from fuzz import joins


@pytest.mark.parametrize("seed", range(1, 9))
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
