"""Cutting geometries up, or dissolving them, loses nothing and repeats nothing."""

import numpy as np
import pytest
import shapely
from geometries import geometries, with_extra_ordinates

from coconino.errors import GeometryError


@pytest.mark.parametrize("limit", [5, 32])
def test_subdivided_pieces_are_small_and_add_up(embedded, make_view, limit):
    shapes = geometries(np.random.default_rng(1), 60, ("polygon", "multipolygon", "detailed"), missing=0)
    make_view(embedded, "shapes", g=shapes)
    for shape, pieces in embedded.sql(f"SELECT g, ST_SubDivide(g, {limit}) FROM shapes").collect():
        measure = shapely.area if shape.area else shapely.length
        assert shapely.get_num_coordinates(pieces).max() <= limit
        assert measure(pieces).sum() == pytest.approx(measure(shape))
        assert measure(shapely.union_all(pieces)) == pytest.approx(measure(shape))


def test_subdividing_repeats_no_point_on_a_cut(embedded, make_view):
    lattice = shapely.multipoints(np.mgrid[:5, :5].reshape(2, -1).T)
    make_view(embedded, "shapes", g=[lattice])
    ((pieces,),) = embedded.sql("SELECT ST_SubDivide(g, 5) FROM shapes").collect()
    assert shapely.get_num_coordinates(pieces).max() <= 5
    assert sorted(shapely.get_coordinates(pieces).tolist()) == shapely.get_coordinates(lattice).tolist()


def test_split_pieces_add_up(embedded, make_view):
    rng = np.random.default_rng(2)
    shapes = geometries(rng, 200, ("line", "polygon", "multipolygon"), missing=0)
    make_view(embedded, "pairs", g=shapes, g2=geometries(rng, 200, ("multipoint", "line", "polygon"), missing=0))
    for shape, blade, pieces in embedded.sql("SELECT g, g2, ST_Split(g, g2) FROM pairs").collect():
        if shape.area and blade.geom_type == "MultiPoint":
            assert pieces is None
        elif shape.area:
            assert pieces.area == pytest.approx(shape.area)
        elif shape.is_simple:
            assert pieces.length == pytest.approx(shape.length)


@pytest.mark.parametrize(
    "call", ["ST_Union(g, b)", "ST_Difference(g, b)", "ST_Split(g, b)", "element_at(ST_SubDivide(g, 5), 1)"]
)
def test_every_vertex_keeps_z_and_m(embedded, make_view, call):
    shapes = geometries(np.random.default_rng(3), 20, ("line", "polygon"), missing=0)
    make_view(embedded, "shapes", g=[with_extra_ordinates(shape, "ZM") for shape in shapes])
    rows = embedded.sql(f"SELECT {call} FROM (SELECT g, ST_MakeEnvelope(2, 2, 5, 5) AS b FROM shapes)").collect()
    vertices = shapely.get_coordinates([row[0] for row in rows], include_z=True, include_m=True)
    assert len(vertices) and np.allclose(vertices[:, 2:], 7)


def test_dissolving_scattered_polygons_is_a_plain_union(embedded, make_view):
    rng = np.random.default_rng(4)
    keys = rng.integers(6, size=1500)
    x, y = rng.integers(0, 3 + 12 * keys, (2, 1500))  # from one solid block to mostly lone boxes
    boxes = shapely.set_srid(shapely.box(x, y, x + 1, y + 2), 4326)
    extras = shapely.from_wkt(
        ["LINESTRING (-5 0, -4 0)", "POLYGON EMPTY", "MULTIPOLYGON (EMPTY, ((0 0, 9 0, 0 9, 0 0)))"]
    )
    keys, shapes = np.append(keys, [3, 4, 5]), np.append(boxes, shapely.set_srid(extras, 4326))
    make_view(embedded, "shapes", k=keys, g=shapes)
    rows = embedded.sql("SELECT k, ST_Union_Agg(g), ST_IsPolygonCW(ST_Union_Agg(g)) FROM shapes GROUP BY k").collect()
    assert len(rows) == 6
    for key, union, is_clockwise in rows:
        expected = shapely.union_all(shapes[keys == key])
        assert union.equals(expected) and shapely.get_num_geometries(union) == shapely.get_num_geometries(expected)
        assert shapely.get_srid(union) == 4326 and is_clockwise == (key != 3)
    make_view(embedded, "shapes", g=[*boxes[:50], shapely.from_wkt("POLYGON ((-4 0, -2 2, -2 0, -4 2, -4 0))")])
    with pytest.raises(GeometryError, match="ST_MakeValid"):
        embedded.sql("SELECT ST_Union_Agg(g) FROM shapes").collect()
