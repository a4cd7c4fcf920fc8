"""A cover holds the cell of every point of its geometry, and little else."""

import h3.api.basic_int as h3
import numpy as np
import pytest
import shapely
from geometries import geometries

GRIDS = {
    "bing": ("ST_BingTileCellIDs({}, 8)", "ST_BingTileToGeom"),
    "h3": ("ST_H3CellIDs({}, 3, true)", "ST_H3ToGeom"),
    "s2": ("ST_S2CellIDs({}, 7)", "ST_S2ToGeom"),
}


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("corner", [(-4.3, -4.1), (40.2, 31.3), (164.9, -77.7)])
def test_a_cover_is_complete_and_close(embedded, make_view, grid, corner):
    cover, to_polygons = GRIDS[grid]
    shapes = shapely.transform(geometries(np.random.default_rng(1), 20, missing=0), lambda xy: xy + corner)
    samples = [shapely.extract_unique_points(shapely.segmentize(shape, 0.037)) for shape in shapes]
    make_view(embedded, "shapes", g=shapes, g2=samples)
    cells, sampled = cover.format("g"), cover.format("g2")
    rows = embedded.sql(f"SELECT g, {cells}, {sampled}, {to_polygons}({cells}) FROM shapes").collect()
    for shape, ids, needed, polygons in rows:
        assert len(set(ids)) == len(ids) and set(needed) <= set(ids)
        assert shapely.union_all(polygons).buffer(0.03).covers(shape)
        assert grid == "h3" or shapely.dwithin(shape, polygons, 0.05).all()


def test_s2_covers_lines_near_the_poles_and_the_date_line(embedded, make_view):
    rng = np.random.default_rng(2)
    lines = shapely.linestrings(
        rng.uniform(-190, 190, (30, 2)), rng.uniform(80, 90, (30, 2)) * rng.choice([-1, 1], (30, 1))
    )
    make_view(embedded, "lines", g=lines, g2=shapely.extract_unique_points(shapely.segmentize(lines, 0.2)))
    for level in (0, 2, 7):
        for ids, needed in embedded.sql(
            f"SELECT ST_S2CellIDs(g, {level}), ST_S2CellIDs(g2, {level}) FROM lines"
        ).collect():
            assert set(needed) <= set(ids)


def test_h3_fills_polygons_as_the_library_does(embedded, make_view):
    make_view(embedded, "shapes", g=geometries(np.random.default_rng(3), 10, ("polygon",), missing=0))
    for polygon, ids in embedded.sql("SELECT g, ST_H3CellIDs(g, 4, false) FROM shapes").collect():
        assert ids == sorted(h3.geo_to_cells(polygon, 4))


@pytest.mark.parametrize("level", [0, 4, 15])
def test_h3_distance_is_near_the_great_circle_where_the_library_gives_up(embedded, make_view, level):
    ends = np.random.default_rng(4).uniform([-80, -180], [80, 180], (20, 2, 2)).tolist()
    make_view(
        embedded, "pairs", **{key: [h3.latlng_to_cell(*pair[i], level) for pair in ends] for i, key in enumerate("ab")}
    )
    for a, b, steps in embedded.sql("SELECT a, b, ST_H3CellDistance(a, b) FROM pairs").collect():
        kilometres = h3.great_circle_distance(h3.cell_to_latlng(a), h3.cell_to_latlng(b))
        assert steps == pytest.approx(kilometres / h3.average_hexagon_edge_length(level) / 1.6, rel=0.3, abs=1)
