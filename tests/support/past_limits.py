"""Run by `test_limits.py`. Under a cap on memory, each case here must end as it says within its seconds of CPU."""

import resource
import signal
import sys

import numpy as np
import pyarrow as pa
import shapely

from coconino import SedonaContext
from coconino.errors import CoconinoError

resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
session = SedonaContext.builder().master("local[2]").getOrCreate()
BOX, LINE = "ST_MakeEnvelope(0, 0, 40, 40)", "ST_GeomFromWKT('LINESTRING (0 0, 40 40)')"
DOUBLINGS = ", ".join(f"t{i + 1} AS (SELECT * FROM t{i} UNION ALL SELECT * FROM t{i})" for i in range(40))
REFUSED = {
    f"SELECT ST_Segmentize({LINE}, 1e-9)": "more than 20,000,000 vertices",
    f"SELECT max(ST_NPoints(ST_Segmentize({LINE}, 1e-5 + id * 1e-12))) FROM range(2000)": "more than 4 GB",
    f"SELECT ST_HausdorffDistance({LINE}, {BOX}, 1e-9)": "more than 20,000,000 vertices",
    f"SELECT ST_GeneratePoints({BOX}, 2000000000)": "between 0 and 10000000",
    f"SELECT ST_Buffer({BOX}, 1, false, 'quad_segs=2000000000')": "at most 100000 segments",
    f"SELECT ST_Buffer(ST_Segmentize({BOX}, 0.1), 1, false, 'quad_segs=100000')": "more than 20,000,000 vertices",
    f"SELECT ST_OffsetCurve({LINE}, 1, 2000000000)": "at most 100000 segments",
    f"SELECT ST_MinimumBoundingCircle({LINE}, 2000000000)": "at most 100000 segments",
    f"SELECT ST_LabelPoint({BOX}, 100000)": "between 1 and 2000",
    f"SELECT ST_StraightSkeleton(ST_Segmentize({BOX}, 0.01))": "over 2000 vertices",
    f"SELECT ST_SubDivide({BOX}, 4)": "5 or more",
    f"SELECT ST_H3CellIDs({BOX}, 8, true)": "more than 5000000 cells",
    "SELECT ST_H3CellIDs(ST_GeomFromWKT('LINESTRING (0 0, 90 9)'), 15, false)": "more than 5000000 cells",
    "SELECT ST_H3KRing(617700169958293503, 100000, false)": "between 0 and 1290",
    f"SELECT ST_S2CellIDs({BOX}, 13)": "more than 5000000 cells",
    f"SELECT ST_S2CellIDs({LINE}, 30)": "more than 5000000 cells",
    f"SELECT ST_BingTileCellIDs({BOX}, 15)": "more than 5000000 cells",
    "SELECT ST_GeomFromWKT(concat(repeat('GEOMETRYCOLLECTION (', 1000000), 'POINT (1 2)'))": "more than 100 deep",
    """SELECT ST_GeomFromGeoJSON(repeat('{"type": "GeometryCollection", "geometries": [', 1000000))""": "deep",
    "SELECT ST_GeomFromKML(concat(repeat('<MultiGeometry>', 9999), repeat('</MultiGeometry>', 9999)))": "100 deep",
    f"SELECT aggregate(sequence(1, 100000), {LINE}, (g, i) -> ST_Collect(g, {BOX}))": "more than 100 deep",
    f"SELECT {'abs(' * 201}1{')' * 201}": "more than 200 deep",
    f"SELECT {'1 + ' * 5000}1": "nested too deeply",
    f"SELECT 1{'::int' * 20000}": "nested too deeply",
    f"SELECT {'NOT ' * 5000}true": "recursion depth",
    f"WITH t0 AS (SELECT 1), {DOUBLINGS} SELECT * FROM t40": "more than 10,000 copies",
}


def rows(sql):
    signal.setitimer(signal.ITIMER_PROF, 30)  # most take 0.01 s, but kernels may have to be compiled
    print(sql[:100], file=sys.stderr, flush=True)
    return [tuple(row) for row in session.sql(sql).collect()]


for sql, cause in REFUSED.items():
    try:
        raise AssertionError(f"It gave {len(rows(sql))} rows.")
    except CoconinoError as error:
        assert cause in str(error) and len(str(error)) < 1000, f"{sql:.100}: {error!s:.2000}"

# A disc of radius 10.05, and points along its axis.
angles = np.linspace(0, 2 * np.pi, 5_000_000)[:-1]
disc = shapely.polygons(10.05 * np.c_[np.cos(angles), np.sin(angles)]).wkb
session.createDataFrame(pa.table({"wkb": [disc]})).selectExpr("ST_GeomFromWKB(wkb) AS g").createOrReplaceTempView("d")
session.sql("SELECT ST_Point(id / 10, 0) AS g FROM range(-5000, 5000)").createOrReplaceTempView("p")
for hint in ("/*+ BROADCAST(d) */", "/*+ BROADCAST(p) */", ""):
    session.conf.set("sedona.join.autoBroadcastJoinThreshold", -1)
    assert rows(f"SELECT {hint} count(*) FROM d JOIN p ON ST_Contains(d.g, p.g)") == [(201,)]
assert rows("SELECT ST_NPoints(g) FROM d WHERE ST_Intersects(g, ST_Point(10, 0))") == [(5_000_000,)]
assert rows("SELECT round(sum(ST_Area(g)), 2), ST_XMax(ST_Extent(g)), ST_NPoints(ST_Collect_Agg(g)) FROM d") == [
    (317.31, 10.05, 5_000_000)
]
