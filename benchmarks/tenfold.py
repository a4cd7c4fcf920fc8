"""Time the large tasks again with ten times the trips. It needs about 50 GB of disk."""

import argparse
import shutil
import sys
from pathlib import Path

from harness import DEFAULT_FOLDER, generate, print_header, print_row, spatialbench_tables, time_query
from tasks import TASKS

WRITTEN = 12  # its 300 million rows go to a file, at both sizes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=int, default=[8, 10, 11, 12])
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data")
    options = parser.parse_args()
    folder, output = options.folder, options.folder / "written"
    tables = spatialbench_tables(folder)
    tenfold = tables | generate(folder, folder / "tenfold", 10, ["trip", "customer"])
    print_header("Task", "6 million trips", "60 million trips", "Ratio")
    for number in options.tasks:
        task, target = TASKS[number], output if number == WRITTEN else None
        runs = 1 if target else 2
        both = [time_query(folder, "coconino", task.sql, each, runs=runs, target=target) for each in (tables, tenfold)]
        shutil.rmtree(output, ignore_errors=True)
        print_row(f"{number}. {task.title}", *both, f"{both[1].seconds / both[0].seconds:.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
