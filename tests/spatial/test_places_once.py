"""Functions that find places on a line give each once, also where edges meet or the line comes back."""

import itertools
from fractions import Fraction

import numpy as np
import shapely


def measured_lines(count):
    """They go back and forth, and M is a multiple of X, so that one M is often at one place several times."""
    rng = np.random.default_rng(3)
    for _ in range(count):
        x, y = rng.choice([0, 4, 8], (2, rng.integers(2, 7)))
        yield np.c_[x, y * (rng.random() < 0.5), 2 * x].tolist()


def places_of(vertices, measure):
    for (ax, ay, am), (bx, by, bm) in itertools.pairwise(vertices):
        if min(am, bm) <= measure <= max(am, bm):
            share = Fraction(measure - am, bm - am) if am != bm else Fraction(1, 2)
            yield [ax + share * (bx - ax), ay + share * (by - ay)]


def test_locate_along_never_repeats_the_place_before(embedded, make_view):
    lines = list(measured_lines(400))
    texts = ["LINESTRING M (" + ", ".join(f"{x} {y} {m}" for x, y, m in line) + ")" for line in lines]
    make_view(embedded, "t", id=range(len(lines)), wkt=texts)
    for measure in (0, 4, 8):
        rows = embedded.sql(f"SELECT ST_LocateAlong(ST_GeomFromWKT(wkt), {measure}) FROM t ORDER BY id").collect()
        for line, (found,) in zip(lines, rows, strict=True):
            expected = [place for place, _ in itertools.groupby(places_of(line, measure))]
            assert shapely.get_coordinates(found).tolist() == expected, line


def test_a_line_is_cut_once_at_each_point(embedded, make_view):
    lines = shapely.remove_repeated_points([shapely.LineString(np.array(each)[:, :2]) for each in measured_lines(100)])
    lines = lines[shapely.length(lines) > 0]
    make_view(embedded, "t", id=range(len(lines)), g=lines)
    blade = "ST_GeomFromWKT('MULTIPOINT (4 0, 4 0, 2 0, 2 0, 0 0, 4 4, 6 6)')"
    for line, (cut,) in zip(lines, embedded.sql(f"SELECT ST_Split(g, {blade}) FROM t ORDER BY id").collect()):
        assert np.isclose(cut.length, line.length) and (shapely.length(cut.geoms) > 0).all(), (line.wkt, cut.wkt)
        assert shapely.equals_exact(shapely.remove_repeated_points(cut), cut), (line.wkt, cut.wkt)
