"""Time the kinds of join that the twelve tasks lack, on small and large data drawn from a seed."""

import argparse
import statistics
import sys
from pathlib import Path

import make_zones
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio.raw
import shapely
from harness import DEFAULT_FOLDER, compare, print_header, print_row
from tasks import Task

SIZES = {"small": 20_000, "large": 2_000_000}  # points; the other tables are in proportion
A, B = "ST_GeomFromWKB(a.wkb)", "ST_GeomFromWKB(b.wkb)"
TOTALS = "SELECT count(*) AS pairs, sum(a.id) AS a_sum, sum(b.id) AS b_sum"
PER_B = "SELECT b.id, count(*) AS matches FROM {} a JOIN {} b ON {} GROUP BY b.id"
JOINS = {
    "parcels": Task("Polygons that meet polygons", PER_B.format("parcels", "regions", f"ST_Intersects({A}, {B})")),
    "within": Task("Polygons within polygons", PER_B.format("parcels", "regions", f"ST_Within({A}, {B})")),
    "neighbours": Task("Polygons that touch", PER_B.format("regions", "regions", f"ST_Touches({A}, {B})")),
    "roads": Task("Lines that meet polygons", PER_B.format("roads", "regions", f"ST_Intersects({A}, {B})")),
    "near": Task("Points near points", PER_B.format("points", "stops", f"ST_DWithin({A}, {B}, 0.02)")),
    "metres": Task("Points within 2 km", PER_B.format("points", "stops", f"ST_DistanceSphere({A}, {B}) < 2000")),
    "full": Task("Full join", f"{TOTALS} FROM points a FULL JOIN parcels b ON ST_Within({A}, {B})"),
    "anti": Task("Anti join", f"SELECT a.id FROM points a LEFT ANTI JOIN regions b ON ST_Intersects({A}, {B})"),
    "knn": Task(
        "Three nearest lines",
        f"""SELECT count(*) AS pairs, avg(ST_Distance({A}, {B})) AS distance
            FROM stops a JOIN roads b ON ST_KNN({A}, {B}, 3, false)""",
    ),
    "skew": Task("Heavy skew", PER_B.format("crowd", "parcels", f"ST_Within({A}, {B})")),
    "crossings": Task("Lines that cross lines", PER_B.format("roads", "roads", f"ST_Crosses({A}, {B})")),
    "frontage": Task("Polygons near lines", PER_B.format("parcels", "roads", f"ST_DWithin({A}, {B}, 0.005)")),
    "left": Task(
        "Left join with a further condition",
        f"""SELECT a.id, count(b.id) AS matches
            FROM regions a LEFT JOIN stops b ON ST_Covers({A}, {B}) AND b.id % 3 <> a.id % 3 GROUP BY a.id""",
    ),
    "clipped": Task(
        "Length of lines in each polygon",
        f"""SELECT b.id, sum(ST_Length(ST_Intersection({A}, {B}))) AS length
            FROM roads a JOIN regions b ON ST_Intersects({A}, {B}) WHERE a.id % 4 = 0 GROUP BY b.id""",
    ),
    "stop": Task(
        "The nearest point",
        f"SELECT b.id, count(*) AS matches FROM points a JOIN stops b ON ST_KNN({A}, {B}, 1, false) GROUP BY b.id",
    ),
}
# The peers have no indexed join in metres, so they get a planar one that is just wide enough, and the formula.
HAVERSINE = f"""2 * 6371008 * asin(sqrt(
    pow(sin(radians(ST_Y({A}) - ST_Y({B})) / 2), 2)
    + cos(radians(ST_Y({A}))) * cos(radians(ST_Y({B}))) * pow(sin(radians(ST_X({A}) - ST_X({B})) / 2), 2))) < 2000"""


