"""Each planner rule against its file in `rules/`, which pairs SQL before and after the rule.

A case is `-- case: title`, a query, `----`, and the query that the rule should make of it, or `unchanged`. The two are
compared up to generated names, and must give the same rows when the engine runs them as they stand.
"""

from collections import Counter
from pathlib import Path

import pytest
from sqlglot import exp

from coconino.api.session import Session
from coconino.engines.duckdb.execution import run_action
from coconino.functions import udf
from coconino.planner.rules import RULES
from coconino.planner.rules.unread_srids import drop_unread_srids
from coconino.sql import facts
from coconino.sql.relations import sources_of
from coconino.sql.repeatable import is_row_id, scanned
from coconino.sql.trees import (
    ROW_ID,
    all_of,
    call,
    call_name,
    definitions,
    is_reference,
    operands,
    outputs,
    rename,
    sources,
)

RULE_NAMED = {rule.__name__: rule for rule in (*RULES, drop_unread_srids)}
TABLES = {
    "homes": """SELECT id, floors, ST_Point(x, y) AS g FROM VALUES
        (1, 1, 1, 1), (2, 3, 2, 6), (3, 2, 6, 2), (4, 5, 20, 20), (5, NULL, 3, 3), (6, 2, NULL, 0)
        AS t(id, floors, x, y)""",
    "shops": """SELECT id, open, ST_Point(x, y) AS g FROM VALUES
        (1, true, 0, 1), (2, false, 2, 5), (3, true, 4, 3), (4, true, 7, 0) AS t(id, open, x, y)""",
    "zones": """SELECT id, risk, ST_PolygonFromEnvelope(x, y, x + 5, y + 5) AS g FROM VALUES
        (1, 1, 0, 0), (2, 3, 2, 1), (3, 2, 0, 4), (4, 3, 40, 40) AS t(id, risk, x, y)""",
}


def cases():
    for name in RULE_NAMED:
        text = (Path(__file__).parent / "rules" / f"{name}.sql").read_text()
        for case in text.split("-- case: ")[1:]:
            title, _, queries = case.partition("\n")
            before, after = (each.strip().removesuffix(";") for each in queries.split("\n----\n"))
            yield pytest.param(RULE_NAMED[name], before, after, id=f"{name}: {title}")


@pytest.fixture(scope="module")
def session():
    with Session(1) as made:
        for name, sql in TABLES.items():
            table = made.sql(sql).cache()
            table.createOrReplaceTempView(name)
            (source,) = sources_of(table._relation.query)
            source.label = name
        made.udf.register("chance", udf(lambda: 0.5, "double").asNondeterministic())
        yield made


def resolved(session, sql):
    """With the two things that only the planner and the readers can write."""
    query = session.sql(sql)._relation.query.copy()
    for value in list(query.find_all(exp.Alias)):
        if value.alias.startswith("from_file") and isinstance(value.this, exp.Anonymous):
            facts.FROM_FILE.set(value.this, True)
        elif any(map(is_row_id, value.walk())):
            value.set("this", call(ROW_ID))
    return query


def without_renaming(root):
    """`a AS b` only gives a column another generated name."""
    while alias := next((each for each in root.find_all(exp.Alias) if is_reference(each.this)), None):
        old, new = alias.alias, alias.this.name
        alias.replace(alias.this)
        rename([root], {old: new})


def only_picks_columns(query):
    clauses = {key for key, value in query.args.items() if value}
    return clauses == {"expressions", "from_"} and all(map(is_reference, query.expressions))


def without_wrappers(root):
    """A SELECT that only picks columns merges with a scan or with another such, and goes if it picks them all."""
    for query in filter(only_picks_columns, reversed(list(root.find_all(exp.Select)))):
        inner = sources(query)[0].this
        if scanned(inner) or only_picks_columns(inner):
            values = {value.alias_or_name: value for value in inner.expressions}
            inner.set("expressions", [values[name] for name in outputs(query)])
        if isinstance(inner, exp.Select) and outputs(inner) == outputs(query):
            query.replace(inner)


def with_plain_brackets(root):
    for node in reversed(list(root.find_all(exp.Paren))):
        node.replace(node.this)
    for clause in list(root.find_all(exp.Where, exp.Join)):
        key = "this" if isinstance(clause, exp.Where) else "on"
        clause.set(key, all_of(term for term in operands(clause.args.get(key)) if term != exp.true()))
    for node in list(root.find_all(exp.Binary)):
        if isinstance(node.parent, (exp.Binary, exp.Not)) and not isinstance(node.parent, exp.And):
            node.replace(holder := exp.Paren())
            holder.set("this", node)


def canonical(query):
    """The query's text, with its columns numbered in the order in which they are defined."""
    root = exp.Subquery(this=query.copy())
    without_renaming(root)
    without_wrappers(root)
    with_plain_brackets(root)
    for table in root.find_all(exp.Table):
        table.set("this", exp.to_identifier(facts.SOURCE.of(table).label))
    defined = [name.name for node in root.dfs() for name in definitions(node)]
    rename([root], {name: f"c{number}" for number, name in enumerate(dict.fromkeys(defined))})
    return root.this.sql("spark", pretty=True, normalize_functions=False)


def rows_of(session, query):
    if any(call_name(node) == "ST_KNN" for node in query.walk()):  # no engine can run it unplanned
        table = session.run(query)
    else:
        table = run_action(session.engine, query, lambda execution: execution.to_arrow(query))
    return Counter(zip(*(each.to_pylist() for each in table.columns)))


@pytest.mark.parametrize(("rule", "before", "after"), list(cases()))
def test_a_rule_rewrites_a_query_as_its_file_says(session, rule, before, after):
    given = resolved(session, before)
    expected = given if after == "unchanged" else resolved(session, after)
    rewritten = rule(given.copy())
    assert canonical(rewritten) == canonical(expected)
    assert (canonical(expected) == canonical(given)) == (after == "unchanged")
    rows = rows_of(session, given)
    assert rows and rows_of(session, rewritten) == rows == rows_of(session, expected)
