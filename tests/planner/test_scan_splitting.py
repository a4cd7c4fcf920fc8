"""A small input is shared out among threads where rows are costly. The rows and their order stay the same."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from coconino.api.session import Session

ROWS = 9001
COSTLY = "ST_X(ST_MakeValid(g))"


@pytest.fixture(scope="module")
def session():
    with Session(6) as made:
        yield made


@pytest.fixture(params=["parquet", "files", "groups", "flatgeobuf", "arrow"])
def points(request, session, tmp_path):
    """Makes the view `t`, whose row i has that id and that X."""
    table = pa.table({"id": np.arange(ROWS), "wkb": shapely.to_wkb(shapely.points(np.arange(ROWS), 0))})
    parts = [table[:10], table[10:7000], table[7000:]] if request.param == "files" else [table]
    for number, part in enumerate(parts):
        pq.write_table(part, tmp_path / f"{number}.parquet", row_group_size=5000 if request.param == "groups" else None)
    frame = session.createDataFrame(table) if request.param == "arrow" else session.read.parquet(tmp_path)
    frame = frame.selectExpr("id", "ST_GeomFromWKB(wkb) AS g")
    if request.param == "flatgeobuf":
        frame.write.save(tmp_path / "t.fgb", singleFile=True, spatialIndex=False)
        frame = session.read.load(tmp_path / "t.fgb").selectExpr("id", "geometry AS g")
    frame.createOrReplaceTempView("t")


def test_rows_keep_their_order_and_come_once(session, points, monkeypatch):
    spread = []
    monkeypatch.setattr("coconino.engines.duckdb.execution.depends_on_threads", spread.append)
    frame, expected = session.sql(f"SELECT {COSTLY} FROM t"), list(range(ROWS))
    assert frame.toArrow()[0].to_pylist() == frame.toArrowReader().read_all()[0].to_pylist() == expected
    assert [row[0] for row in frame.offset(4000).limit(3000).collect()] == expected[4000:7000]
    joined = f"""SELECT /*+ BROADCAST(z) */ count(*), sum(s.id) FROM (SELECT * FROM t LIMIT 5000) s
                 JOIN range({ROWS}) z ON ST_Intersects(s.g, ST_Point(z.id, 0))"""
    assert session.sql(joined).collect() == [(5000, sum(range(5000)))]
    assert len(spread) == 4


@pytest.mark.parametrize("points", ["parquet", "arrow"], indirect=True)
def test_what_heeds_the_order_of_rows_gets_them_in_order(session, points):
    ((gathered, first, last),) = session.sql(f"SELECT collect_list({COSTLY}), first(id), last(id) FROM t").collect()
    assert (gathered, first, last) == (list(range(ROWS)), 0, ROWS - 1)
