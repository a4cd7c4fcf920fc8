"""A join on geographies or boxes is indexed and right, whatever expression or relation its keys come through."""

import itertools
import random
import re

import pyproj
import pytest
import shapely

from coconino.types import Geography, GeographyType

# Each gives its argument back. `id` is a column that is never NULL or negative.
EXPRESSIONS = [
    "nvl({0}, {0})",
    "ifnull(NULL, {0})",
    "nvl2(id, {0}, NULL)",
    "coalesce(NULL, {0})",
    "if(id < 0, NULL, {0})",
    "CASE WHEN id < 0 THEN NULL ELSE {0} END",
    "CASE id WHEN id THEN {0} END",
    "element_at(array({0}), 1)",
    "try_element_at(array(NULL, {0}), -1)",
    "get(array({0}), 0)",
    "reverse(array({0}, NULL))[1]",
    "slice(array({0}), 1, 1)[0]",
    "concat(array({0}), array({0}))[1]",
    "flatten(array(array({0})))[0]",
    "array_compact(array(NULL, {0}))[0]",
    "array_repeat({0}, 2)[1]",
    "named_struct('x', {0}).x",
    "named_struct('x', array(named_struct('y', {0}))).x[0].y",
    "map('k', {0})['k']",
    "element_at(map(1, {0}), 1)",
    "map_values(map(1, {0}))[0]",
    "transform(array({0}), x -> x)[0]",
    "filter(array({0}), x -> x IS NOT NULL)[0]",
    "same({0})",
    "ST_Centroid({0})",
]
# Each has the rows of `{0}`, with the columns id and g.
RELATIONS = [
    "SELECT id, first(g) AS g FROM {0} GROUP BY id",
    "SELECT id, nvl(any_value(g), g) AS g FROM {0} GROUP BY id, g",
    "SELECT id, max_by(g, id) AS g FROM {0} GROUP BY id",
    "SELECT id, element_at(collect_list(g), 1) AS g FROM {0} GROUP BY id",
    "SELECT id, nth_value(g, 1) OVER (PARTITION BY id ORDER BY id) AS g FROM {0}",
    "SELECT id, lag(g, 1, g) OVER (PARTITION BY id ORDER BY id) AS g FROM {0}",
    "SELECT -1 AS id, NULL AS g UNION ALL SELECT id, g FROM {0}",
    "SELECT id, e AS g FROM {0} LATERAL VIEW explode(reverse(array(g))) AS e",
    "SELECT id, e AS g FROM {0} LATERAL VIEW explode(map(1, g)) AS k, e",
    "SELECT id, e AS g FROM {0} LATERAL VIEW inline(array(named_struct('e', g, 'n', 1))) AS e, n",
    "SELECT id, explode(reverse(array(g))) AS g FROM {0}",
    "SELECT t.id, u.e AS g FROM {0} t, LATERAL (SELECT nvl(t.g, t.g) AS e) u",
    "SELECT id, (SELECT first(nvl(u.g, u.g)) FROM {0} u WHERE u.id = t.id) AS g FROM {0} t",
    "SELECT id, g FROM (SELECT id, nvl(g, g) AS g FROM {0}) FULL JOIN (SELECT id FROM {0}) USING (id)",
    "WITH once AS (SELECT id, nvl(g, g) AS g, rand() AS r FROM {0}) SELECT id, x.g FROM once x JOIN once USING (id)",
]
JOINS = [
    "SELECT a.id, b.id FROM {a} a JOIN {b} b ON ST_DWithin({key_a}, {key_b}, 200000)",
    "SELECT a.id, b.id FROM {a} a, {b} b WHERE ST_Distance({key_a}, {key_b}) < 200000",
    "SELECT i, j FROM (SELECT a.id i, b.id j, {key_a} x, {key_b} y FROM {a} a, {b} b) WHERE ST_DWithin(x, y, 200000)",
    "SELECT a.id, b.id FROM {a} a LEFT JOIN {b} b ON ST_DWithin({key_b}, {key_a}, 200000) WHERE a.id >= 0",
]
# Neighbours across the antimeridian and the pole, which are far apart in the plane.
PLACES = [(179.5, 0), (-179.5, 0), (0, 89.5), (180, 89.5), (10, 10), (13, 10)]
NEAR = sorted(
    (i, j)
    for (i, a), (j, b) in itertools.product(enumerate(PLACES), repeat=2)
    if pyproj.Geod(a=6371008, b=6371008).inv(*a, *b)[2] < 200000
)


@pytest.fixture
def session(sedona):
    rows = [(i, Geography(shapely.Point(place))) for i, place in enumerate(PLACES)]
    sedona.createDataFrame(rows, ["id", "g"]).createOrReplaceTempView("places")
    if hasattr(sedona, "engine"):
        sedona.udf.register("same", lambda value: value, GeographyType())
    else:
        sedona.udf.register("same", lambda value: value, sedona.table("places").schema["g"].dataType)
    return sedona


def check_join(session, relation, key, join=JOINS[0]):
    key_a, key_b = (re.sub(r"\bid\b", f"{side}.id", key).format(f"{side}.g") for side in "ab")
    sql = join.format(a=relation, b=relation, key_a=key_a, key_b=key_b)
    assert sorted(map(tuple, session.sql(sql).collect())) == NEAR, sql
    return sql


@pytest.mark.every(spark=9)
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_a_key_is_any_expression(session, expression):
    check_join(session, "places", expression)


@pytest.mark.every(spark=6)
@pytest.mark.parametrize("relation", RELATIONS)
def test_a_key_is_a_column_of_any_relation(session, relation):
    check_join(session, f"({relation.format('places')})", "{0}")


@pytest.mark.every(spark=20)
@pytest.mark.parametrize("seed", range(20))
def test_keys_come_through_random_chains(session, seed):
    choose, relation = random.Random(seed).choice, "places"
    for _ in range(2):
        value = choose(EXPRESSIONS).format(choose(EXPRESSIONS).format("g"))
        relation = f"({choose(RELATIONS).format(f'(SELECT id, {value} AS g FROM {relation} WHERE id >= 0)')})"
    session.conf.set("sedona.join.autoBroadcastJoinThreshold", choose(["-1", "10MB"]))
    check_join(session, relation, choose(EXPRESSIONS), choose(JOINS))


def test_the_join_is_indexed(session):
    sql = check_join(session, "places", "nvl({0}, {0})")
    assert re.search("BroadcastIndexJoin|DistanceJoin", session.sql(f"EXPLAIN {sql}").collect()[0][0])


def test_a_key_is_read_from_the_enclosing_query(session):
    near = "FROM places b WHERE ST_DWithin(nvl(a.g, a.g), nvl(b.g, b.g), 200000) AND a.id <> b.id"
    rows = session.sql(f"SELECT id FROM places a WHERE EXISTS (SELECT 1 {near})").collect()
    assert sorted(row.id for row in rows) == [a for a, b in NEAR if a != b]


def test_boxes_and_geometries_come_through_expressions_too(sedona):
    for shape in ("ST_MakeEnvelope(id, 0, id + 1, 1)", "ST_Box2D(ST_MakeEnvelope(id, 0, id + 1, 1))"):
        rows = f"(SELECT id, map(1, {shape}) AS m FROM range(4))"
        joined = sedona.sql(f"SELECT a.id, b.id FROM {rows} a JOIN {rows} b ON ST_Intersects(a.m[1], b.m[1])")
        assert sorted(map(tuple, joined.collect())) == [(a, b) for a in range(4) for b in range(4) if abs(a - b) <= 1]
