"""Time the twelve tasks on Coconino and its peers, after checking that their answers agree.

The first run makes the data (1.8 GB) and installs each peer in an environment of its own.
"""

import argparse
import statistics
import sys
from pathlib import Path

from answers import disagreement
from harness import DEFAULT_FOLDER, Timing, print_header, print_row, spatialbench_tables, time_query
from tasks import TASKS, sql_for

LARGE_TASKS = (5, 7, 8, 10, 11, 12)


def shown(timing: Timing | None, otherwise: str = "") -> str:
    return f"{timing.seconds:.3g} s, {timing.peak / 1e9:.1f} GB" if timing else otherwise


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=int, default=list(TASKS))
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    parser.add_argument("--spark", action="store_true", help="also time one run of Coconino on local Spark")
    options = parser.parse_args()
    folder, ratios, failures = options.folder, [], []
    tables = spatialbench_tables(folder)
    titles, slowdowns = ["Task", "Coconino", "SedonaDB", "DuckDB spatial", "Faster peer / Coconino"], []
    print_header(*titles, *["Coconino on Spark"] * options.spark)
    for number in options.tasks:
        ours, sedona = (time_query(folder, name, sql_for(name, number), tables) for name in ("coconino", "sedonadb"))
        duck, duck_note = None, "no KNN join"
        if sql := sql_for("duckdb", number):
            limit = 20 + 4 * sedona.seconds  # by then its three runs average more than SedonaDB's best
            duck, duck_note = time_query(folder, "duckdb", sql, tables, limit=limit), f"over {limit / 3:.0f} s"
        peers = {name: timing for name, timing in (("SedonaDB", sedona), ("DuckDB", duck)) if timing}
        spark = time_query(folder, "spark", sql_for("spark", number), tables, runs=1) if options.spark else None
        for name, timing in (peers | ({"Spark": spark} if spark else {})).items():
            if problem := disagreement(TASKS[number], ours.answer, timing.answer):
                failures.append(f"Task {number} disagrees with {name}: {problem}")
        ratios.append(min(timing.seconds for timing in peers.values()) / ours.seconds)
        if spark and number in LARGE_TASKS:
            slowdowns.append(spark.seconds / sedona.seconds)
        cells = [f"{number}. {TASKS[number].title}", shown(ours), shown(sedona), shown(duck, duck_note)]
        print_row(*cells, f"{ratios[-1]:.2f}", *([f"{spark.seconds:.3g} s"] if spark else []))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f} times as fast as the faster peer on each task.")
    if slowdowns:
        print(f"On Spark, the large tasks take {statistics.geometric_mean(slowdowns):.2f} times as long as SedonaDB.")
    print("\n".join(failures) or "All answers agree.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
