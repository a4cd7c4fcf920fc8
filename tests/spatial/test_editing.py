"""Editors, affine maps, linear referencing and measures against Shapely, pyproj and brute force."""

import numpy as np
import pyproj
import pytest
import shapely
import shapely.affinity
from geometries import geometries, with_extra_ordinates


@pytest.fixture
def computed(embedded, make_view):
    """The value of each SQL expression, for the rows of some columns."""

    def compute(expressions, **columns):
        make_view(embedded, "t", **columns)
        return list(zip(*embedded.sql(f"SELECT {', '.join(expressions)} FROM t").collect()))

    return compute


def shapes(seed, **options):
    made = geometries(np.random.default_rng(seed), 200, **options)
    return made[~shapely.is_missing(made)]


def test_edited_vertices_equal_shapelys(computed):
    plain = shapes(1)
    stored = [with_extra_ordinates(shape, ["", "Z", "M", "ZM"][row % 4]) for row, shape in enumerate(plain)]
    expected = {
        "ST_Affine(g, 1, 2, 3, 4, 5, 6)": [shapely.affinity.affine_transform(g, range(1, 7)) for g in plain],
        "ST_FlipCoordinates(g)": shapely.transform(plain, lambda xy: xy[:, ::-1]),
        "ST_Reverse(g)": shapely.reverse(plain),
        "ST_ForcePolygonCW(g)": shapely.orient_polygons(plain, exterior_cw=True),
        "ST_ForcePolygonCCW(g)": shapely.orient_polygons(plain),
        "ST_Force2D(ST_Force4D(g))": plain,
    }
    for (sql, wanted), actual in zip(expected.items(), computed(expected, g=stored)):
        assert shapely.equals_exact(actual, wanted, 1e-9).all(), sql
        if "Force2D" not in sql:
            extras = [shapely.get_coordinates(g, include_z=True, include_m=True)[:, 2:] for g in (actual, stored)]
            np.testing.assert_array_equal(*extras)


def test_places_on_lines_equal_shapelys(computed):
    lines, points = (
        shapes(2, kinds=["line", "multiline"], missing=0),
        shapely.points(np.random.default_rng(2).uniform(0, 8, (200, 2))),
    )
    calls = ["ST_LineInterpolatePoint(g, 0.37)", "ST_LineLocatePoint(g, gp)", "ST_LineSubstring(g, 0.2, 0.9)"]
    places, fractions, stretches = computed(calls, g=lines, gp=points)
    assert shapely.equals_exact(places, shapely.line_interpolate_point(lines, 0.37, normalized=True), 1e-9).all()
    nearest = shapely.line_interpolate_point(lines, np.array(fractions) - 1e-14, normalized=True)
    is_single = (shapely.get_num_geometries(lines) == 1) & (np.array(fractions) > 0)
    np.testing.assert_allclose(shapely.distance(nearest, points)[is_single], shapely.distance(lines, points)[is_single])
    np.testing.assert_allclose(shapely.length(stretches), 0.7 * shapely.length(lines))


def test_segments_are_cut_as_shapely_cuts_them(computed):
    lines = shapely.linestrings(np.random.default_rng(3).uniform(0, 9, (100, 5, 2)))
    (actual,) = computed(["ST_Segmentize(g, 0.7)"], g=lines)
    assert shapely.equals_exact(actual, shapely.segmentize(lines, 0.7), 1e-9).all()


def test_tilting_two_flat_shapes_keeps_their_distance(computed):
    a, b = shapes(4, missing=0), shapes(5, missing=0)
    tilted = [f"ST_RotateY(ST_RotateX(ST_Force3D({g}, {z}), 0.7), 1.1)" for g, z in (("ga", 0), ("gb", 2))]
    least, most = computed([f"ST_3DDistance({', '.join(tilted)})", "ST_MaxDistance(ga, gb)"], ga=a, gb=b)
    np.testing.assert_allclose(least, np.hypot(shapely.distance(a, b), 2))
    gaps = [shapely.get_coordinates(p)[:, None] - shapely.get_coordinates(q) for p, q in zip(a, b)]
    np.testing.assert_allclose(most, [np.linalg.norm(gap, axis=2).max() for gap in gaps])


def test_spheroid_measures_equal_pyprojs(computed):
    polygons, geod = shapes(6, kinds=["polygon", "multipolygon"], missing=0), pyproj.Geod(ellps="WGS84")
    areas, perimeters = computed(["ST_AreaSpheroid(g)", "ST_Perimeter(g, true)"], g=polygons)
    np.testing.assert_allclose(areas, [geod.geometry_area_perimeter(g)[0] for g in shapely.orient_polygons(polygons)])
    np.testing.assert_allclose(perimeters, [geod.geometry_length(g.boundary) for g in polygons])


@pytest.mark.parametrize(
    "condition",
    [
        "ST_OrderingEquals(a.g, b.g)",
        "ST_EqualsExact(a.g, b.g, b.id / 20)",
        "ST_3DDWithin(a.g, b.g, 1.5)",
        "ST_3DDistance(a.g, b.g) < 2",
        "3 >= ST_MaxDistance(a.g, b.g)",
        "ST_Relate(a.g, b.g, 'F***T****')",
    ],
)
def test_an_inexact_search_is_indexed_and_misses_no_pair(embedded, make_view, condition):
    made = geometries(np.random.default_rng(7), 60)
    make_view(
        embedded, "t", id=np.arange(60), g=[with_extra_ordinates(g, "Z" * (row % 2)) for row, g in enumerate(made)]
    )
    join = f"SELECT a.id, b.id FROM t a JOIN t b ON {condition}"
    assert "SpatialIndex" in embedded.sql(f"EXPLAIN {join}").collect()[0].plan
    every_pair = embedded.sql(f"SELECT a.id, b.id, {condition} FROM t a, t b").collect()
    assert (
        sorted(map(tuple, embedded.sql(join).collect())) == sorted((a, b) for a, b, holds in every_pair if holds) != []
    )
