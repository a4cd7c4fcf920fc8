"""ST_Relate and the predicates against the definition of the DE-9IM matrix, where shapes touch and overlap most."""

import re

import numpy as np
import pytest
import shapely
from exact_relate import exact_relate
from shapely.affinity import translate

# What each predicate asks of the matrix, by the OGC's Simple Features. Crosses and overlaps depend on the dimensions.
PATTERNS = {
    "ST_Intersects": "(?!FF.FF).*",
    "ST_Contains": "[012].....FF.",
    "ST_Within": "[012].F..F...",
    "ST_Covers": "(?!FF.FF)......FF.",
    "ST_CoveredBy": "(?!FF.FF)..F..F...",
    "ST_Touches": "(?!FF.FF)F.*",
    "ST_Equals": "[012].F..FFF.",
}


def expected_predicates(matrix, a, b):
    first, second = shapely.get_dimensions([a, b])
    crosses = "[012].[012].*" if first < second else "[012].....[012].." if first > second else "0.*" * int(first == 1)
    overlaps = ("1" if first == 1 else "[012]") + ".[012]...[012].." if first == second else ""
    return [bool(re.fullmatch(pattern, matrix)) for pattern in (*PATTERNS.values(), crosses, overlaps)]


def random_shape(rng, kind):
    """On a grid of four by four, with repeated vertices, and lines that close, cross and retrace themselves."""

    def several(kinds):
        return [random_shape(rng, rng.choice(kinds)) for _ in range(rng.integers(2, 4))]

    while True:
        vertices = rng.integers(0, 4, (20 if kind == "long line" else rng.integers(3, 5), 2))
        if kind == "point":
            shape = shapely.Point(vertices[0])
        elif kind in ("line", "long line"):
            shape = shapely.LineString([*vertices, vertices[0]] if rng.random() < 0.2 else vertices[rng.integers(2) :])
        elif kind == "polygon":
            shape = shapely.Polygon(vertices)
        elif kind == "tile":
            shape = shapely.box(*vertices[0] // 2 * 2, *vertices[0] // 2 * 2 + 2)
        elif kind == "frame":
            shape = shapely.Polygon(shapely.box(-1, -1, 3, 4).exterior, [vertices])
        elif kind in ("points", "lines", "polygons"):
            shape = getattr(shapely, f"multi{kind.replace('lines', 'linestrings')}")(several([kind[:-1]]))
        else:
            shape = shapely.GeometryCollection(several(["tile"] if kind == "tiles" else KINDS[:7]))
        if shape.is_valid:
            return shape


KINDS = ["point", "line", "polygon", "tile", "points", "lines", "polygons", "frame", "lines", "tiles", "mixed", "mixed"]


def check_pairs(session, make_view, pairs, move=lambda xy: xy):
    a, b = shapely.transform(np.array(pairs), move).T
    make_view(session, "pairs", id=range(len(pairs)), ga=a, gb=b)
    calls = ", ".join(f"{name}(ga, gb)" for name in ("ST_Relate", *PATTERNS, "ST_Crosses", "ST_Overlaps"))
    for pair, row in zip(pairs, session.sql(f"SELECT {calls} FROM pairs ORDER BY id").collect(), strict=True):
        matrix = exact_relate(*pair)
        assert list(row) == [matrix, *expected_predicates(matrix, *pair)], [shape.wkt for shape in pair]


def random_pairs(seed, count, kinds=KINDS):
    rng = np.random.default_rng(seed)
    pairs = [[random_shape(rng, rng.choice(kinds)) for _ in range(2)] for _ in range(count)]
    return [(a, translate(b, rng.choice([0, 0, 0, 2, 3, 9]))) for a, b in pairs]


@pytest.mark.parametrize(
    ("count", "move"),
    [
        (300, lambda xy: xy),
        (200, lambda xy: xy @ [[100_000_007, 3], [99_999_989, 30_000_001]] + 2.0**40),  # float products are rounded
        (100, lambda xy: xy * 2.0**-1070),
        (101, lambda xy: xy * (2.0**1019, 2.0**-30)),
    ],
    ids=["small", "sheared", "tiny", "huge"],
)
@pytest.mark.slow
def test_random_pairs(embedded, make_view, count, move):
    check_pairs(embedded, make_view, random_pairs(count, count), move)


def test_lines_of_several_runs_of_edges(embedded, make_view):
    check_pairs(embedded, make_view, random_pairs(1, 12, ["long line", "mixed"]))


def test_joined_lines_and_mixed_collections(sedona, make_view):
    square = "POLYGON ((0 0, 2 0, 2 2, 0 2, 0 0))"
    pairs = [
        ("POINT (9 9)", "MULTILINESTRING ((0 0, 1 1, 0 0), (2 0, 3 0))"),
        ("LINESTRING (7 7, 8 9)", "MULTILINESTRING ((1 0, 2 0), (2 0, 3 0), (0 0, 1 0))"),
        (f"GEOMETRYCOLLECTION (POINT (5 5), {square})", "POLYGON ((0 0, 1 0, 1 1, 0 0))"),
        (f"GEOMETRYCOLLECTION ({square}, POLYGON ((2 0, 4 0, 4 2, 2 2, 2 0)))", "LINESTRING (2 0, 2 2)"),
        ("GEOMETRYCOLLECTION (POLYGON EMPTY, POINT (1 1))", square),
        ("MULTILINESTRING EMPTY", square),
    ]
    check_pairs(sedona, make_view, shapely.from_wkt(pairs))


def test_a_join_gives_the_same_answers(embedded, make_view):
    left, right = zip(*random_pairs(2, 14))
    make_view(embedded, "a", id=range(len(left)), g=left)
    make_view(embedded, "b", id=range(len(right)), g=right)
    matrices = {(i, j): exact_relate(a, b) for i, a in enumerate(left) for j, b in enumerate(right)}
    for name in ("ST_Covers", "ST_Within", "ST_Touches"):
        rows = embedded.sql(f"SELECT a.id, b.id FROM a JOIN b ON {name}(a.g, b.g)").collect()
        assert sorted(map(tuple, rows)) == [ids for ids, text in matrices.items() if re.fullmatch(PATTERNS[name], text)]
