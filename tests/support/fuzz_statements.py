"""Mutate whole statements, and find those that end in an error that is not ours, or in one that we did not expect.

Run this file with a seed and a count to search for more.
"""

import random
import re
import sys

from spark_record import FOLDER, VIEWS, read_cases

from coconino.engines.duckdb.errors import UNEXPECTED
from coconino.errors import CoconinoError

_TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|[\w.]+|\S")
_WORDS = """
    SELECT FROM WHERE HAVING QUALIFY DISTINCT ALL AS ON USING JOIN LEFT LATERAL UNION EXCEPT LIMIT OFFSET OVER NOT IN IS
    NULL AND CASE END EXISTS VALUES WITH ( ) ( ) , , * . - :: -> ? [ ] 0 1 -1 1.5 '' 'a' id k v i s a st mp g t
    """.split()  # noqa: SIM905
_PHRASES = [
    *("count(*)", "sum(v)", "explode(a)", "rank() OVER (ORDER BY 1)", "(SELECT 1)", "(SELECT k, v FROM g)", "x -> x"),
    *(
        "GROUP BY 1",
        "GROUP BY ALL",
        "ORDER BY 1",
        "ORDER BY v",
        "HAVING true",
        "LIMIT 1",
        "OVER ()",
        "JOIN g",
        "(1, 2)",
    ),
    *("FILTER (WHERE true)", "IGNORE NULLS", "ST_Point(1, 2)", "ST_Union_Aggr(ST_Point(1, 2))", "array()", "rand()"),
]


def statements():
    """The recorded cases, the syntax that Spark accepts, and the queries of the case files."""
    found = [case.template.format(case.text) for case in read_cases() if case.template == "{}"] * 4
    found += [case.template.format(case.text) for case in read_cases()][::3]
    found += re.findall(r"(?m)^(?:SELECT|WITH|FROM) .*", (FOLDER / "syntax.txt").read_text(encoding="utf-8")) * 4
    for path in sorted((FOLDER.parents[1] / "cases" / "queries").glob("*.sql")):
        found += re.findall(r"(?ms)^((?:SELECT|WITH) .*?);$", path.read_text(encoding="utf-8"))
    return found


def mutated(chance, corpus):
    tokens = _TOKEN.findall(chance.choice(corpus))
    for _ in range(chance.choice((0, 1, 1, 1, 2))):
        place, other = chance.randrange(1, len(tokens) + 1), _TOKEN.findall(chance.choice(corpus))
        start = chance.randrange(len(other))
        new = chance.choice([[], [chance.choice(_WORDS)], [chance.choice(_PHRASES)], other[start : start + 4]])
        tokens[place : place + chance.choice((0, 1, 1, 2))] = new
    return re.sub(r"(?<=[<>=!|:-]) (?=[<>=|:])|(?<=\b[rxX]) (?=')", "", " ".join(tokens))


def faults(session, seed, count):
    for name, rows in VIEWS.items():
        session.sql(f"SELECT * FROM {rows}").createOrReplaceTempView(name)
    chance, corpus, found = random.Random(seed), statements(), {}
    for sql in (mutated(chance, corpus) for _ in range(count)):
        try:
            session.sql(sql).limit(100).toArrow()
        except Exception as error:
            if not isinstance(error, CoconinoError) or UNEXPECTED in str(error):
                found[sql] = f"{type(error).__name__}: {error}"[:300]
    return found


if __name__ == "__main__":
    from coconino.api.session import Session

    for text, fault in faults(Session(threads=1), int(sys.argv[1]), int(sys.argv[2])).items():
        print(fault.replace("\n", " "), text, sep="\n    ")
