"""Write the clauses of a resolved query, noting each column's type on the way."""

from abc import abstractmethod
from collections.abc import Sequence

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql import facts
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import Widening, coerced, unified, wider
from coconino.sql.builtins.generators import generated
from coconino.sql.builtins.ordering import has_map, needs_normalising, normalised
from coconino.sql.builtins.values import INTEGERS, LONG, Value, listed
from coconino.sql.dialect.refusals import unsupported
from coconino.sql.duckdb_text import quote_name
from coconino.sql.translation.expressions import Expressions
from coconino.sql.trees import (
    call_name,
    every,
    generates,
    is_aggregate,
    is_reference,
    join_type_of,
    names_of,
    operands,
    outputs,
    own_nodes,
    references,
    sources,
    unwrapped,
)

_GROUPINGS: dict[type, str] = {exp.Rollup: "ROLLUP", exp.Cube: "CUBE", exp.GroupingSets: "GROUPING SETS", exp.Tuple: ""}


def _as(values: Sequence[Value], columns: Sequence[Value]) -> str:
    return ", ".join(
        value.sql if value.sql == column.sql else f"{value.sql} AS {column.sql}"
        for value, column in zip(values, columns)
    )


def _is_cheap(value: exp.Expr) -> bool:
    if isinstance(value, exp.Cast):  # as a join's radius is; a literal of another type means more than its value
        return isinstance(value.this, exp.Literal) and value.to.this == exp.DType.DOUBLE
    if facts.FROM_FILE.get(value):
        return _is_cheap(value.expressions[0])
    return call_name(value) == "ST_GeomFromWKB" and isinstance(value.expressions[0], exp.Column)


def _only_names_columns(node: exp.Expr, may_compute: bool) -> bool:
    """Whether a FROM item is a stored table under SELECTs that do no more than pick and rename its columns."""
    while isinstance(node, exp.Subquery) and isinstance(query := node.this, exp.Select):
        if {key for key, value in query.args.items() if value} != {"expressions", "from_"}:
            return False
        values = (each.unalias() for each in query.expressions)
        if not all(isinstance(value, exp.Column) or (may_compute and _is_cheap(value)) for value in values):
            return False
        node = query.args["from_"].this
    source = facts.SOURCE.get(node)
    return source is not None and not any("#" in name for name in source.columns)  # they could clash with ours


def _has_grouping_sets(group: exp.Expr) -> bool:
    return any(type(each) in _GROUPINGS for each in group.iter_expressions())


def _may_be_unwrapped(item: exp.Expr, query: exp.Select) -> bool:
    """Whether to write a FROM item as its bare table, so that the query's filter runs inside the scan.

    DuckDB moves no filter that can fail through a subquery. Inside a scan it tests conditions in any order, and one
    may be there to shield the next from bad values, so there must be only one.
    """
    joins = query.args.get("joins") or ()
    where = query.args.get("where")
    group = query.args.get("group")
    if group and _has_grouping_sets(group):
        return False  # two names for one column are two keys, of which a grouping set may leave out one
    if sum(len(operands(clause)) for clause in (where, *(join.args.get("on") for join in joins))) > 1:
        return False
    # The filter then computes the cheap values, and the rows that pass compute them again.
    may_compute = bool(where) and not joins and not query.args.get("laterals")
    if may_compute and (keys := references(group)):
        may_compute = not any(each.alias in keys and _is_cheap(each.this) for each in every(item, exp.Alias))
    return isinstance(item, exp.Subquery) and _only_names_columns(item, may_compute)


def _gathers_sorted_rows(query: exp.Select) -> bool:
    """Whether an aggregate that depends on the order of its rows gets them from an ORDER BY."""
    rows, between = query, list[exp.Expr]()
    while len(items := sources(rows)) == 1 and isinstance(items[0].this, exp.Select):
        if (rows := items[0].this).args.get("order") or facts.IS_SORTED.get(rows):
            found = (node for value in query.expressions for node in own_nodes(value))
            gathers = any(
                isinstance(node, (exp.ArrayAgg, exp.First, exp.Last)) and is_aggregate(node) for node in found
            )
            return gathers and not any(map(generates, between))
        if rows.args.get("group") or rows.args.get("distinct"):
            break
        between += rows.expressions
    return False


def _windows_follow_generators(query: exp.Select) -> bool:
    """Spark computes a select list's windows over the rows that its generators make, and DuckDB before them."""
    found = [node for value in (*query.expressions, query.args.get("qualify")) if value for node in own_nodes(value)]
    if not any(isinstance(node, exp.Window) for node in found):
        return False
    if query.args.get("group") or any(map(is_aggregate, found)):
        raise AnalysisException("On the embedded engine, aggregate in a subquery to use a generator beside a window.")
    return True


def _keys(query: exp.Select) -> list[exp.Expr]:
    """The GROUP BY clause, and the items of the select list that it names."""
    named = references(query.args["group"])
    return [query.args["group"], *(each for each in query.expressions if each.alias in named)]


