"""The processing algorithms that Shapely lacks, against brute force and their defining properties."""

import numpy as np
import pytest
import shapely
from geometries import geometries

AREAS = ("polygon", "multipolygon", "detailed")


@pytest.fixture
def results(embedded, make_view):
    def run(call, shapes):
        make_view(embedded, "shapes", g=shapes)
        return embedded.sql(f"SELECT g, {call} FROM shapes").collect()

    return run


def areas(seed, count):
    """Some are unions of squares, in which many things happen at once."""
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 6, (count, 2, 20))
    blocks = [shapely.union_all(shapely.box(x, y, x + 1, y + 1)) for x, y in corners]
    return blocks + [each for each in geometries(rng, count, AREAS, missing=0) if each.area]


def test_area_simplification_matches_brute_force(results):
    lines = [shapely.linestrings(np.random.default_rng(size).integers(0, 9, (size, 2))) for size in range(2, 60)]
    for line, simple in results("ST_SimplifyVW(g, 6)", lines):
        kept = list(line.coords)
        while sizes := [shapely.Polygon(kept[i : i + 3]).area for i in range(len(kept) - 2)]:
            if min(sizes) >= 6:
                break
            del kept[np.argmin(sizes) + 1]
        assert list(simple.coords) == kept


@pytest.mark.parametrize("outer", [True, False])
def test_a_polygon_hull_is_valid_and_on_its_side(results, outer):
    rows = results(f"ST_SimplifyPolygonHull(g, 0.3, {outer})", areas(1, 15))
    for area, hull in rows:
        assert hull.is_valid and (hull.covers(area) if outer else area.covers(hull))
    before, after = shapely.get_num_coordinates([tuple(row) for row in rows]).sum(0)
    assert after < 0.7 * before


def test_a_skeleton_gives_each_edge_a_face_of_one_slope(results):
    polygons = [each for each in shapely.get_parts(areas(2, 12)) if shapely.get_num_coordinates(each) < 120]
    polygons += list(shapely.buffer(shapely.linestrings(np.random.default_rng(6).random((6, 6, 2))), 0.05, quad_segs=3))
    for polygon, skeleton in results("ST_StraightSkeleton(g)", polygons):
        edges = shapely.get_segments(shapely.get_rings(polygon))
        faces = shapely.get_parts(shapely.polygonize(shapely.set_precision([*edges, *skeleton.geoms], 1e-7)))
        faces = faces[shapely.contains(polygon, shapely.point_on_surface(faces))]
        assert len(faces) == len(edges) and shapely.area(faces).sum() == pytest.approx(polygon.area, rel=1e-5)
        heights = {}
        for face in faces:
            (edge,) = edges[shapely.dwithin(face, shapely.centroid(edges), 1e-6)]
            (ax, ay), (bx, by) = edge.coords
            for x, y in shapely.get_coordinates(face):
                height = abs((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / edge.length
                assert heights.setdefault((x, y), height) == pytest.approx(height, abs=1e-5)


def test_a_skeleton_of_a_thinned_polygon_has_few_arcs(results):
    ((_, skeleton),) = results("ST_StraightSkeleton(g, 8)", [shapely.Point(0, 0).buffer(1, 1000)])
    assert 4 <= len(skeleton.geoms) <= 13


def test_no_nearby_point_beats_the_median(results):
    clouds = shapely.multipoints(np.random.default_rng(3).random((20, 7, 2)))
    for cloud, median in results("ST_GeometricMedian(g, 1e-10, 100000)", clouds):
        nearby = shapely.points(np.array(median.coords) + 1e-3 * np.mgrid[-1:2, -1:2].reshape(2, -1).T)
        assert shapely.distance(nearby[:, None], shapely.get_parts(cloud)).sum(1).argmin() == 4


def test_no_grid_point_beats_the_largest_empty_circle(results):
    grid = shapely.points(np.mgrid[:40, :40].reshape(2, -1).T / 40)
    for cloud, circle in results(
        "ST_MaximumInscribedCircle(g)", shapely.multipoints(np.random.default_rng(4).random((8, 9, 2)))
    ):
        center, nearest, radius = circle.values() if isinstance(circle, dict) else circle
        assert radius == pytest.approx(cloud.distance(center)) == center.distance(nearest)
        assert cloud.convex_hull.distance(center) < 1e-9
        assert shapely.distance(cloud, grid[shapely.contains(cloud.convex_hull, grid)]).max() < radius + 1e-3


def test_random_points_are_inside_even_a_sliver(results):
    sliver = shapely.Polygon([(0, 0), (1, 1), (1, 1 + 1e-8)])
    for area, points in results("ST_GeneratePoints(g, 50)", [sliver, *areas(5, 5)]):
        assert len(set(points.geoms)) == 50 and area.covers(points)


@pytest.mark.parametrize("places", [-1, 0, 2])
def test_reducing_precision_matches_shapely(results, places):
    shapes = shapely.transform(geometries(np.random.default_rng(3), 150, missing=0), lambda xy: xy * 3.217)
    rows = results(f"ST_ReducePrecision(g, {places})", shapes[shapely.is_valid(shapes)])
    assert len(rows) > 100
    for shape, rounded in rows:
        assert rounded.equals_exact(shapely.set_precision(shape, 10.0**-places), 0)


def test_the_buffer_of_a_closed_line_that_crosses_itself_has_no_gap(embedded):
    line = shapely.from_wkt("LINESTRING (3 0, 3 1, 2 0, 2 2, 3 0)")
    xy = shapely.get_coordinates(line)
    around_edges = shapely.union_all(shapely.buffer(shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1)), 0.7))
    g = f"ST_GeomFromWKT('{line}')"
    for buffer in embedded.sql(f"SELECT ST_Buffer({g}, 0.7), ST_Buffer({g}, 0.7, false, 'quad_segs=16')").first():
        assert buffer.symmetric_difference(around_edges).area < 0.01 * around_edges.area
