"""Have SedonaDB judge the answers in the case files: `python3 dev.py judge`.

Many of those answers are model-labelled from Sedona's rules, so an engine that shares none of our code checks them.
Coconino itself does not run. A row of constants is asked one value at a time, so that a function that SedonaDB lacks
does not hide the others. Each disagreement must be listed, with its reason, in `cases/judged_otherwise.txt`.
"""

import collections
import functools
import re
import sys
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import sedonadb
import shapely
from sql_cases import alike, file_cases

from coconino.display.tables import cell_text
from coconino.sql.dialect.parsing import SPARK, parse

LISTED = Path(__file__).parents[1] / "cases" / "judged_otherwise.txt"
_GEOMETRY = re.compile(r"(MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION")


def questions(case):
    """Each query that SedonaDB is asked for a case, with the rows that the case expects of it."""
    if case.conf or (case.expected and case.expected[0].startswith("error: ")):
        return
    query, rows = parse(case.sql), [row.split(" | ") for row in case.expected]
    clauses = [key for key, value in query.args.items() if value]
    if clauses == ["expressions"] and len(rows) == 1 and len(rows[0]) == len(query.expressions):
        for value, cell in zip(query.expressions, rows[0]):
            yield f"SELECT {value.sql(SPARK, comments=False, normalize_functions=False)}", [[cell]]
    else:
        yield query.sql(SPARK, comments=False, normalize_functions=False), rows


def _texts(column):
    if pa.types.is_struct(column.type) and column.type.names == ["item", "crs"]:  # a geometry with an SRID of its own
        column = column.flatten()[0]
    if "geoarrow" in getattr(column.type, "extension_name", ""):
        return list(map(cell_text, shapely.from_wkb(column.combine_chunks().storage.cast(pa.binary()).to_pylist())))
    return [cell_text(tuple(each.values()) if isinstance(each, dict) else each) for each in column.to_pylist()]


_connection = functools.cache(sedonadb.connect)


def _rows(sql):
    return sorted(map(list, zip(*map(_texts, _connection().sql(sql).to_arrow_table().columns))))


class Judge:
    """SedonaDB in a process of its own, since some of the cases' odd geometries crash it."""

    def __init__(self):
        self._pool = ProcessPoolExecutor(1)

    def rows(self, sql):
        """None if it lacks the function, the syntax or the form."""
        try:
            return self._pool.submit(_rows, sql).result()
        except BrokenProcessPool:
            self._pool = ProcessPoolExecutor(1)
        except Exception:
            pass
        return None


def _same_cell(theirs, expected, tolerance):
    """Geometries may differ in how they are spelled, and in the order of their vertices and parts."""
    if _GEOMETRY.match(theirs) and _GEOMETRY.match(expected):
        shapes = shapely.from_wkt([theirs, expected], on_invalid="ignore")
        if None not in shapes:
            theirs, expected = shapely.to_wkt(shapely.normalize(shapes), rounding_precision=9)
    return alike(theirs.removesuffix(".0"), expected.removesuffix(".0"), tolerance)


def agree(rows, expected, tolerance):
    expected = sorted(expected)
    return list(map(len, rows)) == list(map(len, expected)) and all(
        _same_cell(*cells, tolerance) for pair in zip(rows, expected) for cells in zip(*pair)
    )


def main():
    listed = {line for line in LISTED.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")}
    judge, counts, differing = Judge(), collections.Counter(), set()
    for case in file_cases():
        for sql, expected in questions(case):
            rows = judge.rows(sql)
            outcome = "no answer" if rows is None else "agrees" if agree(rows, expected, case.tolerance) else "differs"
            counts[outcome] += 1
            if outcome == "differs":
                differing.add(sql)
                if sql not in listed:
                    print(f"{sql}\n    in {case.name}\n    the case: {expected}\n    SedonaDB: {rows}")
    for sql in sorted(listed - differing):
        print(f"Listed, but no longer judged otherwise: {sql}")
    print(", ".join(f"{outcome}: {count}" for outcome, count in sorted(counts.items())))
    return differing != listed


if __name__ == "__main__":
    sys.exit(main())