def _plain_keys(group: exp.Expr) -> list[exp.Expr]:
    """The keys of a GROUP BY, and those within its grouping sets."""
    parts = group.iter_expressions()
    return [key for part in parts for key in (_plain_keys(part) if type(part) in _GROUPINGS else [part])]


def _as_set_member(value: Value) -> Value:
    """A column of rows that are compared whole."""
    if has_map(value.type):
        raise AnalysisException("DISTINCT, UNION, INTERSECT and EXCEPT cannot compare maps. Use map_entries.")
    return normalised(value)


class Queries(Expressions):
    """Writes whole queries. A subclass supplies the stored tables, and the calls of spatial functions."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: dict[str, Value] = {}  # those defined so far, by unique name

    @abstractmethod
    def stored_table(self, node: exp.Expr) -> str:
        """The FROM item for a table that has a `Source`."""

    @abstractmethod
    def stored_column(self, node: exp.Expr) -> Value:
        """A column of the latest stored table. One stands only in the select list directly above its table."""

    def column(self, node: exp.Expr) -> Value:
        return self.columns[node.name] if is_reference(node) else self.stored_column(node)

    def query(self, node: exp.Expr) -> tuple[str, list[Value]]:
        if isinstance(node, exp.Subquery):
            return self.query(node.this)
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node)
        if not isinstance(node, exp.Select):
            raise unsupported(node)
        clauses, args = self._from(node), node.args
        if args.get("group"):
            self._normalise_keys(node)
        items, columns = self._select_list(node, clauses)
        if where := args.get("where"):
            clauses.append(f"WHERE {self.condition(where.this)}")
        if group := args.get("group"):
            clauses.append(f"GROUP BY {self._group(group)}")
        # These clauses may repeat a key, which must then be written as it is in the select list.
        has_connected_key = bool(group) and any(each.find(exp.And, exp.Or) for each in _keys(node))
        tests = [self.condition(args["having"].this, has_connected_key)] if args.get("having") else []
        if group and _has_grouping_sets(group) and _plain_keys(group):
            tests.append("count(*) > 0")  # of no rows, Spark makes no grand total
        if tests:
            clauses.append(f"HAVING {' AND '.join(tests)}")
        if windows := args.get("windows"):
            clauses.append(f"WINDOW {', '.join(f'{quote_name(each.name)} AS {self.window(each)}' for each in windows)}")
        if qualify := args.get("qualify"):
            clauses.append(f"QUALIFY {self.condition(qualify.this, has_connected_key)}")
        if order := args.get("order"):
            clauses.append(self.order(order))
        clauses += [f"{key} {self._row_count(args[key].expression)}" for key in ("limit", "offset") if args.get(key)]
        if args.get("distinct") and args["distinct"].args.get("on"):
            raise unsupported(args["distinct"])
        self.columns.update(zip(outputs(node), columns))
        keywords = "SELECT DISTINCT" if args.get("distinct") else "SELECT"
        return f"{keywords} {', '.join(items)} {' '.join(clauses)}", columns

    def _select_list(self, query: exp.Select, from_clauses: list[str]) -> tuple[list[str], list[Value]]:
        written = [item.this if isinstance(item, (exp.Alias, exp.Aliases)) else item for item in query.expressions]
        generators = {position: rows for position, each in enumerate(written) if (rows := self.generator_rows(each))}
        made = dict(zip(generators, generated(list(generators.values())))) if generators else {}
        if generators and _windows_follow_generators(query):
            names = {at: self._define(names_of(query.expressions[at]), values) for at, values in made.items()}
            lateral = f"(SELECT {', '.join(_as(made[at], names[at]) for at in made)})"
            made = names
            from_clauses.append(f"CROSS JOIN LATERAL {lateral}" if from_clauses else f"FROM {lateral}")
        items, columns = [], []
        for position, item in enumerate(query.expressions):
            values = made.get(position) or [self.value(written[position])]
            if is_reference(item):  # within this SELECT it keeps the spelling that FROM gave it
                columns.append(Value(quote_name(item.name), values[0].type))
            else:
                columns += self._define(names_of(item), values)
            if query.args.get("distinct"):
                values = list(map(_as_set_member, values))
            items.append(_as(values, columns[-len(values) :]))
        return items, columns

    def _row_count(self, node: exp.Expr) -> str:
        count = self.value(node)
        if count.type not in INTEGERS or (count.literal or 0) < 0:
            raise AnalysisException("LIMIT and OFFSET take a whole number that is not negative.")
        return count.sql

    def _normalise_keys(self, query: exp.Select) -> None:
        """Have each use of a GROUP BY key give the one value that stands for its group."""
        named = {each.alias: each.this for each in query.expressions if isinstance(each, exp.Alias)}
        clauses = [*query.expressions, *(query.args.get(key) for key in ("group", "having", "qualify", "order"))]
        for written in _plain_keys(query.args["group"]):
            key = named.get(written.name, written) if isinstance(written, exp.Column) else written
            if needs_normalising((value := self.value(key := unwrapped(key))).type):
                uses = [node for clause in filter(None, clauses) for node in every(clause, type(key)) if node == key]
                self.group_keys.update(dict.fromkeys(map(id, uses), normalised(value)))

    def _define(self, names: Sequence[str], values: Sequence[Value]) -> list[Value]:
        if len(names) != len(values):
            raise AnalysisException(f"The generator makes {len(values)} columns. Name each of them, as in AS (a, b).")
        self.columns.update({name: Value(quote_name(name), value.type) for name, value in zip(names, values)})
        return [self.columns[name] for name in names]

    def _set_operation(self, node: exp.SetOperation) -> tuple[str, list[Value]]:
        sides = [self.query(node.this), self.query(node.expression)]
        data_types = [wider(a.type, b.type) for a, b in zip(sides[0][1], sides[1][1])]
        compares = node.args.get("distinct") or not isinstance(node, exp.Union)
        parts = []
        for sql, columns in sides:
            values = [_as_set_member(each) if compares else each for each in map(cast, columns, data_types)]
            parts.append(sql if values == columns else f"SELECT {_as(values, columns)} FROM ({sql})")
        columns = self._define(outputs(node), [Value("", data_type) for data_type in data_types])
        return f"({parts[0]}) {node.key.upper()}{'' if node.args.get('distinct') else ' ALL'} ({parts[1]})", columns

    def _group(self, node: exp.Expr) -> str:
        def key(each: exp.Expr) -> str:
            if type(each) not in _GROUPINGS:
                return self.value(each).sql
            return f"{_GROUPINGS[type(each)]} ({', '.join(map(key, each.expressions))})"

        sets = [each for name in ("rollup", "cube", "grouping_sets") for each in node.args.get(name) or ()]
        if sets and not sets[0].expressions:  # WITH ROLLUP
            return f"{_GROUPINGS[type(sets[0])]} ({listed(self.values(node.expressions))})"
        return ", ".join(map(key, sets or node.expressions))  # keys before GROUPING SETS only list its columns

    def _from(self, node: exp.Select) -> list[str]:
        def written(item: exp.Expr) -> str:
            return self._unwrapped(item) if _may_be_unwrapped(item, node) else self._item(item)

        clauses = [f"FROM {written(node.args['from_'].this)}"] if node.args.get("from_") else []
        if _gathers_sorted_rows(node):  # this window keeps the rows on one thread, and so in order
            clauses = [f"FROM (SELECT * {clauses[0]} QUALIFY row_number() OVER () > 0)"]
        for join in node.args.get("joins") or ():
            item, condition = written(join.this), join.args.get("on")
            clauses.append(
                f"{join_type_of(join).upper()} JOIN {item} ON {self.condition(condition)}"
                if condition
                else f"CROSS JOIN {item}"
            )
        for view in node.args.get("laterals") or ():
            if not (rows := self.generator_rows(view.this, bool(view.args.get("outer")))):
                raise unsupported(view.this)
            (values,) = generated([rows])
            clauses.append(f"CROSS JOIN LATERAL (SELECT {_as(values, self._define(view.alias_column_names, values))})")
        return clauses

    def _unwrapped(self, node: exp.Expr) -> str:
        if not isinstance(node, exp.Subquery):
            return self.stored_table(node)
        table = self._unwrapped(node.this.args["from_"].this)
        self.columns.update({each.alias_or_name: self.value(each.unalias()) for each in node.this.expressions})
        return table

    def _item(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Lateral):
            return f"LATERAL {self._item(node.this)}"
        if isinstance(node, exp.Values):
            rows = [self.values(row.expressions) for row in node.expressions]
            if len(set(map(len, rows))) > 1:
                raise AnalysisException("The rows of VALUES have different lengths.")
            rows = list(map(list, zip(*(unified(column, Widening.DECIMALS) for column in zip(*rows)))))
            return self._aliased(f"(VALUES {', '.join(f'({listed(row)})' for row in rows)})", node, rows[0])
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Anonymous):
            bounds = [coerced(each, LONG) for each in self.values(node.this.expressions)]
            if any(isinstance(each, exp.Null) for each in node.this.expressions) or [b.literal for b in bounds[2:]] == [
                0
            ]:
                raise AnalysisException("range takes no NULL, and its step cannot be 0.")
            return self._aliased(f"range({listed(bounds)})", node, [Value("", LONG)])
        if isinstance(node, exp.Table):
            return self.stored_table(node)
        return f"({self.query(node)[0]})"

    def _aliased(self, sql: str, node: exp.Expr, values: list[Value]) -> str:
        return f"{sql} AS {quote_name(node.alias)}({listed(self._define(node.alias_column_names, values))})"
