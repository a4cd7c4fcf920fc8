"""Replace each call of a statistic by a column, joined on from the query that the function's declaration gives."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from sqlglot import exp

from coconino.config.settings import SedonaConf
from coconino.errors import AnalysisException
from coconino.planner.joins.radius import constant
from coconino.planner.rules.decorrelate import read_from, rows_of, visible
from coconino.planner.rules.prune import columns_used
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Parameter, Role
from coconino.spatial.expansions import Context, sql_of
from coconino.sql import facts
from coconino.sql.relations import Relation
from coconino.sql.resolving.resolver import Resolver
from coconino.sql.resolving.spatial_calls import parse_expansion
from coconino.sql.trees import (
    ROW_ID,
    aggregates,
    aliased,
    call,
    column,
    every,
    filler,
    fresh,
    join,
    operands,
    outputs,
    own_nodes,
    references,
    renamed_copy,
    role_of,
    same,
    select,
    unwrapped,
)
from coconino.types import BooleanType, DoubleType

Keep = Callable[[exp.Select], exp.Select]  # runs a query once, and gives one that reads its rows


class _Tables(dict[str, Relation]):
    def table(self, name: Sequence[str]) -> Relation:
        return self[name[0]]


def _has_statistic(query: exp.Select) -> bool:
    return any(role_of(node) is Role.STATISTIC for node in every(query, exp.Anonymous))


def expand_statistics(root: exp.Select, conf: SedonaConf, keep: Keep) -> None:
    """Expand the tree's statistics in place. `keep` stores their inputs: row ids agree only within one stored copy."""
    while _has_statistic(root):
        calls = [node for node in root.dfs() if role_of(node) is Role.STATISTIC]
        # What feeds a call comes before it: its arguments, the SELECTs beneath it, and its own SELECT's WHERE.
        node = max(calls, key=lambda each: (each.parent_select.depth, _is_in_where(each), each.depth))  # type: ignore[union-attr]
        _expand(node, node.parent_select, conf, keep)  # type: ignore[arg-type]


def for_types(query: exp.Select, conf: SedonaConf, empty_like: Keep) -> exp.Select:
    """A query that an engine can bind, with the same types as this one."""
    if not _has_statistic(query):
        return query
    query = query.copy()
    expand_statistics(query, conf, empty_like)
    return query


def _clause_of(node: exp.Expr) -> str | None:
    while node.parent is not None and not isinstance(node.parent, exp.Select):
        node = node.parent
    return node.arg_key


def _is_in_where(node: exp.Expr) -> bool:
    return _clause_of(node) == "where"


def _expand(node: exp.Expr, query: exp.Select, conf: SedonaConf, keep: Keep) -> None:
    overload = FUNCTIONS[node.name.lower()].overloads[0]
    names = visible(query)
    given = list(zip(overload.parameters, node.expressions))
    try:
        if _clause_of(node) in ("from_", "joins", "laterals") or aggregates(node) or references(node) - set(names):
            raise AnalysisException("its arguments must be values of one row of FROM. Compute them in a subquery.")
        arguments = [_option(*each) if each[0].is_option else each[0].name for each in given]
        sql = sql_of(overload, arguments, Context(conf, facts.COLUMN_NAMES.get(node) or {}))
    except AnalysisException as error:
        raise AnalysisException(f"{overload.name}: {error}") from None
    is_early = _is_in_where(node)
    terms = operands(query.args.get("where"))
    result = fresh(overload.name)
    values = {
        parameter.name: aliased(value.copy(), fresh(parameter.name))
        for parameter, value in given
        if not parameter.is_option
    }
    holders = [exp.Paren(this=term) for term in terms] if is_early else []
    clauses = [each for each in query.iter_expressions() if each.arg_key not in ("from_", "joins", "laterals", "where")]
    for twin in [each for clause in (*holders, *clauses) for each in own_nodes(clause) if each == node]:
        twin.replace(column(result))
    rows = rows_of(query, [] if is_early else terms)
    if references(rows):
        raise AnalysisException(f"{overload.name} cannot be used in a correlated subquery.")
    read_from(query, rows, [each.this for each in holders])
    used, row = columns_used(query), fresh("row")
    kept = [name for name in names if name in used]
    rows.set("expressions", [*map(column, kept), *values.values(), filler()])
    stored = keep(select([*outputs(rows), aliased(call(ROW_ID), row)], rows))
    inputs = select([row, *(value.alias for value in values.values())], stored.copy())
    answers = _resolved(sql, Relation(inputs, ["id", *values]), keep)
    key, value = outputs(answers)
    joined = select([*kept, aliased(column(value), result)], stored, join("inner", answers, [same(row, key)]))
    query.set("from_", exp.From(this=exp.Subquery(this=joined)))


def _option(parameter: Parameter, argument: exp.Expr) -> object:
    """The Python value of an argument that must be a literal."""
    flag, number = unwrapped(argument), constant(argument)
    if parameter.type == BooleanType():
        if not isinstance(flag, exp.Boolean):
            raise AnalysisException(f"{parameter.name} must be the constant true or false.")
        return flag.this
    is_whole = parameter.type != DoubleType()
    if number is None or not math.isfinite(number) or (is_whole and not number.is_integer()):
        raise AnalysisException(f"{parameter.name} must be a literal {'whole' if is_whole else 'finite'} number.")
    return int(number) if is_whole else number


def _resolved(sql: str, inputs: Relation, keep: Keep) -> exp.Select:
    """Resolve a statistic's query over the table `input`. A CTE that it uses twice is stored."""
    tree, tables = parse_expansion(sql), _Tables(input=inputs)
    uses = Counter(table.name for table in every(tree, exp.Table))
    for cte in tree.args.pop("with_").expressions:
        query, names = Resolver(sql, tables).query(cte.this)
        tables[cte.alias] = Relation(keep(query) if uses[cte.alias] > 1 else query, names)
    return renamed_copy(Resolver(sql, tables).query(tree).query)
