"""Draw cases: a form's slots are filled with literals, columns or further calls, and it is put in a clause.

A form is SQL with slots.

| Slot | What fills it |
| --- | --- |
| `<number>`, `<date>` | a value of that kind or pool, and now and then one of any type, or a call that gives the kind |
| `<count!>` | only that kind, as where another value could ask for gigabytes |
| `<=format>` | a word of that pool exactly as it stands, never a column |
| `<same>` | mostly the type of the slot before it |
| `<member>` | mostly the type of the members, or keys, of the collection before it |
"""

import random
import re
from typing import NamedTuple

from differential import values
from differential.forms import TOPICS

ZONES = ("UTC", "America/Denver")
ROWS = 3
POOLS = values.POOLS | {name: pool for topic in TOPICS.values() for name, pool in topic.POOLS.items()}
_SLOT = re.compile(r"<(=?)([a-z][a-z _]*[a-z])(!?)>")
_OTHER_TYPE, _NESTED, _COLUMN, _NULL = 0.12, 0.12, 0.6, 0.08
# `{0}` is the expression. Each row has its `id`, and the table is `t`.
_ITEMS = {
    "select": "{0}",
    "aggregate argument": "struct(count({0}) AS n, count(DISTINCT {0}) AS kinds, max({0}) AS most)",
    "window key": "struct(rank() OVER (ORDER BY {0}) AS place, count(*) OVER (PARTITION BY {0}) AS peers)",
}
_QUERIES = {
    "filter": "SELECT id FROM {t} WHERE {test}",
    "group": "SELECT {0}, count(*) FROM {t} GROUP BY {0}",
    "join": "SELECT id, other FROM {t} JOIN (SELECT id AS other, {0} AS key FROM {t}) ON {0} = key",
}
_CLAUSES = {"select": 82, "filter": 6, "aggregate argument": 4, "window key": 3, "group": 3, "join": 2}


class Case(NamedTuple):
    is_ansi: bool
    zone: str
    clause: str  # one of `_CLAUSES`; or "aggregate", "window" or "statement" for a form of that kind
    expression: str  # its columns are `c0`, `c1`, ...
    columns: tuple[tuple[str, ...], ...]
    is_boolean: bool = False

    @property
    def shares_a_query(self):
        return self.clause not in (*_QUERIES, "statement")

    def __str__(self):
        return f"ansi={str(self.is_ansi).lower()} {self.zone}: {query_for([self])}"


def _renumbered(expression, first):
    """The expression with `first` added to the numbers of its columns. A string such as 'c1' stays."""
    pattern = r"'(?:[^'\\]|\\.)*'|\bc(\d+)\b"
    return re.sub(pattern, lambda found: f"c{int(found[1]) + first}" if found[1] else found[0], expression, flags=re.S)


def _is_listed_difference(case):
    """Whether the manual's "Differences that remain" covers the case, so that Spark's answer is no judge of it."""
    text = query_for([case])
    has_untyped_column = "NULL AS a" in case.expression or ("NULL",) * ROWS in case.columns
    if has_untyped_column and re.search(r"EXCEPT|MINUS|INTERSECT|JOIN .* <=>", case.expression):
        return True
    if case.is_ansi and re.search(r"\belement_at\(\(?(sequence|array)\(", case.expression) and "NULL" in text:
        return True
    if "make_timestamp" in case.expression and "-2147483648" in text:
        return True
    if re.search(r"rand|uuid", case.expression) and case.clause not in ("select", "filter"):
        return True
    if re.search(r"covar_|corr\(", case.expression) and re.search("Infinity|e308", text):
        return True
    return "9" * 38 in text and re.search(r"negative\(|(^|\()- ", case.expression) is not None


def query_for(cases):
    """One query with a column for each case, which must have the same clause. Rows come in the order of their ids."""
    columns, items = [tuple(map(str, range(ROWS)))], []
    for case in cases:
        items.append(_renumbered(case.expression, len(columns) - 1))
        columns += case.columns
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*columns))
    table = f"VALUES {rows} AS t({', '.join(['id', *(f'c{place}' for place in range(len(columns) - 1))])})"
    clause = cases[0].clause
    if clause == "statement":
        return f"WITH t AS (SELECT * FROM {table}), {items[0]}"
    if clause in _QUERIES:
        test = items[0] if cases[0].is_boolean else f"({items[0]}) IS NOT NULL"
        return _QUERIES[clause].format(f"({items[0]})", t=table, test=test)
    listed = ", ".join(_ITEMS.get(clause, "{0}").format(item) for item in items)
    return f"SELECT {listed} FROM {table}{' ORDER BY id' if clause.startswith('window') else ''}"


class _Draw:
    """The drawing of one case."""

    def __init__(self, chance, calls):
        self.chance, self.calls, self.columns, self.last_pool = chance, calls, [], "int"

    def filled(self, form, may_nest=True):
        return _SLOT.sub(lambda slot: self._slot(slot[2], bool(slot[1]), bool(slot[3]), may_nest), form)

    def _slot(self, kind, is_word, is_strict, may_nest):
        chance = self.chance
        if is_word:
            return chance.choice(POOLS[kind])
        if may_nest and not is_strict and kind in self.calls and chance.random() < _NESTED:
            return f"({self.filled(chance.choice(self.calls[kind]), may_nest=False)})"
        if not is_strict and chance.random() < _OTHER_TYPE * (3 if kind in ("same", "member") else 1):
            kind = "any"
        if kind == "member":
            pool = values.MEMBERS.get(self.last_pool, "int")
        else:
            pool = self.last_pool if kind == "same" else chance.choice(values.KINDS.get(kind, [kind]))
            self.last_pool = pool
        # Formats and patterns are seldom columns in real queries.
        if chance.random() > (_COLUMN if pool in values.POOLS else 0.05):
            literal = "NULL" if chance.random() < _NULL / 3 else chance.choice(POOLS[pool])
            return f"({literal})" if literal.startswith("-") else literal
        rows = [chance.choice(POOLS[pool]) for _ in range(ROWS)]
        self.columns.append((rows[0], *("NULL" if chance.random() < _NULL * 2 else each for each in rows[1:])))
        return f"c{len(self.columns) - 1}"


def forms_of(topics=TOPICS):
    """Each form with the kind of its result."""
    return [(kind, form) for name in topics for kind, forms in TOPICS[name].FORMS.items() for form in forms]


def generate(seed, count, topics=TOPICS, only=""):
    """Distinct cases. `only` is a regular expression that their outermost form must contain."""
    chance, calls, found = random.Random(seed), {}, {}
    for kind, form in forms_of():
        calls.setdefault(kind, []).append(form)
    forms = [(kind, form) for kind, form in forms_of(topics) if re.search(only, form)]
    weights = [max(TOPICS[name].WEIGHTS.get(form, 1) for name in topics) for _, form in forms]
    for _ in range(count * 10):
        (kind, form), draw = chance.choices(forms, weights)[0], _Draw(chance, calls)
        expression = draw.filled(form)
        clause = (
            kind
            if kind in ("aggregate", "window", "statement")
            else chance.choices(list(_CLAUSES), _CLAUSES.values())[0]
        )
        if not draw.columns and clause in ("group", "window key"):  # a bare number there would be a position
            clause = "select"
        is_ansi, zone = chance.random() < 0.5, chance.choice(ZONES)
        case = Case(is_ansi, zone, clause, expression, tuple(draw.columns), kind == "boolean")
        if not _is_listed_difference(case):
            found[case] = None
        if len(found) == count:
            break
    return list(found)
