"""How joins scale: ten times the rows on both sides, and task 11 within a memory limit of 1 GB."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely
from answers import disagreement
from harness import DEFAULT_FOLDER, print_header, print_row, spatialbench_tables, time_query
from tasks import TASKS

POINTS, SHAPES = 500_000, 10_000
WITHIN = "SELECT count(*), sum(p.id), sum(s.id) FROM points p JOIN shapes s ON ST_Within({p}, {s})"
NEAREST = "SELECT count(*), sum(p.id), sum(s.id) FROM points p JOIN shapes s ON ST_KNN({p}, {s}, 3)"
PARTITIONED = {"sedona.join.autoBroadcastJoinThreshold": "-1"}
JOINS = {
    "Broadcast": (WITHIN, {}),
    "Partitioned": (WITHIN, PARTITIONED),
    "KNN, broadcast": (NEAREST, {}),
    "KNN, partitioned": (NEAREST, PARTITIONED),
}


def positions(rng: np.random.Generator, count: int, skewed: bool) -> np.ndarray:
    """In the unit square. If skewed, nine tenths are in five tight clusters."""
    xy = rng.random((count, 2))
    if skewed:
        centres, crowded = np.random.default_rng(0).random((5, 2)), rng.random(count) < 0.9
        xy[crowded] = centres[rng.integers(5, size=crowded.sum())] + rng.normal(0, 0.003, (crowded.sum(), 2))
    return xy


def make_tables(folder: Path, scale: int, skewed: bool) -> dict[str, str]:
    """The shapes shrink as they multiply, so that the matches grow with the rows."""
    rng, tables = np.random.default_rng(scale), {}
    points = shapely.points(positions(rng, POINTS * scale, skewed))
    if skewed:
        points[::10] = points[0]
    radius = (0.02 if skewed else 0.5) / np.sqrt(SHAPES * scale)
    shapes = shapely.buffer(shapely.points(positions(rng, SHAPES * scale, skewed)), radius, quad_segs=4)
    for name, geometries in (("points", points), ("shapes", shapes)):
        tables[name] = str(folder / f"{name}.parquet")
        table = pa.table({"id": np.arange(len(geometries)), "wkb": shapely.to_wkb(geometries)})
        pq.write_table(table, tables[name], row_group_size=100_000)
    return tables


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    folder = parser.parse_args().folder
    spatialbench = spatialbench_tables(folder)
    print_header("Join", "Data", f"{POINTS:,} points, {SHAPES:,} polygons", "Ten times both", "Ratio")
    for skewed in (False, True):
        seconds: dict[str, list[float]] = {name: [] for name in JOINS}
        for scale in (1, 10):
            tables = make_tables(folder, scale, skewed)
            for name, (sql, conf) in JOINS.items():
                query = sql.format(p="ST_GeomFromWKB(p.wkb)", s="ST_GeomFromWKB(s.wkb)")
                seconds[name].append(time_query(folder, "coconino", query, tables, conf).seconds)
        for name, (small, large) in seconds.items():
            print_row(
                name, "skewed" if skewed else "uniform", f"{small:.3f} s", f"{large:.2f} s", f"{large / small:.1f}"
            )
    ours = time_query(folder, "coconino", TASKS[11].sql, spatialbench, {"spark.driver.memory": "1g"})
    theirs = time_query(folder, "sedonadb", TASKS[11].sql, spatialbench)
    print(f"\nTask 11 with spark.driver.memory=1g: {ours.seconds:.2f} s, {ours.peak / 1e9:.2f} GB.")
    print(f"SedonaDB with no limit: {theirs.seconds:.2f} s, {theirs.peak / 1e9:.2f} GB.")
    problem = disagreement(TASKS[11], ours.answer, theirs.answer)
    print(problem or "The answers agree.")
    return bool(problem)


if __name__ == "__main__":
    sys.exit(main())
