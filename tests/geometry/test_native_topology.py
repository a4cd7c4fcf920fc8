"""Validity, simplicity, boundaries and the constructions that kernels ask of GEOS, against Shapely."""

import os
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import shapely
from geometries import KINDS, geometries, with_extra_ordinates

from coconino.geometry.geos.sanitising import without_empty_members
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.parts import carry_ordinates
from coconino.spatial.topics.normalization import normalize

pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
ROUNDS = int(os.environ.get("COCONINO_TEST_ROUNDS", "1"))  # raise it for a longer search


def call(name, *arguments):
    stored = [pa.array(shapely.to_wkb(x, include_srid=True)) if x.dtype == object else x for x in arguments]
    return kernel_of(name)(*stored).to_pylist()


def assert_same(found, expected):
    def texts(shapes):
        flat = np.where(shapely.is_empty(shapes), shapely.force_2d(shapes), shapes)  # GEOS gives some a Z
        return [*zip(shapely.get_srid(shapes), shapely.to_wkt(flat, rounding_precision=-1))]

    assert texts(shapely.from_wkb(found)) == texts(expected)


def varied(seed, kinds=KINDS):
    rng = np.random.default_rng(seed)
    shapes = geometries(rng, 150 * ROUNDS, kinds, extent=5)
    shapes[shapely.is_missing(shapes)] = shapely.box(0, 0, 9, 9)
    tags = rng.choice(["", "Z", "M", "ZM"], len(shapes), p=[0.85, 0.05, 0.05, 0.05])
    return shapely.set_srid(list(map(with_extra_ordinates, shapes, tags)), 4326)


