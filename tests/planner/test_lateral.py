"""Correlated subqueries with spatial calls, ORDER BY and LIMIT, against brute force."""

import itertools
import math
import random

import pytest
from shapely import Point

CHANCE = random.Random(1)
HOMES, SHOPS = ([(CHANCE.uniform(0, 10), CHANCE.uniform(0, 10)) for _ in range(count)] for count in (12, 9))
HOMES += HOMES[:1]  # equal outer rows are ranked apart
DISTANCE = "ST_Distance(h.g, s.g)"
FORMS = list(itertools.product(["JOIN", "LEFT JOIN"], [None, 2.0], [(1, 0), (3, 0), (2, 1), (None, 0)]))


@pytest.fixture
def places(sedona, make_view):
    for name, points in (("homes", HOMES), ("shops", SHOPS)):
        make_view(sedona, name, id=[place % 12 for place in range(len(points))], g=list(map(Point, points)))
    return sedona


def nearest(home, radius):
    ranked = sorted((math.dist(home, shop), place) for place, shop in enumerate(SHOPS))
    return [place for distance, place in ranked if radius is None or distance <= radius]


@pytest.mark.every(spark=3, connect=8)
@pytest.mark.parametrize(("kind", "radius", "counts"), [each for each in FORMS if each[::2] != ("LEFT JOIN", (2, 1))])
def test_a_lateral_subquery_gives_each_row_its_nearest(places, kind, radius, counts):
    limit, offset = counts
    where = f"WHERE ST_DWithin(h.g, s.g, {radius})" if radius else ""
    order = f"ORDER BY {'d' if limit == 3 else DISTANCE} LIMIT {limit} OFFSET {offset}" if limit else ""
    inner = f"SELECT s.id, {DISTANCE} AS d, 1 AS found FROM shops s {where} {order}"
    found = places.sql(f"SELECT h.id, n.id, n.found FROM homes h {kind} LATERAL ({inner}) n WHERE h.id <> 3").collect()
    expected = []
    for place, home in enumerate(HOMES):
        rows = [(place % 12, shop, 1) for shop in nearest(home, radius)[offset:][:limit]]
        expected += [] if place == 3 else rows or ([(place % 12, None, None)] if kind == "LEFT JOIN" else [])
    assert sorted(map(tuple, found), key=repr) == sorted(expected, key=repr)


@pytest.mark.parametrize("radius", [None, 2.0])
def test_a_subquery_gives_the_nearest_as_a_value(places, radius):
    where = f"WHERE {DISTANCE} <= {radius}" if radius else ""
    found = places.sql(f"SELECT id, (SELECT s.id FROM shops s {where} ORDER BY {DISTANCE} LIMIT 1) FROM homes h")
    expected = [(place % 12, [*nearest(home, radius), None][0]) for place, home in enumerate(HOMES)]
    assert sorted(map(tuple, found.collect()), key=repr) == sorted(expected, key=repr)


def test_a_condition_on_the_join_is_met_after_the_limit(places):
    inner = f"SELECT s.id FROM shops s ORDER BY {DISTANCE} LIMIT 1"
    found = places.sql(f"SELECT h.id FROM homes h JOIN LATERAL ({inner}) n ON n.id % 2 = 0").collect()
    expected = [place % 12 for place, home in enumerate(HOMES) if nearest(home, None)[0] % 2 == 0]
    assert sorted(row[0] for row in found) == sorted(expected)


def test_the_second_nearest_may_be_missing(embedded, make_view):
    make_view(embedded, "homes", id=list(range(len(HOMES))), g=list(map(Point, HOMES)))
    make_view(embedded, "shops", id=list(range(len(SHOPS))), g=list(map(Point, SHOPS)))
    inner = f"SELECT s.id FROM shops s WHERE {DISTANCE} <= 2 ORDER BY {DISTANCE} LIMIT 1 OFFSET 1"
    found = embedded.sql(f"SELECT n.id FROM homes h LEFT JOIN LATERAL ({inner}) n ORDER BY h.id").collect()
    assert [row[0] for row in found] == [[*nearest(home, 2), None, None][1] for home in HOMES]
