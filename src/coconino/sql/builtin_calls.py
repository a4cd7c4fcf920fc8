"""How calls of Spark's own functions stand in a tree.

Most are `Anonymous`, or `AnonymousAggFunc` if they aggregate. Those that the planner looks for have sqlglot's class for
that function. Either way `spelled` gives back the name and the arguments as they were written.
"""

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.function_names import AGGREGATES

_REST = "expressions"
# For each class: its names in Spark, the fewest arguments, and the keys that hold them. `_REST` holds any number.
_CLASSES: dict[type[exp.Expr], tuple[str, int, tuple[str, ...]]] = {
    exp.Abs: ("abs", 1, ("this",)),
    exp.AnyValue: ("any_value", 1, ("this",)),
    exp.ArgMax: ("max_by", 2, ("this", "expression")),
    exp.ArgMin: ("min_by", 2, ("this", "expression")),
    exp.Array: ("array", 0, (_REST,)),
    exp.ArrayAgg: ("collect_list array_agg", 1, ("this",)),
    exp.ArrayDistinct: ("array_distinct", 1, ("this",)),
    exp.ArrayMax: ("array_max", 1, ("this",)),
    exp.ArrayUniqueAgg: ("collect_set", 1, ("this",)),
    exp.Avg: ("avg mean", 1, ("this",)),
    exp.Coalesce: ("coalesce", 1, ("this", _REST)),
    exp.Count: ("count", 1, ("this", _REST)),
    exp.CountIf: ("count_if", 1, ("this",)),
    exp.CurrentDate: ("current_date", 0, ()),
    exp.CurrentTimestamp: ("current_timestamp", 0, ()),
    exp.DenseRank: ("dense_rank", 0, ()),
    exp.Exists: ("exists", 2, ("this", "expression")),
    exp.Explode: ("explode", 1, ("this",)),
    exp.FUNCTION_BY_NAME["EXPLODE_OUTER"]: ("explode_outer", 1, ("this",)),
    exp.Extract: ("extract", 2, ("this", "expression")),
    exp.First: ("first", 1, ("this", "expression")),
    exp.FirstValue: ("first_value", 1, ("this",)),
    exp.Flatten: ("flatten", 1, ("this",)),
    exp.Greatest: ("greatest", 1, ("this", _REST)),
    exp.If: ("if", 3, ("this", "true", "false")),
    exp.Inline: ("inline inline_outer", 1, ("this",)),
    exp.IsNan: ("isnan", 1, ("this",)),
    exp.Lag: ("lag", 1, ("this", "offset", "default")),
    exp.Last: ("last", 1, ("this", "expression")),
    exp.LastValue: ("last_value", 1, ("this",)),
    exp.Lead: ("lead", 1, ("this", "offset", "default")),
    exp.Least: ("least", 1, ("this", _REST)),
    exp.Localtimestamp: ("localtimestamp", 0, ()),
    exp.Max: ("max", 1, ("this",)),
    exp.Min: ("min", 1, ("this",)),
    exp.Posexplode: ("posexplode", 1, ("this",)),
    exp.PosexplodeOuter: ("posexplode_outer", 1, ("this",)),
    exp.Rand: ("rand random", 0, ("this",)),
    exp.Randn: ("randn", 0, ("this",)),
    exp.Rank: ("rank", 0, ()),
    exp.RowNumber: ("row_number", 0, ()),
    exp.Stack: ("stack", 2, ("this", _REST)),
    exp.Sum: ("sum", 1, ("this",)),
    exp.Uuid: ("uuid", 0, ("this",)),
}
PLAIN_CALLS = frozenset(_CLASSES)
_BY_NAME = {name: node_class for node_class, (names, _, _) in _CLASSES.items() for name in names.split()}
_CASTS = {name: exp.DType[name.upper()] for name in ("bigint", "boolean", "date", "double", "float", "int")}
_CASTS |= {"string": exp.DType.TEXT, "timestamp": exp.DType.TIMESTAMPTZ}
_OPERATORS = {"and": exp.And, "or": exp.Or, "div": exp.IntDiv, "like": exp.Like, "ilike": exp.ILike}


def call_node(name: str, arguments: list[exp.Expr]) -> exp.Expr:
    """The node for a call. One with an unusual number of arguments is anonymous, so that it keeps them all."""
    key = name.lower()
    is_plain = not any(isinstance(each, (exp.Kwarg, exp.Distinct, exp.Star)) for each in arguments)
    node = _with_class(key, arguments) if is_plain or key in AGGREGATES else None
    if node is None:
        return (exp.AnonymousAggFunc if key in AGGREGATES else exp.Anonymous)(this=name, expressions=arguments)
    facts.NAME.set(node, key)
    return node


def _with_class(name: str, arguments: list[exp.Expr]) -> exp.Expr | None:
    if name in _CASTS and len(arguments) == 1:
        return exp.Cast(this=arguments[0], to=exp.DataType(this=_CASTS[name]))
    if name in _OPERATORS and (len(arguments) == 2 or (len(arguments) == 3 and name.endswith("like"))):
        operation: exp.Expr = _OPERATORS[name](
            this=exp.Paren(this=arguments[0]), expression=exp.Paren(this=arguments[1])
        )
        return exp.Paren(this=exp.Escape(this=operation, expression=arguments[2]) if arguments[2:] else operation)
    if (node_class := _BY_NAME.get(name)) is None:
        return None
    _, fewest, keys = _CLASSES[node_class]
    if len(arguments) < fewest or (len(arguments) > len(keys) and _REST not in keys):
        return None
    return node_class(
        **{
            key: arguments[index:] if key == _REST else arguments[index]
            for index, key in enumerate(keys)
            if key == _REST or index < len(arguments)
        }
    )


def spelled(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """A call's name in Spark, in lower case, and its arguments."""
    if isinstance(node, (exp.Anonymous, exp.AnonymousAggFunc)):
        return node.name.lower(), node.expressions
    if isinstance(node, exp.Trim):
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position") or "", "trim")
        return name, [each for each in (node.expression, node.this) if each]
    held = (node.args.get(key) for key in node.arg_types)
    flat = (each for value in held for each in (value if isinstance(value, list) else [value]))
    name = _CLASSES[type(node)][0].partition(" ")[0] if type(node) in _CLASSES else node.key
    return facts.NAME.get(node) or name, [each for each in flat if isinstance(each, exp.Expr)]
