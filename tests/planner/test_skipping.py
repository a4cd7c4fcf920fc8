"""Skipping files and row groups never changes a result, and does skip."""

import math
import random

import numpy as np
import pytest
import shapely
from parquet_files import SIDES, epsg, read, scans, write_geo
from shapely import Point

from coconino import functions
from coconino.errors import ExecutionError
from coconino.planner.scans.query_boxes import within_reach

PUSH_DOWN = "spark.sedona.geoparquet.spatialFilterPushDown"
BOXES = ("footer", "float32", "float64", "statistics")
WINDOW = "ST_PolygonFromEnvelope(10.5, -1, 12.5, 1)"


def row_of_points(folder, boxes, **stated):
    """Points at x = 0 to 39, in 4 files of 5 row groups."""
    for part in range(4):
        ids = list(range(10 * part, 10 * part + 10))
        path = folder / f"half={part // 2}" / f"{part}.parquet"
        write_geo(path, [Point(x, 0) for x in ids], columns={"id": ids}, boxes=boxes, group_rows=2, **stated)


def ids(session, query):
    return sorted(map(tuple, session.sql(query).collect()), key=repr)


@pytest.mark.parametrize("boxes", BOXES[::-1])
@pytest.mark.every(spark=4, connect=4)
@pytest.mark.connect
def test_a_window_skips_by_each_kind_of_box(sedona, tmp_path, boxes):
    row_of_points(tmp_path, boxes)
    read(sedona, tmp_path, "t")
    query = f"SELECT id, half FROM t WHERE ST_Within(geom, {WINDOW})"
    assert scans(sedona, query) == [f"1 of 4 files, {5 if boxes == 'footer' else 2} of 20 row groups"]
    assert ids(sedona, query) == [(11, 0), (12, 0)]


@pytest.fixture(scope="module")
def points(tmp_path_factory):
    row_of_points(folder := tmp_path_factory.mktemp("points"), "float64")
    return folder


@pytest.mark.parametrize(
    ("condition", "groups"),
    [
        ("ST_DWithin(geom, ST_Point(20.5, 0), 1 + 0.6)", 3),
        ("2 * ST_Distance(ST_Point(20.5, 0), geom) < 2", 1),
        ("ST_DistanceSphere(geom, ST_Point(360 + 20.5, 0)) <= 100000", 1),
        ("ST_DistanceSpheroid(geom, ST_Point(20, 89)) <= 100000", 0),
        (f"ST_Intersects(geom, {WINDOW}) OR (id > 3 AND ST_Equals(geom, ST_Point(30, 0)))", 3),
        (f"ST_Intersects(geom, {WINDOW}) AND NOT ST_Disjoint(geom, ST_Point(12, 0))", 1),
        ("ST_Intersects(geom, ST_GeomFromWKT('MULTIPOINT (0 0, 39 0)'))", 2),
        ("ST_OrderingEquals(geom, ST_Point(7, 0))", 1),
        ("half = 1", 10),
        ("half IN ('0', 5) AND ST_DWithin(geom, ST_Point(19.5, 0), 1)", 1),
        (f"ST_Intersects(geom, {WINDOW}) OR id = 30", 20),
        (f"NOT ST_Intersects(geom, {WINDOW})", 20),
        (f"ST_Intersects(geom, {WINDOW}) IS NOT TRUE", 20),
        (f"ST_Intersects(ST_Transform(geom, 'EPSG:3857'), {WINDOW})", 20),
        ("ST_Distance(geom, ST_Point(0, 0)) > 30", 20),
        ("ST_DWithin(geom, ST_Point(0, 0), id)", 20),
        ("ST_DWithin(geom, ST_Point(0, 0), double('NaN'))", 20),
        ("ST_Equals(geom, ST_GeomFromWKT('POINT EMPTY'))", 20),
    ],
)
def test_which_conditions_skip(embedded, points, condition, groups):
    query = f"SELECT id FROM geoparquet.`{points}` WHERE {condition}"
    assert scans(embedded, query)[0].endswith(f" {groups} of 20 row groups")
    hidden = query.replace(" WHERE", " LIMIT 99) WHERE").replace("FROM", "FROM (SELECT * FROM", 1)
    assert scans(embedded, hidden) == ["4 of 4 files, 20 of 20 row groups"]
    assert ids(embedded, query) == ids(embedded, hidden)


