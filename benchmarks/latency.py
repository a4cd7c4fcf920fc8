"""Time small queries in a running session, a new process, and each interface."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joins
import numpy as np
from harness import DEFAULT_FOLDER, compare, print_header, print_row
from joins import A, B
from tasks import Task

SMALL_QUERIES = {
    "One value": "SELECT ST_Distance(ST_Point(0, 0), ST_Point(3, 4)) AS distance",
    "Measures of 200 polygons": f"SELECT a.id, ST_Area({A}) AS area FROM regions a",
    "A window on 20,000 points": f"SELECT a.id FROM points a WHERE ST_DWithin({A}, ST_Point(2, 2), 0.3)",
    "A sum over 2,000 lines": f"SELECT a.id % 10 AS id, sum(ST_Length({A})) AS length FROM roads a GROUP BY a.id % 10",
    "2,000 points in 200 polygons": joins.PER_B.format("stops", "regions", f"ST_Within({A}, {B})"),
}
JOIN = joins.PER_B.format("points", "regions", f"ST_Within({A}, {B})")
SESSION = """
import sys
from coconino import SedonaContext
sedona = SedonaContext.create(SedonaContext.builder().getOrCreate())
points, regions = map(sedona.read.parquet, sys.argv[1:3])
"""
SCRIPTS = {
    "SQL": f"""{SESSION}
points.createOrReplaceTempView("points")
regions.createOrReplaceTempView("regions")
sedona.sql({JOIN!r}).toArrow()""",
    "DataFrame": f"""{SESSION}
from coconino import ST_GeomFromWKB, ST_Within
inside = ST_Within(ST_GeomFromWKB(points.wkb), ST_GeomFromWKB(regions.wkb))
points.join(regions, inside).groupBy(regions.id).count().toArrow()""",
}


def commands(tables: dict[str, str]) -> dict[str, list[str]]:
    paths = [tables["points"], tables["regions"]]
    scripts = {name: ["-c", script, *paths] for name, script in SCRIPTS.items()}
    return scripts | {
        "Command line": ["-m", "coconino", "sql", JOIN, "-t", paths[0], "-t", paths[1], "--format", "csv"]
    }


def seconds_of(arguments: list[str], cache: str) -> float:
    start, environment = time.perf_counter(), os.environ | {"COCONINO_CACHE_DIR": cache}
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, ratios, failures = np.random.default_rng(options.seed), [], []
    small, large = (joins.make_tables(options.folder, rng, size) for size in joins.SIZES)
    print_header("Query", "Coconino", "SedonaDB", "SedonaDB / Coconino")
    for title, sql in SMALL_QUERIES.items():
        task = Task(title, sql, ("id",) if ".id" in sql else ())
        result = compare(options.folder, task, dict.fromkeys(("coconino", "sedonadb"), sql), small, runs=30)
        ratios.append(result.ratio)
        failures += result.failures
        print_row(title, *(f"{1000 * each.seconds:.2f} ms" for each in result.timings.values()), f"{ratios[-1]:.2f}")
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}\n")
    print_header("A new process, through", "First run after installing", "20,000 points", "2,000,000 points")
    for name in commands(small):
        with tempfile.TemporaryDirectory() as cache:
            first = seconds_of(commands(small)[name], cache)
            later = [min(seconds_of(commands(each)[name], cache) for _ in range(3)) for each in (small, large)]
        print_row(name, *(f"{each:.2f} s" for each in (first, *later)))
    print("\n" + ("\n".join(failures) or "All answers agree."))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
