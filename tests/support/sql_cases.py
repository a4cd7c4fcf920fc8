"""Read and check the cases in `tests/cases`, and the examples in the catalog's docstrings.

A case is `-- case: why`, any `-- conf: key=value` or `-- tolerance: x` lines, a query, `----`, and then either its
rows or `error: some of the message`. Rows compare as a multiset unless the query ends with ORDER BY.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from coconino.display.tables import cell_text
from coconino.spatial import FUNCTIONS


class Case(NamedTuple):
    name: str
    sql: str
    expected: list[str]
    conf: tuple = ()
    tolerance: float = 1e-9


def file_cases():
    root = Path(__file__).parents[1] / "cases"
    for path in sorted(root.rglob("*.sql")):
        for block in re.split(r"(?m)^-- case: ", path.read_text(encoding="utf-8"))[1:]:
            head, expected = re.split(r"(?m)^----$", block)
            title, _, sql = head.partition("\n")
            conf = tuple(re.findall(r"(?m)^-- conf: (.*?)=(.*)$", sql))
            tolerance = float(next(iter(re.findall(r"(?m)^-- tolerance: (.*)$", sql)), 1e-9))
            name = f"{path.relative_to(root).with_suffix('').as_posix()}: {title}"
            yield Case(name, sql, [line for line in expected.splitlines() if line.strip()], conf, tolerance)


def docstring_cases():
    for function in {each.name: each for each in FUNCTIONS.values()}.values():
        for overload in (each for each in function.overloads if not each.null_on_error):
            for sql, rows in re.findall(r"sql> (.*)\n((?:(?! *sql> ).*\S.*\n)+)", overload.body.__doc__ or ""):
                yield Case(f"reference: {overload}", sql, [row.strip() for row in rows.splitlines()])


def batched(cases, size=12):
    """The same cases, with those that are one row of constants put side by side: each Spark job takes a while."""
    plain = []
    for case in cases:
        sql = re.sub(r"(?m)^--.*", "", case.sql).strip().rstrip(";")
        is_row = len(case.expected) == 1 and not case.expected[0].startswith("error: ")
        is_constant = sql.startswith("SELECT ") and not re.search(r"\b(FROM|UNION|WHERE)\b|_Agg|[Ee]xplode", sql)
        if is_row and is_constant and not case.conf and case.tolerance == Case._field_defaults["tolerance"]:
            plain.append(case._replace(sql=sql.removeprefix("SELECT ")))
        else:
            yield case
    for group in (plain[start : start + size] for start in range(0, len(plain), size)):
        sql, row = ",\n".join(case.sql for case in group), " | ".join(case.expected[0] for case in group)
        yield Case(f"{group[0].name}, and {len(group) - 1} more", f"SELECT {sql}", [row])


_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE]-?\d+)?)")


def alike(actual, expected, tolerance):
    """Fractions may differ by the tolerance. All other text, and so whether a number is whole, must be equal."""
    ours, theirs = _NUMBER.split(actual), _NUMBER.split(expected)
    return len(ours) == len(theirs) and all(
        a == b or (place % 2 and "." in a and "." in b and math.isclose(float(a), float(b), rel_tol=tolerance))
        for place, (a, b) in enumerate(zip(ours, theirs))
    )


def check(session, case):
    for key, value in case.conf:
        session.conf.set(key, value)
    if case.expected and case.expected[0].startswith("error: "):
        with pytest.raises(Exception, match=re.escape(case.expected[0].removeprefix("error: "))) as caught:
            session.sql(case.sql).collect()
        assert type(caught.value).__module__.startswith(("coconino", "pyspark"))
        return
    actual, expected = [" | ".join(map(cell_text, row)) for row in session.sql(case.sql).collect()], case.expected
    if not re.search(r"ORDER BY[^()]*$", case.sql):
        actual, expected = sorted(actual), sorted(expected)
    if len(actual) != len(expected) or not all(alike(*pair, case.tolerance) for pair in zip(actual, expected)):
        assert [row.split(" | ") for row in actual] == [row.split(" | ") for row in expected]