@pytest.mark.parametrize(
    ("tables", "groups"),
    [
        ("t JOIN z ON ST_Contains(z.g, t.geom)", 3),
        ("z LEFT JOIN t ON ST_DWithin(z.g, t.geom, 1.6)", 6),
        ("t LEFT SEMI JOIN z ON ST_Intersects(z.g, t.geom)", 3),
        ("t JOIN z ON ST_DistanceSphere(z.g, t.geom) < z.metres", 3),
        ("t LEFT JOIN z ON ST_Contains(z.g, t.geom)", 20),
        ("t LEFT ANTI JOIN z ON ST_Contains(z.g, t.geom)", 20),
        ("t JOIN z ON ST_KNN(t.geom, z.g, 1)", 20),
    ],
)
@pytest.mark.every(spark=7)
def test_a_broadcast_join_skips_where_its_type_allows(sedona, points, tables, groups):
    read(sedona, points, "t")
    zones = f"SELECT {WINDOW} AS g, 6e4 AS metres UNION ALL SELECT ST_Point(31, 0), 1"
    query = f"WITH z AS ({zones}) SELECT /*+ BROADCAST(z) */ t.id FROM {tables}"
    assert scans(sedona, query, analyze=True)[0].endswith(f" {groups} of 20 row groups")
    skipping = ids(sedona, query)
    sedona.conf.set(PUSH_DOWN, "false")
    assert skipping == ids(sedona, query) != []


@pytest.mark.connect
def test_a_dataframe_filter_does_not_open_what_it_skips(sedona, tmp_path):
    row_of_points(tmp_path, "float64")
    path = tmp_path / "half=1" / "3.parquet"
    write_geo(path, [b"damaged"], columns={"id": [99]}, bbox=[30, 0, 39, 0])
    frame, window = read(sedona, tmp_path), functions.ST_PolygonFromEnvelope(10.5, -1.0, 12.5, 1.0)
    for condition in (f"ST_Within(GEOM, {WINDOW})", functions.ST_Within(frame.geom, window)):
        assert sorted(frame.filter(condition).select(frame.id, "half").collect()) == [(11, 0), (12, 0)]


@pytest.mark.connect
def test_a_query_with_nothing_spatial_leaves_out_columns_and_partitions(sedona, tmp_path):
    write_geo(tmp_path / "k=1" / "a.parquet", [Point(1, 1)], columns={"id": [5]}, crs=None)
    write_geo(tmp_path / "k=2" / "a.parquet", [b"damaged"], columns={"id": [6]})
    read(sedona, tmp_path, "t")
    assert ids(sedona, "SELECT sum(id) FROM t") == [(11,)]
    assert ids(sedona, "SELECT * FROM t WHERE k < 2") == [(5, Point(1, 1), 1)]


def test_many_separate_row_groups_of_one_file(embedded, tmp_path):
    write_geo(tmp_path / "a.parquet", [Point(x % 2, 0) for x in range(120)], boxes="float64", group_rows=1)
    query = f"SELECT id FROM geoparquet.`{tmp_path}` WHERE ST_Intersects(geom, ST_Point(1, 0))"
    assert scans(embedded, query) == ["1 of 1 files, 60 of 120 row groups"]
    assert [row.id for row in embedded.sql(query).collect()] == list(range(1, 120, 2))


@pytest.mark.parametrize(
    ("bbox", "x", "files"),
    [
        ([170, -1, -170, 1], 0, 1),
        ([170, -1, -170, 1], 175, 1),
        ([-175, -1, 5, 175, 1, 6], 100, 1),
        ([-175, -1, 5, 175, 1, 6], 176, 0),
    ],
)
def test_boxes_across_the_antimeridian_and_with_heights(embedded, tmp_path, bbox, x, files):
    write_geo(tmp_path / "a.parquet", [shapely.LineString([(175, 0, 5), (-175, 0, 6)])], bbox=bbox)
    query = f"SELECT id FROM geoparquet.`{tmp_path}` WHERE ST_Intersects(geom, ST_Point({x}, 0))"
    assert scans(embedded, query)[0].startswith(f"{files} of 1 files")
    assert len(ids(embedded, query)) == files


