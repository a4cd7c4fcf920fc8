"""Time the twelve tasks on Coconino and its peers, after checking that their answers agree.

The first run makes the data (1.8 GB) and installs each peer in an environment of its own.
"""

import argparse
import statistics
import sys
from pathlib import Path

import chart
from harness import DEFAULT_FOLDER, compare, print_header, print_row, spatialbench_tables
from tasks import TASKS, sql_for

LARGE_TASKS = (5, 7, 8, 10, 11, 12)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=int, default=list(TASKS))
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    parser.add_argument("--spark", action="store_true", help="also time one run of Coconino on local Spark")
    parser.add_argument("--seed", type=int, default=1, help="draws the zones")
    parser.add_argument("--chart", type=Path, help="a PNG file to draw the ratios in")
    options = parser.parse_args()
    folder, ratios, failures = options.folder, [], []
    tables = spatialbench_tables(folder, options.seed)
    titles, slowdowns = ["Task", "Coconino", "SedonaDB", "DuckDB spatial", "Faster peer / Coconino"], []
    print_header(*titles, *["Coconino on Spark"] * options.spark)
    engines = ["coconino", "sedonadb", "duckdb", *["spark"] * options.spark]
    for number in options.tasks:
        result = compare(folder, TASKS[number], {engine: sql_for(engine, number) for engine in engines}, tables)
        ratios.append(result.ratio)
        failures += result.failures
        if options.spark and number in LARGE_TASKS:
            slowdowns.append(result.timings["spark"].seconds / result.timings["sedonadb"].seconds)
        on_spark = [f"{result.timings['spark'].seconds:.3g} s"] if options.spark else []  # the JVM's peak is not known
        print_row(f"{number}. {TASKS[number].title}", *result.cells[:3], f"{result.ratio:.2f}", *on_spark)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f} times as fast as the faster peer on each task.")
    if options.chart:
        chart.draw(
            {f"{number}. {TASKS[number].title}": each for number, each in zip(options.tasks, ratios)}, options.chart
        )
    if slowdowns:
        print(f"On Spark, the large tasks take {statistics.geometric_mean(slowdowns):.2f} times as long as SedonaDB.")
    print("\n".join(failures) or "All answers agree.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
