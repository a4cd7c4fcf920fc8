"""Geography against pyproj on a sphere, and its joins against the same condition on every pair."""

from itertools import pairwise

import numpy as np
import pyproj
import pytest
import shapely

from coconino.errors import AnalysisException
from coconino.types import Geography

GLOBE = pyproj.Geod(a=6371008, b=6371008)


def stars(seed, count, radius):
    """Simple polygons of either winding, anywhere on the globe, and their centres."""
    random = np.random.default_rng(seed)
    centres = np.column_stack([random.uniform(-180, 180, count), np.degrees(np.arcsin(random.uniform(-1, 1, count)))])
    centres[:3] = (180, 0), (0, 90), (-179, -80)
    bearings = (np.arange(7) + random.uniform(0, 0.9, (count, 7))) * 360 / 7 * random.choice([-1, 1], (count, 1))
    starts = np.repeat(centres[:, None], 7, axis=1)
    lon, lat, _ = GLOBE.fwd(starts[..., 0], starts[..., 1], bearings, random.uniform(0.3, 1, (count, 7)) * radius)
    return shapely.polygons(np.stack([lon, lat], axis=-1)), shapely.points(centres)


def along(ring, steps):
    xy = shapely.get_coordinates(ring)
    return np.concatenate([GLOBE.npts(*a, *b, steps, initial_idx=0, terminus_idx=0) for a, b in pairwise(xy)])


@pytest.mark.parametrize("radius", [20, 1e5, 6e6])
def test_measures_agree_with_pyproj(embedded, make_view, radius):
    polygons, centres = stars(1, 20, radius)
    far = shapely.points(
        np.column_stack(GLOBE.fwd(*shapely.get_coordinates(centres).T, [40] * 20, [2 * radius] * 20)[:2])
    )
    make_view(embedded, "t", id=range(20), g=polygons, g_ring=shapely.boundary(polygons), g_in=centres, g_out=far)
    g, ring, inside, outside = (f"ST_GeomToGeography({name})" for name in ("g", "g_ring", "g_in", "g_out"))
    rows = embedded.sql(
        f"SELECT ST_Area({g}), ST_Length({ring}), ST_Distance({g}, {outside}), ST_Contains({g}, {inside}), "
        f"ST_Envelope({g}, true), ST_Area(ST_Intersection({g}, {g})) FROM t ORDER BY id"
    ).collect()
    for polygon, point, (area, length, distance, holds_centre, envelope, overlap) in zip(polygons, far, rows):
        signed_area, perimeter = GLOBE.geometry_area_perimeter(polygon)
        assert (area, overlap, length) == pytest.approx((abs(signed_area), abs(signed_area), perimeter), rel=1e-4)
        dense = along(polygon.exterior, 300)
        nearest = GLOBE.inv(*dense.T, *np.tile([point.x, point.y], (len(dense), 1)).T)[2].min()
        assert distance == pytest.approx(nearest, rel=1e-4)
        assert holds_centre
        assert shapely.dwithin(envelope.geometry, shapely.points(dense), 1e-7).all()


CONDITIONS = [
    "ST_Intersects(a.g, b.g)",
    "ST_Contains(a.g, b.g)",
    "ST_Within(b.g, a.g)",
    "ST_Equals(a.g, b.g)",
    "ST_DWithin(a.g, b.g, 900000)",
    "ST_DWithin(b.g, a.g, b.id * 20000)",
    "ST_Distance(a.g, b.g) < 900000",
    "ST_Distance(a.g, b.g) / 1000 <= a.id * 30",
]


@pytest.mark.parametrize("threshold", ["10MB", "-1"])
def test_joins_use_an_index_and_give_the_rows_of_a_nested_loop(embedded, make_view, capsys, threshold):
    large, (small, points) = [*stars(2, 25, 3e6)[0], *stars(3, 3, 9.9e6)[0]], stars(4, 30, 5e5)
    for name, shapes in (("a", large), ("b", [*small, *points, large[5], shapely.Point(), None])):
        make_view(embedded, f"{name}_flat", id=range(len(shapes)), g=shapes)
        embedded.sql(f"SELECT id, ST_GeomToGeography(g) AS g FROM {name}_flat").createOrReplaceTempView(name)
    embedded.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    for condition in CONDITIONS:
        pairs = embedded.sql(f"SELECT a.id, b.id, {condition} FROM a CROSS JOIN b").collect()
        joined = embedded.sql(f"SELECT a.id, b.id FROM a JOIN b ON {condition}")
        assert sorted(map(tuple, joined.collect())) == sorted((a, b) for a, b, holds in pairs if holds) != []
        joined.explain()
        assert ("DistanceJoin" if threshold == "-1" else "BroadcastIndexJoin") in capsys.readouterr().out


@pytest.mark.parametrize("threshold", ["10MB", "-1"])
def test_nearest_geographies_are_refused(embedded, threshold):
    embedded.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    rows = "(SELECT array(ST_GeomToGeography(ST_Point(id, 0))) AS g FROM range(3))"
    for first in (rows, rows.replace("range(3)", "range(60000)")):  # so many rows are prefiltered first
        with pytest.raises(AnalysisException, match=r"its columns are geographies|ST_KNN cannot take \(geography"):
            embedded.sql(f"SELECT count(*) FROM {first} a JOIN {rows} b ON ST_KNN(a.g[0], b.g[0], 1)").collect()


def test_a_join_knows_the_geographies_of_a_dataframe(embedded):
    rows = [(x, Geography(shapely.Point(x, 0))) for x in (179.5, -179.5, 0.0)]
    embedded.createDataFrame(rows, ["x", "g"]).createOrReplaceTempView("t")
    joined = embedded.sql("SELECT a.x, b.x FROM t a JOIN t b ON ST_DWithin(a.g, b.g, 120000) AND a.x < b.x")
    assert [tuple(row) for row in joined.collect()] == [(-179.5, 179.5)]


def test_a_join_knows_geographies_that_were_cached_or_computed_once(embedded):
    rows = "SELECT ST_GeomToGeography(ST_Point(id * 180, 0)) AS g, rand() AS r FROM range(3)"
    embedded.sql(rows).cache().createOrReplaceTempView("cached")
    for name in ("cached", "once"):
        query = f"WITH once AS ({rows}) SELECT count(*) FROM {name} a JOIN {name} b ON ST_Intersects(a.g, b.g)"
        assert embedded.sql(query).collect()[0][0] == 5  # longitudes 0 and 360 are one place


def test_a_far_point_in_a_collection_does_not_hide_what_its_polygon_contains(embedded):
    outer = "ST_GeogFromWKT('GEOMETRYCOLLECTION (POINT (9 9), POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0)))')"
    inner = "ST_GeogFromWKT('POLYGON ((0 0, 2 0, 1 1, 0 0))')"
    assert tuple(embedded.sql(f"SELECT ST_Contains({outer}, {inner}), ST_Equals({outer}, {inner})").first()) == (
        True,
        False,
    )
