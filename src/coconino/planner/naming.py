"""The name that Spark gives a result column that has no alias."""

from sqlglot import exp

from coconino.catalog import FUNCTIONS
from coconino.geometry.text import double_text
from coconino.planner.builtins import spelled
from coconino.planner.parsing import SPARK
from coconino.planner.trees import call_name, unwrapped

# `{0}`, `{1}`, ... are the node's children.
_FORMS: dict[type, str] = {
    **{
        kind: f"({{0}} {sign} {{1}})"
        for kind, sign in {
            exp.Add: "+",
            exp.Sub: "-",
            exp.Mul: "*",
            exp.Div: "/",
            exp.Mod: "%",
            exp.IntDiv: "div",
            exp.EQ: "=",
            exp.LT: "<",
            exp.LTE: "<=",
            exp.GT: ">",
            exp.GTE: ">=",
            exp.NullSafeEQ: "<=>",
            exp.And: "AND",
            exp.Or: "OR",
            exp.BitwiseAnd: "&",
            exp.BitwiseOr: "|",
            exp.BitwiseXor: "^",
        }.items()
    },
    **dict.fromkeys((exp.Paren, exp.IgnoreNulls, exp.RespectNulls), "{0}"),
    exp.NEQ: "(NOT ({0} = {1}))",
    exp.NullSafeNEQ: "(NOT ({0} <=> {1}))",
    exp.Neg: "(- {0})",
    exp.Not: "(NOT {0})",
    exp.BitwiseNot: "~{0}",
    exp.Between: "between({0}, {1}, {2})",
    exp.Bracket: "{0}[{1}]",
    exp.Dot: "{0}.{1}",
    exp.DPipe: "concat({0}, {1})",
    exp.Like: "{0} LIKE {1}",
    exp.ILike: "ilike({0}, {1})",
    exp.RegexpLike: "RLIKE({0}, {1})",
    exp.Extract: "extract({0} FROM {1})",
    exp.Filter: "{0} FILTER ({1})",
    exp.Where: "WHERE {0}",
    exp.Star: "1",
}
_CALLS = {
    "if": "(IF({}))",
    "isnull": "({} IS NULL)",
    "isnotnull": "({} IS NOT NULL)",
    "positive": "(+ {})",
    "curdate": "current_date({})",
    "random": "rand({})",
    "array_agg": "collect_list({})",
}
_UPPER_CASE = frozenset(
    "acosh asinh atanh csc sec "  # noqa: SIM905
    "acos asin atan atan2 cbrt ceil cos cosh cot degrees dense_rank e exp expm1 floor hypot log log10 log1p log2 "
    "percent_rank pi power radians rank regexp regexp_like signum sin sinh sqrt tan tanh".split()
)
# Spark shows an argument that was left out. By function and the number given.
_OMITTED = {
    (name, count): value
    for names, count, value in (
        ("round bround", 1, "0"),
        ("lpad rpad", 2, " "),
        ("substr substring", 2, "2147483647"),
        ("replace", 2, ""),
        ("locate regexp_extract regexp_extract_all percentile", 2, "1"),
        ("regexp_replace", 3, "1"),
        ("split", 2, "-1"),
        ("overlay", 3, "-1"),
        ("sort_array", 1, "true"),
        ("months_between", 2, "true"),
        ("lag lead", 1, "1, NULL"),
        ("lag lead", 2, "NULL"),
        ("percentile_approx approx_percentile", 2, "10000"),
        ("unix_timestamp to_unix_timestamp from_unixtime", 1, "yyyy-MM-dd HH:mm:ss"),
    )
    for name in names.split()
}
_GENERATED: dict[type, str] = {exp.Subquery: "scalarsubquery()"}
_WITH_FLAG = ("first", "last", "first_value", "last_value", "any_value")
_BY_ROWS = ("row_number", "rank", "dense_rank", "percent_rank", "ntile")


def default_name(value: exp.Expr, sql: str) -> str:
    """`value` is as parsed from `sql`, before names are resolved."""
    inner = value = unwrapped(value)
    if isinstance(value, exp.Cast):
        inner = unwrapped(value.this)
    if isinstance(inner, (exp.Column, exp.Dot)):
        return inner.name
    if _generator(value) in ("explode", "explode_outer"):
        return "col"
    return _GENERATED.get(type(value)) or declared_name(value) or _text(value, sql)


def declared_name(value: exp.Expr) -> str | None:
    """The name that a generator of ours gives its column."""
    function = FUNCTIONS.get(call_name(value).lower())
    return function.column if function else None


def _generator(value: exp.Expr) -> str:
    return spelled(value)[0] if isinstance(value, (exp.Explode, exp.Anonymous)) else ""


