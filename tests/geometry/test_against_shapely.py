"""The native kernels against GEOS, on seeded random geometries."""

from fractions import Fraction

import numpy as np
import pytest
import shapely
from geometries import KINDS, PREDICATES, geometries, with_extra_ordinates


def columns(session, values, source):
    return list(zip(*session.sql(f"SELECT {', '.join(values)} FROM {source}").collect()))


@pytest.fixture(params=range(3))
def pairs(request, embedded, make_view):
    """Every pair of some geometries, as a view and as arrays. The view's have Z and M at random."""
    rng = np.random.default_rng(request.param)
    shapes = geometries(rng, 160)
    stored = [with_extra_ordinates(shape, rng.choice(["", "", "Z", "M", "ZM"])) for shape in shapes]
    a, b = np.divmod(np.arange(len(shapes) ** 2), len(shapes))
    make_view(embedded, "shapes", id=np.arange(len(shapes)), g=stored)
    embedded.sql("SELECT a.g AS a, b.g AS b FROM shapes a, shapes b ORDER BY a.id, b.id").createOrReplaceTempView(
        "pairs"
    )
    return shapes[a], shapes[b]


@pytest.mark.slow
def test_predicates_equal_shapelys(embedded, pairs):
    a, b = pairs
    missing = shapely.is_missing(a) | shapely.is_missing(b)
    for name, actual in zip(PREDICATES, columns(embedded, [f"{name}(a, b)" for name in PREDICATES], "pairs")):
        expected = np.where(missing, None, PREDICATES[name](a, b))
        wrong = np.flatnonzero(np.array(actual, object) != expected)
        assert [(name, a[row].wkt, b[row].wkt) for row in wrong[:3]] == []
        assert {True, False} <= set(actual)


def test_distances_equal_shapelys(embedded, pairs):
    distances, within = columns(embedded, ["ST_Distance(a, b)", "ST_DWithin(a, b, 1.5)"], "pairs")
    distances = np.array(distances, float)
    np.testing.assert_allclose(distances, shapely.distance(*pairs), rtol=1e-13, atol=1e-15)
    np.testing.assert_array_equal(np.array(within, bool), distances <= 1.5)


def scattered(rng):
    """Shapes of 300 parts in no order: islands, some with a lake; a sea around them; their shores; their corners."""
    x, y = np.divmod(rng.permutation(400)[:300], 20) * np.array(4)
    islands = shapely.segmentize(shapely.box(x, y, x + 3, y + 3), rng.choice([0.25, 1, 9], 300))
    sea = shapely.polygons(shapely.box(-1, -1, 80, 80).exterior, shapely.get_exterior_ring(islands))
    shores = shapely.multilinestrings(shapely.boundary(islands))
    islands[::3] = shapely.difference(islands, shapely.box(x + 1, y + 1, x + 2, y + 2))[::3]
    return [shapely.multipolygons(islands), sea, shores, shapely.multipoints(np.c_[x, y])]


@pytest.mark.parametrize("place", range(4))
def test_shapes_of_many_scattered_parts_equal_shapelys(embedded, make_view, place):
    rng = np.random.default_rng(place)
    whole, small = scattered(rng)[place], geometries(rng, 200, KINDS[:6], extent=3, missing=0)
    small = [shapely.transform(each, lambda xy: xy / 2 + rng.integers(0, 80, 2)) for each in small]
    a, b = np.full(201, whole), np.array([*small, shapely.box(-2, -2, 90, 90)])
    make_view(embedded, "parts", g=b)
    embedded.sql("SELECT :a AS a, g AS b FROM parts", {"a": whole}).createOrReplaceTempView("pairs")
    for first, second, given in (("a", "b", (a, b)), ("b", "a", (b, a))):
        found = columns(embedded, [f"{name}({first}, {second})" for name in PREDICATES], "pairs")
        assert found == [tuple(predicate(*given)) for predicate in PREDICATES.values()]
    distances, valid, simple = columns(embedded, ["ST_Distance(a, b)", "ST_IsValid(a)", "ST_IsSimple(a)"], "pairs")
    np.testing.assert_allclose(distances, shapely.distance(a, b), rtol=1e-13)
    assert 10 < np.count_nonzero(distances) < 200 and all(valid) and all(simple) and whole.is_valid