def sql_for(engine: str, sql: str, latitude: float) -> str | None:
    if engine == "coconino":
        return sql
    planar = f"ST_DWithin({A}, {B}, {0.018 / np.cos(np.radians(latitude))})"
    sql = sql.replace(f"ST_DistanceSphere({A}, {B}) < 2000", f"{planar} AND {HAVERSINE}")
    if engine == "duckdb" and "LEFT ANTI" in sql:  # it indexes an outer join, but not an anti join
        return sql.replace("LEFT ANTI", "LEFT") + " WHERE b.id IS NULL"
    return None if engine == "duckdb" and "ST_KNN" in sql else sql


def made_regions(rng: np.random.Generator, count: int) -> np.ndarray:
    """Voronoi cells with ragged, shared borders, and gaps between them."""
    side = np.sqrt(count) / 3
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(rng.random((count * 5 // 4, 2)) * side)))
    cells = rng.permutation(cells[shapely.within(cells, shapely.box(0, 0, side, side))])[:count]
    regions = shapely.transform(shapely.segmentize(shapely.normalize(cells), 0.008), make_zones.roughen)
    return regions[shapely.is_valid(regions)]


def draw(rng: np.random.Generator, count: int, regions: np.ndarray) -> dict[str, np.ndarray]:
    centres = shapely.get_coordinates(shapely.point_on_surface(regions))

    def places(wanted: int) -> np.ndarray:
        return centres[rng.integers(len(centres), size=wanted)] + rng.normal(0, 0.15, (wanted, 2))

    def in_towns(xy: np.ndarray, share: float) -> np.ndarray:
        moved = rng.random(len(xy)) < share
        xy[moved] = centres[rng.integers(3, size=moved.sum())] + rng.normal(0, 0.1, (moved.sum(), 2))
        return xy

    sites, steps = in_towns(places(count // 4), 0.002), rng.normal(0, 0.01, (count // 10, 12, 2))
    return {
        "regions": regions,
        "points": shapely.points(places(count)),
        "stops": shapely.points(places(count // 10)),
        "crowd": shapely.points(in_towns(places(count), 0.9)),
        "parcels": shapely.buffer(shapely.points(sites), rng.lognormal(-4.6, 0.5, len(sites)), quad_segs=2),
        "roads": shapely.linestrings(places(len(steps))[:, None] + steps.cumsum(axis=1)),
    }


def make_tables(folder: Path, rng: np.random.Generator, size: str, regions: np.ndarray | None = None) -> dict[str, str]:
    tables = draw(rng, SIZES[size], made_regions(rng, SIZES[size] // 100) if regions is None else regions)
    (folder := folder / f"joins-{size}").mkdir(parents=True, exist_ok=True)
    for name, geometries in tables.items():
        table = pa.table({"id": np.arange(len(geometries)), "wkb": shapely.to_wkb(geometries)})
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=122_880)
    return {name: str(folder / f"{name}.parquet") for name in tables}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joins", nargs="*", default=list(JOINS))
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--regions", nargs="+", help="files of real polygons in degrees, in place of made ones")
    options = parser.parse_args()
    rng, failures, regions = np.random.default_rng(options.seed), [], None
    if options.regions:
        read = [pyogrio.raw.read(path, columns=[])[2] for path in options.regions]
        regions = shapely.from_wkb(np.concatenate(read))
        regions = regions[shapely.is_valid(regions)]
    for size in options.sizes:
        tables, ratios = make_tables(options.folder, rng, size, regions), []
        extent = shapely.total_bounds(shapely.from_wkb(pq.read_table(tables["regions"])["wkb"]))
        latitude = np.ceil(np.abs(extent[1::2]).max() + 1)
        print_header(f"Join, {size}", "Coconino", "SedonaDB", "DuckDB spatial", "Faster peer / Coconino")
        for task in map(JOINS.get, options.joins):
            task = task._replace(keys=() if "AS pairs" in task.sql else ("id",))
            queries = {name: sql_for(name, task.sql, latitude) for name in ("coconino", "sedonadb", "duckdb")}
            result = compare(options.folder, task, queries, tables)
            ratios.append(result.ratio)
            failures += result.failures
            print_row(task.title, *result.cells, f"{result.ratio:.2f}")
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}\n")
    print("\n".join(failures) or "All answers agree.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