def generated_names(value: exp.Expr) -> list[str]:
    """The names of a generator's columns, if it makes several whatever the types."""
    if _generator(value) in ("posexplode", "posexplode_outer"):
        return ["pos", "col"]
    if isinstance(value, exp.Stack) and value.this.is_int and int(value.this.name) > 0:
        return [f"col{place}" for place in range(-(-len(value.expressions) // int(value.this.name)))]
    return []


def _text(node: exp.Expr, sql: str) -> str:
    def texts(nodes: list[exp.Expr]) -> str:
        return ", ".join(_text(each, sql) for each in nodes)

    if isinstance(node, exp.Literal) and node.is_number and "e" in node.name.lower():
        return double_text(float(node.name))
    if isinstance(node, (exp.Column, exp.Literal, exp.Identifier, exp.Var)):
        return node.name
    if isinstance(node, exp.Boolean):
        return str(node.this).lower()
    if (
        isinstance(node, exp.Neg)
        and (node.this.is_number or _has_suffix(node.this, sql))
        and not isinstance(node.this, exp.Paren)
    ):
        return f"-{_text(node.this, sql)}"
    if isinstance(node, exp.Not) and isinstance(node.this, exp.Is) and isinstance(node.this.expression, exp.Null):
        return f"({_text(node.this.this, sql)} IS NOT NULL)"
    if type(node) in _FORMS:
        written = _FORMS[type(node)].format(*(_text(each, sql) for each in node.iter_expressions()))
        return f"(NOT {written})" if node.args.get("negate") else written
    if isinstance(node, exp.Is):
        sign = "IS" if isinstance(node.expression, exp.Null) else "<=>"
        return f"({_text(node.this, sql)} {sign} {_text(node.expression, sql)})"
    if isinstance(node, exp.In) and node.expressions:
        return f"({_text(node.this, sql)} IN ({texts(node.expressions)}))"
    if isinstance(node, exp.Distinct):
        return f"DISTINCT {texts(node.expressions)}"
    if isinstance(node, exp.PropertyEQ):
        is_own = node.name == node.expression.name or node.name == f"col{(node.index or 0) + 1}"
        return _text(node.expression, sql) + ("" if is_own else f" AS {node.name}")
    for kind, write in ((exp.Cast, _cast), (exp.Case, _case), (exp.Window, _window), (exp.Func, _call)):
        if isinstance(node, kind):
            return write(node, sql)
    return node.sql(SPARK)


def _has_suffix(node: exp.Expr, sql: str) -> bool:
    """Whether it is a number such as 1L, which is parsed as a cast."""
    return isinstance(node, exp.Cast) and bool(node.meta_get("written"))


def _cast(node: exp.Expr, sql: str) -> str:
    kind, inner = (
        node.args["to"].sql(SPARK).replace(", ", ",")
        if node.args["to"].this == exp.DType.DECIMAL
        else node.args["to"].sql(SPARK),
        _text(node.this, sql),
    )
    if _has_suffix(node, sql):
        return double_text(float(inner)) if kind in ("DOUBLE", "FLOAT") else inner
    if node.meta_get("literal"):
        return f"{kind} '{inner}{' 00:00:00' * (kind != 'DATE' and len(inner) == 10)}'"
    return f"{'TRY_' * bool(node.args.get('safe'))}CAST({inner} AS {kind})"


def _case(node: exp.Expr, sql: str) -> str:
    parts = ["CASE"]
    for branch in node.args["ifs"]:
        test = f"({_text(node.this, sql)} = {_text(branch.this, sql)})" if node.this else _text(branch.this, sql)
        parts.append(f"WHEN {test} THEN {_text(branch.args['true'], sql)}")
    if default := node.args.get("default"):
        parts.append(f"ELSE {_text(default, sql)}")
    return " ".join([*parts, "END"])


def _window(node: exp.Expr, sql: str) -> str:
    parts, order = [], node.args.get("order")
    if keys := node.args.get("partition_by"):
        parts.append(f"PARTITION BY {', '.join(_text(key, sql) for key in keys)}")
    if order:
        keys = [
            f"{_text(key.this, sql)} {'DESC' if key.args.get('desc') else 'ASC'} "
            f"NULLS {'FIRST' if key.args.get('nulls_first') else 'LAST'}"
            for key in order.expressions
        ]
        parts.append(f"ORDER BY {', '.join(keys)}")
    if frame := node.args.get("spec"):
        parts.append(frame.sql(SPARK).upper())
    elif isinstance(node.this, (exp.Lag, exp.Lead)):
        offset = f"{'-' * isinstance(node.this, exp.Lag)}{node.this.text('offset') or 1} FOLLOWING"
        parts.append(f"ROWS BETWEEN {offset} AND {offset}")
    else:
        unit = "RANGE" if order and spelled(node.this)[0] not in _BY_ROWS else "ROWS"
        parts.append(f"{unit} BETWEEN UNBOUNDED PRECEDING AND {'CURRENT ROW' if order else 'UNBOUNDED FOLLOWING'}")
    return f"{_text(node.this, sql)} OVER ({' '.join(parts)})"


def _call(node: exp.Expr, sql: str) -> str:
    name, arguments = spelled(node)
    if name in ("trim", "ltrim", "rtrim") and len(arguments) == 2:
        side = {"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}[name]
        return f"TRIM({side} {_text(arguments[0], sql)} FROM {_text(arguments[1], sql)})"
    texts = [_text(each, sql) for each in (arguments[:1] if name in _WITH_FLAG else arguments)]
    if (name, len(texts)) in _OMITTED:
        texts.append(_OMITTED[name, len(texts)])
    if name in _CALLS:
        return _CALLS[name].format(", ".join(texts))
    return f"{name.upper() if name in _UPPER_CASE else name}({', '.join(texts)})"