def test_nearest_points_equal_shapelys(embedded, pairs):
    closest = "CASE WHEN NOT (ST_IsEmpty(a) OR ST_IsEmpty(b)) THEN ST_ClosestPoint(a, b) END"
    lines, points = columns(embedded, ["ST_ShortestLine(a, b)", closest], "(SELECT * FROM pairs LIMIT 1500)")
    expected = shapely.shortest_line(*(each[:1500] for each in pairs))
    for found, wanted in ((lines, expected), (points, shapely.get_point(expected, 0))):
        assert (
            shapely.equals_exact(found, wanted, 1e-13) | (shapely.is_missing(found) & shapely.is_missing(wanted))
        ).all()


def test_measures_and_hulls_equal_shapelys(embedded, make_view):
    shapes = geometries(np.random.default_rng(4), 1500)
    shapes = shapes[~shapely.is_missing(shapes)]
    make_view(embedded, "shapes", g=shapes)
    functions = ("ST_Area", "ST_Length", "ST_NPoints", "ST_Centroid", "ST_ConvexHull")
    area, length, count, centroid, hull = columns(embedded, [f"{name}(g)" for name in functions], "shapes")
    lines = [sum(part.length for part in shapely.get_parts(each) if "Line" in part.geom_type) for each in shapes]
    np.testing.assert_allclose(area, shapely.area(shapes), rtol=1e-13)
    np.testing.assert_allclose(length, lines, rtol=1e-13)
    np.testing.assert_array_equal(count, shapely.get_num_coordinates(shapes))
    np.testing.assert_allclose(shapely.bounds(centroid), shapely.bounds(shapely.centroid(shapes)), atol=1e-13)
    assert shapely.equals_exact(shapely.normalize(hull), shapely.normalize(shapely.convex_hull(shapes))).all()


@pytest.mark.parametrize("scale", [1.0, 2.0**-700, 2.0**700])
def test_the_side_of_a_nearly_collinear_point_is_exact(embedded, make_view, scale):
    steps = np.arange(-20, 21)
    xy = np.array([(0.5 + i * 2.0**-53, 0.5 + j * 2.0**-53) for i in steps for j in steps]) * scale
    (ax, ay), (bx, by) = ends = np.array([(-12.3, -12.3), (24.1, 24.1)]) * scale
    triangle = shapely.Polygon([*ends, (ax, by)])
    make_view(embedded, "points", g=shapely.points(xy))
    rows = embedded.sql("SELECT ST_Contains(:t, g), ST_Touches(:t, g) FROM points", args={"t": triangle}).collect()
    ax, ay, bx, by = map(Fraction, (ax, ay, bx, by))
    sides = [(bx - ax) * (Fraction(y) - ay) - (by - ay) * (Fraction(x) - ax) for x, y in xy]
    assert rows == [(side > 0, side == 0) for side in sides]


def test_a_large_constant_is_not_confused_with_another_of_its_size(embedded, make_view):
    discs = shapely.buffer(shapely.points([(0, 0), (5, 0)]), 2, quad_segs=200)
    make_view(embedded, "discs", id=[0, 1], g=discs)
    sql = (
        "SELECT id, count_if(ST_Intersects(g, ST_Point(n / 1000, 0))) FROM discs, range(9000) t(n) "
        "GROUP BY id ORDER BY id"
    )
    assert embedded.sql(sql).collect() == [(0, 2001), (1, 4001)]


@pytest.mark.parametrize("seed", range(2))
def test_predicates_on_areas_that_share_edges_equal_shapelys(embedded, make_view, seed):
    """Unions of a map's cells: they touch, nest, overlap, fill each other's holes and meet at corners."""
    rng = np.random.default_rng(seed)
    if seed:
        cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(rng.random((25, 2)))))
    else:
        cells = shapely.segmentize([shapely.box(x, y, x + 1, y + 1) for x in range(5) for y in range(5)], 0.25)
    chosen = [cells[rng.random(len(cells)) < share] for share in rng.choice([0.08, 0.15, 0.9], 90)]
    shapes = np.array([*cells, *(shapely.union_all(each) for each in chosen if len(each))])
    shapes[::3] = shapely.reverse(shapes[::3])
    make_view(embedded, "shapes", id=np.arange(len(shapes)), g=shapes)
    calls = [f"{name}(a.g, b.g)" for name in PREDICATES]
    for name, actual in zip(PREDICATES, columns(embedded, calls, "shapes a, shapes b ORDER BY a.id, b.id")):
        assert list(actual) == PREDICATES[name](shapes[:, None], shapes).ravel().tolist(), name
