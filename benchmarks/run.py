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


def shown(timing: Timing | None, otherwise: str = "") -> str:
    return f"{timing.seconds:.3g} s, {timing.peak / 1e9:.1f} GB" if timing else otherwise


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=int, default=list(TASKS))
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    options = parser.parse_args()
    folder, ratios, failures = options.folder, [], []
    tables = spatialbench_tables(folder)
    print_header("Task", "Coconino", "SedonaDB", "DuckDB spatial", "Faster peer / Coconino")
    for number in options.tasks:
        ours, sedona = (time_query(folder, name, sql_for(name, number), tables) for name in ("coconino", "sedonadb"))
        duck, duck_note = None, "no KNN join"
        if sql := sql_for("duckdb", number):
            limit = 20 + 4 * sedona.seconds  # by then its three runs average more than SedonaDB's best
            duck, duck_note = time_query(folder, "duckdb", sql, tables, limit=limit), f"over {limit / 3:.0f} s"
        peers = {name: timing for name, timing in (("SedonaDB", sedona), ("DuckDB", duck)) if timing}
        for name, timing in peers.items():
            if problem := disagreement(TASKS[number], ours.answer, timing.answer):
                failures.append(f"Task {number} disagrees with {name}: {problem}")
        ratios.append(min(timing.seconds for timing in peers.values()) / ours.seconds)
        title = f"{number}. {TASKS[number].title}"
        print_row(title, shown(ours), shown(sedona), shown(duck, duck_note), f"{ratios[-1]:.2f}")
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f} times as fast as the faster peer on each task.")
    print("\n".join(failures) or "All answers agree.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