def test_a_file_that_has_changed_is_not_skipped_by_its_old_boxes(embedded, tmp_path):
    write_geo(tmp_path / "a.parquet", [Point(0, 0), Point(11, 0)], boxes="float64", group_rows=1)
    read(embedded, tmp_path, "t")
    query = f"SELECT id FROM t WHERE ST_Within(geom, {WINDOW})"
    assert ids(embedded, query) == [(1,)]
    write_geo(tmp_path / "a.parquet", [Point(11, 0), Point(0, 0), Point(12, 0)], boxes="float64", group_rows=1)
    with pytest.raises(ExecutionError, match="has changed"):
        ids(embedded, query)
    read(embedded, tmp_path, "t")
    assert ids(embedded, query) == [(0,), (2,)]


def test_merged_windows_miss_nothing():
    draw = np.random.default_rng(1)
    corners = draw.normal(size=(2, 6000, 2)) * [[[30]], [[5]]]
    boxes, targets = (np.hstack([each, each + draw.random((6000, 2))]) for each in corners)
    met = within_reach(boxes, targets, 0.0, on_sphere=False)
    truly = shapely.STRtree(shapely.box(*targets.T)).query(shapely.box(*boxes.T))[0]
    assert met[truly].all() and len(set(truly)) <= met.sum() < 1.5 * len(set(truly))


def random_shape(draw, x, y, only_points):
    """Coordinates are thirds, which single precision rounds either way."""
    x, y, size = x + draw.randrange(9) / 3, y + draw.randrange(9) / 3, draw.randrange(1, 9) / 3
    others = [shapely.box(x, y, x + size, y + size), shapely.LineString([(x, y), (x - size, y + size)])]
    return draw.choice([Point(x, y)] * 5 + [None, Point()] + ([] if only_points else others * 2))


def random_condition(draw, shapes, depth=0):
    if depth < 2 and draw.random() < 0.4:
        first, second = (random_condition(draw, shapes, depth + 1) for _ in range(2))
        return draw.choice([f"({first} AND {second})", f"({first} OR {second})", f"NOT {first}"])
    shape = draw.choice([each for each in shapes if each is not None])
    pair = ", ".join(draw.sample(["t.geom", f"ST_GeomFromWKB(X'{shape.wkb_hex}')"], 2))
    return draw.choice(
        [
            *(f"ST_{name}({pair})" for name in ("Intersects", "Within", "Equals", "OrderingEquals")),
            f"ST_DWithin({pair}, {draw.randrange(40)} / 3)",
            f"ST_Distance({pair}) <= {draw.randrange(4)}",
            f"ST_DistanceSphere({pair}) < {10 ** draw.uniform(4, 7.4)}",
        ]
    )


QUERIES = (
    "SELECT id FROM t WHERE {}",
    "SELECT t.id, u.id FROM u LEFT JOIN t ON t.id % 7 = u.id WHERE {}",
    "SELECT t.id, u.id FROM u LEFT JOIN t ON t.id % 7 = u.id AND {}",
    "SELECT t.id, u.id FROM t FULL JOIN u ON t.id % 7 = u.id AND {}",
    "SELECT id, n FROM (SELECT *, row_number() OVER (ORDER BY id) n FROM t) t WHERE {}",
    "SELECT id FROM (SELECT id, geom FROM u UNION ALL SELECT id, geom FROM t) t WHERE {}",
    "SELECT t.id, u.id FROM t JOIN u ON ST_DWithin(t.geom, u.geom, u.id) WHERE t.id > 0 OR {}",
    "SELECT t.id, u.id FROM t RIGHT JOIN u ON ST_DistanceSphere(t.geom, u.geom) < 1e6 AND {}",
)


