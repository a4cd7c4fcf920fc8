"""Native accessors and bounds against Shapely, and text formats against their own readers and Shapely's."""

import numpy as np
import pytest
import shapely
from geometries import geometries, with_extra_ordinates

from coconino.spatial.topics.geohash import ALPHABET


@pytest.fixture
def select(embedded, make_view):
    """Gives each seeded geometry, followed by the values of some expressions of it."""

    def run(expressions, tags=("", "Z", "M", "ZM"), missing=0.05):
        rng = np.random.default_rng(5)
        shapes = [each for each in geometries(rng, 200, missing=missing) if each is not None]
        shapes = [
            shapely.set_srid(with_extra_ordinates(each, rng.choice(tags)), rng.choice([0, 4326])) for each in shapes
        ]
        make_view(embedded, "shapes", g=shapes, id=list(range(len(shapes))))
        rows = embedded.sql(f"SELECT {expressions} FROM shapes ORDER BY id").collect()
        return [(shape, *row) for shape, row in zip(shapes, rows, strict=True)]

    return run


def same(ours, theirs):
    return ours is theirs is None or shapely.to_wkt(ours, -1) == shapely.to_wkt(theirs, -1)


def test_bounds_agree_with_shapely(select):
    for shape, *bounds, z, m in select("ST_XMin(g), ST_YMin(g), ST_XMax(g), ST_YMax(g), ST_ZMax(g), ST_MMin(g)"):
        assert bounds == ([None] * 4 if shape.is_empty else list(shape.bounds))
        assert (z, m) == (7 if shape.has_z else None, 7 if shape.has_m else None)


def test_properties_agree_with_shapely(select):
    for shape, name, dimension, members, clockwise in select(
        "ST_GeometryType(g), ST_Dimension(g), ST_NumGeometries(g), ST_IsPolygonCW(g)"
    ):
        assert (name, dimension) == (f"ST_{shape.geom_type}", shapely.get_dimensions(shape))
        assert members == len(getattr(shape, "geoms", [shape]))
        assert clockwise == ("Polygon" in name and same(shape, shapely.orient_polygons(shape, exterior_cw=True)))


def test_parts_agree_with_shapely(select):
    for shape, member, vertex, hole, points in select(
        "ST_GeometryN(g, 1), ST_PointN(g, -2), ST_InteriorRingN(g, 0), ST_Points(g)"
    ):
        assert same(member, shapely.get_geometry(shape, 1))
        assert same(vertex, shapely.get_point(shape, -2))
        np.testing.assert_array_equal(*(vertices(each) for each in (hole, shapely.get_interior_ring(shape, 0))))
        np.testing.assert_array_equal(vertices(points), vertices(shape))
        assert {shapely.get_srid(each) for each in (member, vertex, hole, points) if each is not None} == {
            shapely.get_srid(shape)
        }


def vertices(shape):
    return shapely.get_coordinates(shape, include_z=True, include_m=True)


def test_text_formats_are_read_back_exactly(select):
    for shape, text, from_json, from_gml, from_kml in select(
        "ST_AsGeoJSON(g), ST_GeomFromGeoJSON(ST_AsGeoJSON(g)), "
        "ST_GeomFromGML(ST_AsGML(g)), ST_GeomFromKML(ST_AsKML(g))",
        tags=("", "Z"),
        missing=0,
    ):
        assert all(same(each, shape) for each in (shapely.from_geojson(text), from_json, from_gml))
        np.testing.assert_array_equal(vertices(from_kml), vertices(shape))


def test_a_geohash_interleaves_the_bits_of_its_cell(embedded, make_view):
    columns, rows = np.random.default_rng(5).integers(0, 2**20, (2, 100))
    width, height = 360 / 2**20, 180 / 2**20
    west, south = columns * width - 180, rows * height - 90
    make_view(embedded, "corners", g=shapely.points(west, south), id=list(range(100)))
    found = embedded.sql("SELECT ST_GeoHash(g, 8), ST_GeomFromGeoHash(ST_GeoHash(g, 8)) FROM corners ORDER BY id")
    for (geohash, cell), column, row, x, y in zip(found.collect(), columns, rows, west, south, strict=True):
        bits = "".join(f"{ALPHABET.index(character):05b}" for character in geohash)
        assert (int(bits[::2], 2), int(bits[1::2], 2)) == (column, row)
        assert cell.bounds == (x, y, x + width, y + height)