@pytest.fixture(scope="module")
def tangles():
    """Paths on a lattice, which touch and fold; squares that nest in every way; and long rings with a stray vertex."""
    rng, count = np.random.default_rng(3), 600 * ROUNDS
    shapes = [*varied(1), *shapely.from_wkt(["LINESTRING (1 1, 1 1)", "POINT (inf 0)", "POLYGON ((0 0, 1 1, 0 0))"])]
    for size in range(3, 8):
        xy = rng.integers(0, rng.integers(3, 12, (count, 1, 1)), (count, size, 2))
        lines = shapely.linestrings(xy)
        shapes += [*lines, *shapely.polygons(xy), *shapely.linestrings(xy[:, [*range(size), 0]])]
        shapes += [*shapely.multilinestrings(lines.reshape(-1, 2))]
    centres = rng.choice([0, 0, 0, 40], (count * 12, 1)) + rng.uniform(0, 0.5, (count * 12, 2))
    radii = rng.integers(1, 19, (count * 12, 1))
    rings = shapely.get_exterior_ring(shapely.box(*(centres - radii).T, *(centres + radii).T)).reshape(-1, 3)
    polygons = np.array([shapely.polygons(each[0], each[1 : rng.integers(1, 4)].tolist() or None) for each in rings])
    shapes += [*polygons, *shapely.multipolygons(polygons.reshape(-1, 2))]
    for size in rng.integers(15, 400, count // 4):
        angles = np.linspace(0, 2 * np.pi, size, endpoint=False)
        xy = rng.uniform(2, 3, (size, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        xy[rng.integers(size)] = xy[rng.integers(size)] * rng.choice([0.5, 1, 1.5])
        shapes += [shapely.polygons(xy, [[(0, 0), (0.1, 0), (0, 0.1)]]), shapely.linestrings(xy)]
    return np.array(shapes)


def test_validity(tangles):
    assert not [each.wkt for each in tangles[call("ST_IsValid", tangles) != shapely.is_valid(tangles)]]


def test_simplicity(tangles):
    def is_simple(shape):
        return all(map(is_simple, shape.geoms)) if shape.geom_type == "GeometryCollection" else shape.is_simple

    assert not [each.wkt for each, found in zip(tangles, call("ST_IsSimple", tangles)) if found != is_simple(each)]


def test_boundary(tangles):
    shapes = tangles[(shapely.get_type_id(tangles) != shapely.GeometryType.GEOMETRYCOLLECTION)]
    shapes = np.r_[shapes[:150], shapes[150::9]]
    assert_same(call("ST_Boundary", shapes), shapely.set_srid(shapely.boundary(shapes), shapely.get_srid(shapes)))


@pytest.mark.parametrize("name", ["intersection", "difference", "union"])
def test_overlay(name):
    a, b, nothing = varied(2), varied(3), np.array(shapely.Polygon())
    apart, holds, held = shapely.disjoint(a, b), shapely.contains(a, b), shapely.within(a, b)
    is_plain = (shapely.get_type_id([a, b]) != shapely.GeometryType.GEOMETRYCOLLECTION).all(axis=0)
    holds, held = holds & is_plain, held & is_plain  # Sedona's shortcuts are not defined for collections
    rows, expected = ~apart | (name == "union"), a.copy()
    expected[rows] = carry_ordinates(getattr(shapely, name)(a[rows], b[rows]), a[rows], b[rows])
    if name != "union":
        shortcuts = [nothing, b, a] if name == "intersection" else [a, np.where(held, nothing, expected), nothing]
        expected = np.select([apart, holds, held], shortcuts, expected)
    assert_same(call(f"ST_{name}", a, b), shapely.set_srid(expected, 4326))


def test_buffer_and_simplification():
    shapes = varied(4)
    filled = without_empty_members(shapes)
    amounts = np.random.default_rng(5).uniform(0, 2, len(shapes))
    assert_same(call("ST_Buffer", shapes, amounts - 0.5), shapely.buffer(shapes, amounts - 0.5, quad_segs=8))
    for name, is_safe in (("ST_Simplify", False), ("ST_SimplifyPreserveTopology", True)):
        expected = carry_ordinates(shapely.simplify(filled, amounts, preserve_topology=is_safe), shapes)
        assert_same(call(name, shapes, amounts), shapely.set_srid(expected, 4326))


@pytest.mark.parametrize("vertices", [2, 3, 12, 256, 257])
def test_lines_that_touch_themselves_are_simplified_as_by_geos(vertices):
    rng, count = np.random.default_rng(vertices), 10_000 * ROUNDS // (vertices + 10)
    steps = [rng.integers(-1, 2, (count, vertices, 2)) / 10, rng.normal(0, 0.15, (count, vertices, 2))]
    lines = shapely.set_srid(shapely.linestrings(np.concatenate(steps).cumsum(axis=1)), 4326)
    amounts = rng.choice([0, 0.1, 0.3, 9], len(lines))
    expected = shapely.set_srid(shapely.simplify(lines, amounts), 4326)
    assert_same(call("ST_SimplifyPreserveTopology", lines, amounts), expected)


def test_members_vertices_and_segments(embedded, make_view):
    shapes = varied(6)
    make_view(embedded, "dumped", id=range(len(shapes)), g=shapes)
    query = "SELECT ST_Dump(g), ST_DumpPoints(g), ST_LineSegments(g) FROM dumped ORDER BY id"
    for shape, (members, vertices, segments) in zip(shapes, embedded.sql(query).collect(), strict=True):
        xyzm = ordinates(shape)
        assert [each.wkt for each in members] == [each.wkt for each in shapely.get_parts(shape)]
        assert ordinates(vertices) == xyzm
        is_line = shape.geom_type == "LineString"
        assert [ordinates(each) for each in segments if not each.is_empty] == [*map(list, pairwise(xyzm * is_line))]
        assert set(shapely.get_srid([*members, *vertices, *segments])) <= {4326}


def ordinates(shapes):
    return np.nan_to_num(shapely.get_coordinates(shapes, include_z=True, include_m=True), nan=-1).tolist()


def test_normal_form_does_not_depend_on_the_order_of_members():
    shapes = normalize(varied(7, ("multipoint", "multiline", "multipolygon", "collection")))
    shapes = shapely.force_2d(shapes[~shapely.is_empty(shapes) & (shapely.get_type_id(shapes) > 3)])
    turned = np.array([type(each)(list(shapely.reverse(shapely.get_parts(each)[::-1]))) for each in shapes])
    assert shapely.to_wkt(normalize(turned)).tolist() == shapely.to_wkt(shapes).tolist()


def test_rings_are_those_of_shapely(tangles):
    is_line = shapely.get_type_id(tangles) == shapely.GeometryType.LINESTRING
    expected = np.where(is_line, shapely.is_ring(tangles), None).tolist()
    assert call("ST_IsRing", tangles) == expected and set(expected) == {True, False, None}


def test_even_an_invalid_geometry_equals_itself(tangles):
    assert all(call("ST_Equals", tangles, tangles))