@pytest.mark.parametrize("seed", range(4))
def test_random_conditions_give_the_same_rows(embedded, tmp_path, seed):
    draw, shapes = random.Random(seed), []
    for part in range(4):
        places = [(draw.choice([-180, 177, 350, 0, 5]), draw.choice([-90, 86, 0, 5])) for _ in range(4)]
        own = [random_shape(draw, *place, only_points=seed % 2) for place in places for _ in range(3)]
        columns, crs = {"id": list(range(len(shapes), len(shapes) + 12))}, epsg(4326 if seed % 4 < 2 or part else 4269)
        boxes = draw.choice(BOXES) if seed % 4 >= 2 else ("float32", "statistics")[seed % 2]
        write_geo(tmp_path / "t" / f"{part}.parquet", own, columns=columns, boxes=boxes, group_rows=3, crs=crs)
        shapes += own
    write_geo(tmp_path / "u.parquet", draw.sample(shapes, 3))
    read(embedded, tmp_path / "t", "t"), read(embedded, tmp_path / "u.parquet", "u")
    least = math.inf
    for template in QUERIES:
        frame = embedded.sql(query := template.format(random_condition(draw, shapes)))
        embedded.conf.set(PUSH_DOWN, "false")
        expected = sorted(frame.collect(), key=repr)
        embedded.conf.set(PUSH_DOWN, "true")
        assert sorted(frame.collect(), key=repr) == expected, query
        if least == math.inf:
            counts = [
                int(each.split()[4]) for each in scans(embedded, query, True) if each.endswith("of 16 row groups")
            ]
            least = min([least, *(each for each in counts if each < 16)])
    assert least < 16


def _with_covering(path, shapes, boxes, **stated):
    covering = {"bbox": {side: ["bbox", side] for side in SIDES}}
    sides = [box and dict(zip(SIDES, map(float, box))) for box in boxes]
    write_geo(path, shapes, columns={"id": list(range(len(shapes))), "bbox": sides}, covering=covering, **stated)


@pytest.mark.parametrize(
    ("west", "east", "others", "stated"),
    [
        (160, -165, (-170, 165), {}),
        (160, -165, (-170, 165), {"bbox": [-180, 0, 180, 1]}),
        (40, -30, (-50, 60), {}),
        (-100, -150, (-160, -90), {"bbox": [-180, 0, 180, 1]}),
    ],
)
def test_a_box_across_the_antimeridian_hides_no_rows(embedded, tmp_path, west, east, others, stated):
    """Between two ordinary boxes, its swapped sides do not show in the statistics."""
    across = shapely.MultiPolygon([shapely.box(west, 0, 180, 1), shapely.box(-180, 0, east, 1)])
    plain = [shapely.box(x, 0, x + 1, 1) for x in others]
    _with_covering(
        tmp_path / "a.parquet", [across, *plain], [(west, 0, east, 1), *(each.bounds for each in plain)], **stated
    )
    query = f"SELECT id FROM geoparquet.`{tmp_path}` WHERE ST_Intersects(geom, ST_Point({{}}))"
    assert ids(embedded, query.format("178, 0.5")) == ids(embedded, query.format("-178, 0.5")) == [(0,)]
    assert scans(embedded, query.format("178, 5")) == ["0 of 1 files, 0 of 1 row groups"]


def test_a_geometry_without_a_box_is_not_skipped(embedded, tmp_path):
    _with_covering(tmp_path / "a.parquet", [Point(1, 1), Point(50, 50)], [(1, 1, 1, 1), None])
    query = f"SELECT id FROM geoparquet.`{tmp_path}` WHERE ST_Intersects(geom, ST_Point(50, 50))"
    assert ids(embedded, query) == [(1,)]


def test_our_own_boxes_skip_on_both_sides_of_greenwich(embedded, tmp_path):
    squares = "SELECT ST_PolygonFromEnvelope(x, 0, x + 1, 1) AS g FROM VALUES (-179), (-178), (-5), (5), (178) t(x)"
    embedded.sql(squares).write.save(tmp_path / "a.parquet", singleFile=True, rowGroupRows=2)
    query = f"SELECT 1 FROM geoparquet.`{tmp_path}` WHERE ST_Intersects(g, ST_Point(178.5, 0.5))"
    assert scans(embedded, query) == ["1 of 1 files, 1 of 3 row groups"]
