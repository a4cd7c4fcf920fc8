"""The name that Spark gives a result column without an alias: its expression, as analysed."""

import datetime
import functools
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, ClassVar

import numpy as np
from sqlglot import exp

from coconino import types
from coconino.errors import CoconinoError
from coconino.geometry.codecs.number_text import double_text
from coconino.spatial import FUNCTIONS
from coconino.sql import facts
from coconino.sql.builtin_calls import spelled
from coconino.sql.builtins.declaration import BUILTINS, LAMBDA_VARIABLE
from coconino.sql.dialect.parsing import SPARK
from coconino.sql.trees import call_name, own_nodes, unwrapped
from coconino.temporal import intervals, moments
from coconino.types import DataType

_SIGNS = {exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div", exp.And: "AND", exp.Or: "OR", exp.NullSafeEQ: "<=>"}
_SIGNS |= {exp.EQ: "=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_SIGNS |= {exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^"}
# `{0}`, `{1}`, ... are the node's children.
_FORMS: dict[type, str] = {
    **{node_class: f"({{0}} {sign} {{1}})" for node_class, sign in _SIGNS.items()},
    **dict.fromkeys((exp.Paren, exp.IgnoreNulls, exp.RespectNulls), "{0}"),
    exp.NEQ: "(NOT ({0} = {1}))",
    exp.NullSafeNEQ: "(NOT ({0} <=> {1}))",
    exp.BitwiseNot: "~{0}",
    exp.Between: "between({0}, {1}, {2})",
    exp.DPipe: "concat({0}, {1})",
    exp.RegexpLike: "RLIKE({0}, {1})",
    exp.Collate: "collate({0}, {1})",
    exp.Extract: "extract({0} FROM {1})",
    exp.Filter: "{0} FILTER ({1})",
    exp.Where: "WHERE {0}",
    exp.Kwarg: "{1}",
    exp.Null: "NULL",
    exp.Star: "1",
}
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}
# Calls that give their column one name, whatever their arguments.
_WHOLE_NAMES = {"explode": "col", "explode_outer": "col", "window": "window", "session_window": "session_window"}
_BY_ROWS = ("row_number", "rank", "dense_rank", "percent_rank", "ntile")
_TIMESTAMPS = (types.TimestampType, types.TimestampNTZType)


class ColumnKnowledge:
    """What a name needs to know of the columns. A subclass knows more than the text tells."""

    def column(self, node: exp.Column) -> str:
        return node.name

    def outer_columns(self, subquery: exp.Expr) -> list[str]:
        return []

    def types(self, operands: list[exp.Expr]) -> Sequence[DataType | None]:
        return [None] * len(operands)


def default_name(value: exp.Expr, known: ColumnKnowledge | None = None) -> str:
    """The name of a column that holds `value`, which is as parsed, before names are resolved."""
    value, known = unwrapped(value), known or ColumnKnowledge()
    inner = unwrapped(value.this) if isinstance(value, exp.Cast) else value
    if isinstance(inner, exp.Column):
        shown = known.column(inner)
        if shown.endswith("()") and shown != inner.name:  # a function without brackets
            return _NameWriter(value, known).text(value)
        if inner is value or shown == inner.name:
            return inner.name
    if isinstance(inner, exp.JSONExtract):  # a path in a variant
        return facts.NAME.of(inner.expression)
    if isinstance(value, exp.Dot) and _is_path(value):
        return value.name
    if isinstance(value, exp.Func) and spelled(value)[0] in _WHOLE_NAMES:
        return _WHOLE_NAMES[spelled(value)[0]]
    return declared_name(value) or _NameWriter(value, known).text(value)


def _is_path(node: exp.Expr) -> bool:
    while isinstance(node, (exp.Dot, exp.Paren)):
        node = node.this
    return isinstance(node, exp.Column)


def declared_name(value: exp.Expr) -> str | None:
    """The name that a generator of ours gives its column."""
    function = FUNCTIONS.get(call_name(value).lower())
    return function.column if function else None


def _number_text(written: str) -> str:
    digits = written.upper().rstrip("LSYBDF")
    if written.upper().endswith("F"):
        return double_text(float(str(np.float32(digits))))
    if written.upper().endswith("BD") or not (written.upper().endswith("D") or "E" in digits):
        number = Decimal(digits)
        return str(Decimal(f"{number.copy_abs() if number == 0 else number:f}"))
    return double_text(float(digits))


def _bytes_text(digits: str) -> str:
    padded = f"0{digits}" if len(digits) % 2 else digits
    return f"X'{padded.upper()}'"


def _moment_text(type_name: str, written: str) -> str:
    if type_name == "DATE":
        days = moments.read_date(written)
        return written if days is None else moments.date_text(days)
    if type_name == "TIME":
        clock = moments.read_timestamp(f"1970-01-01 {written}", None)
        return written if clock is None else moments.timestamp_text(clock).partition(" ")[2]
    micros = moments.read_timestamp(written, None if type_name == "TIMESTAMP_NTZ" else datetime.UTC)
    return written if micros is None else moments.timestamp_text(micros)


def _type_text(data_type: exp.Expr) -> str:
    if data_type.is_type(exp.DType.DECIMAL):
        precision, scale = (
            [*(each.name for each in data_type.expressions), "0"][:2] if data_type.expressions else ("10", "0")
        )
        return f"DECIMAL({precision},{scale})"
    text = data_type.sql(SPARK)
    return {"TIMESTAMP_LTZ": "TIMESTAMP", "TIME": "TIME(6)"}.get(text, text)


def _typed_operands(node: exp.Expr) -> list[exp.Expr]:
    """The operands whose types decide how the node is shown."""
    if isinstance(node, exp.Bracket) and node.expressions[0].is_string:
        return [unwrapped(node.this)]
    if isinstance(node, exp.WindowSpec) and node.text("kind").upper() == "RANGE" and node.find(exp.Literal):
        order = node.parent.args.get("order")  # type: ignore[union-attr]
        return [unwrapped(key.this) for key in order.expressions] if order else []
    if type(node) not in _ARITHMETIC:
        return []
    operands = map(unwrapped, [node.expression] if type(node) is exp.Mul else node.iter_expressions())
    return [each for each in operands if type(each) not in _ARITHMETIC and not each.is_number]


class _NameWriter:
    """Writes the parts of one expression as Spark's analyser shows them."""

    def __init__(self, value: exp.Expr, known: ColumnKnowledge) -> None:
        self._known = known
        asked = [each for node in own_nodes(value) for each in _typed_operands(node)]
        self._types = dict(zip(map(id, asked), known.types(asked))) if asked else {}

    def text(self, node: exp.Expr) -> str:
        if type(node) in _FORMS:
            return _FORMS[type(node)].format(*map(self.text, node.iter_expressions()))
        if write := self._WRITERS.get(type(node)):
            return write(self, node)
        return self._call(node) if isinstance(node, exp.Func) else node.sql(SPARK)

    def _listed(self, nodes: Sequence[exp.Expr]) -> str:
        return ", ".join(map(self.text, nodes))

    def _member(self, node: exp.Expr) -> str:
        whole, member = node.this, node.expression
        if isinstance(member, exp.Identifier):
            return f"{self.text(whole)}.{member.name}"
        return self.text(member)  # a function, after its database

    def _subscript(self, node: exp.Expr) -> str:
        is_field = isinstance(self._types.get(id(unwrapped(node.this))), types.StructType)
        return ("{}.{}" if is_field else "{}[{}]").format(self.text(node.this), self.text(node.expressions[0]))

    def _negation(self, node: exp.Expr) -> str:
        if isinstance(node.this, exp.Literal) and node.this.is_number:
            return _number_text(f"-{node.this.name}")
        return f"(- {self.text(node.this)})"

    def _not(self, node: exp.Expr) -> str:
        test = node.this
        if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null) and facts.WRITTEN.get(node):
            return f"({self.text(test.this)} IS NOT NULL)"
        return f"(NOT {self.text(test)})"

    def _is(self, node: exp.Expr) -> str:
        sign = "IS" if isinstance(node.expression, exp.Null) else "<=>"
        return f"({self.text(node.this)} {sign} {self.text(node.expression)})"

    def _in(self, node: exp.Expr) -> str:
        if not (query := node.args.get("query")):
            return f"({self.text(node.this)} IN ({self._listed(node.expressions)}))"
        value = self._tuple(node.this, "'") if isinstance(node.this, exp.Tuple) else self.text(node.this)
        return f"({value} IN (listquery({', '.join(self._known.outer_columns(query))})))"

    def _like(self, node: exp.Expr) -> str:
        test, escape = (node.this, node.expression.name) if isinstance(node, exp.Escape) else (node, "\\")
        value = self.text(test.this)
        pattern = test.expression
        is_negated = test.args.get("negate")
        if isinstance(pattern, (exp.Any, exp.All)):
            value = f"lower({value})" if isinstance(test, exp.ILike) else value
            if not all(each.is_string for each in pattern.this.expressions):
                terms = [f"{value} LIKE {self.text(each)}" for each in pattern.this.expressions]
                form = "({} OR {})" if isinstance(pattern, exp.Any) else "({} AND {})"
                return functools.reduce(form.format, [f"(NOT {each})" if is_negated else each for each in terms])
            return f"{'not' if is_negated else ''}like{pattern.key}({value})"
        written = ("{} LIKE {}" if isinstance(test, exp.Like) else "ilike({}, {})").format(value, self.text(pattern))
        if escape != "\\" and isinstance(test, exp.Like):
            written += f" ESCAPE '{escape}'"
        return f"(NOT {written})" if is_negated else written

    def _field(self, node: exp.Expr) -> str:
        value = self.text(node.expression)
        return f"{value} AS {node.name}" if facts.WRITTEN.get(node) else value

    def _row(self, node: exp.Expr) -> str:
        if not facts.WRITTEN.get(node):
            return f"struct({self._listed(node.expressions)})"
        return f"named_struct({', '.join(f'{each.name}, {self.text(each)}' for each in node.expressions)})"

    def _tuple(self, node: exp.Expr, quote: str = "") -> str:
        names = (each.name if isinstance(each, exp.Column) else f"col{each.index + 1}" for each in node.expressions)
        fields = (f"{quote}{name}{quote}, {self.text(value)}" for name, value in zip(names, node.expressions))
        return f"named_struct({', '.join(fields)})"

    def _interval(self, node: exp.Expr) -> str:
        unit = " TO ".join(word.name for word in node.find_all(exp.Var, bfs=False))
        try:
            return intervals.interval_text(*intervals.read_literal(node.this.name, unit))
        except CoconinoError:  # the engine will say what is wrong
            return node.sql(SPARK)

    def _cast(self, node: exp.Expr) -> str:
        if written := facts.WRITTEN.get(node):
            return _number_text(written)
        if facts.NAME.get(node) or node.args["to"].args.get("nested"):  # int(x), or a cast to an array or the like
            return self.text(node.this)
        type_name = _type_text(node.args["to"])
        if facts.LITERAL.get(node):
            type_name = type_name.partition("(")[0]
            return f"{type_name} '{_moment_text(type_name, node.this.name)}'"
        return f"{'TRY_' if node.args.get('safe') else ''}CAST({self.text(node.this)} AS {type_name})"

    def _case(self, node: exp.Expr) -> str:
        parts = ["CASE"]
        for branch in node.args["ifs"]:
            test = f"({self.text(node.this)} = {self.text(branch.this)})" if node.this else self.text(branch.this)
            parts.append(f"WHEN {test} THEN {self.text(branch.args['true'])}")
        if default := node.args.get("default"):
            parts.append(f"ELSE {self.text(default)}")
        return " ".join([*parts, "END"])

    def _lambda(self, node: exp.Expr) -> str:
        return f"lambdafunction({', '.join([self.text(node.this), *[LAMBDA_VARIABLE] * len(node.expressions)])})"

    def _subquery(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Exists) and node.expression:
            return self._call(node)
        name = "exists" if isinstance(node, exp.Exists) else "scalarsubquery"
        return f"{name}({', '.join(self._known.outer_columns(node))})"

    def _arithmetic(self, node: exp.Expr) -> str:
        chain = [node]  # a sum of a thousand columns must not recurse
        while type(chain[-1].this) in _ARITHMETIC:
            chain.append(chain[-1].this)
        written = self.text(chain[-1].this)
        for link in reversed(chain):
            right = self.text(link.expression)
            operand_types = [self._types.get(id(unwrapped(each))) for each in (link.this, link.expression)]
            form, self._types[id(link)] = _arithmetic_form(_ARITHMETIC[type(link)], *operand_types)
            written = form.format(written, right)
        return written

    def _order(self, node: exp.Expr) -> str:
        keys = [
            f"{self.text(key.this)} {'DESC' if key.args.get('desc') else 'ASC'} "
            f"NULLS {'FIRST' if key.args.get('nulls_first') else 'LAST'}"
            for key in node.expressions
        ]
        return f"ORDER BY {', '.join(keys)}"

    def _within_group(self, node: exp.Expr) -> str:
        order = self._order(node.expression)
        if spelled(node.this)[0] in ("percentile_cont", "percentile_disc"):  # these show only a DESC
            order = order.rpartition(" NULLS ")[0].removesuffix(" ASC")
        return f"{self.text(node.this)} WITHIN GROUP ({order})"

    def _window(self, node: exp.Expr) -> str:
        parts = []
        order = node.args.get("order")
        function = node.this
        while isinstance(function, (exp.IgnoreNulls, exp.RespectNulls)):
            function = function.this
        if keys := node.args.get("partition_by"):
            parts.append(f"PARTITION BY {self._listed(keys)}")
        if order:
            parts.append(self._order(order))
        name, arguments = spelled(function)
        if frame := node.args.get("spec"):
            parts.append(
                f"{frame.text('kind').upper()} BETWEEN {self._bound(frame, 'start')} AND {self._bound(frame, 'end')}"
            )
        elif name in ("lag", "lead"):
            offset = arguments[1] if arguments[1:] else exp.Literal.number(1)
            bound = f"{self._negated(offset) if name == 'lag' else self.text(offset)} FOLLOWING"
            parts.append(f"ROWS BETWEEN {bound} AND {bound}")
        else:
            unit = "RANGE" if order and name not in _BY_ROWS else "ROWS"
            parts.append(f"{unit} BETWEEN UNBOUNDED PRECEDING AND {'CURRENT ROW' if order else 'UNBOUNDED FOLLOWING'}")
        return f"{self.text(node.this)} OVER ({' '.join(parts)})"

    def _negated(self, node: exp.Expr) -> str:
        return str(-int(node.to_py())) if node.is_int else f"(- {self.text(node)})"

    def _bound(self, frame: exp.Expr, end: str) -> str:
        at = frame.args.get(end) or "CURRENT ROW"
        if frame.text(f"{end}_side").upper() == "PRECEDING" and not isinstance(at, str) and at.is_number:
            key = [self._types.get(id(each)) for each in _typed_operands(frame)]
            if key and key[0] not in (None, types.IntegerType(), types.DateType()):  # Spark casts the bound
                return f"(- {self.text(at)}) FOLLOWING"
        return f"{at.upper() if isinstance(at, str) else self.text(at)} {frame.text(f'{end}_side').upper()}".strip()

    def _call(self, node: exp.Expr) -> str:
        name, arguments = spelled(node)
        is_distinct = bool(arguments) and isinstance(arguments[0], exp.Distinct)
        texts = [self.text(each) for each in (arguments[0].expressions if is_distinct else arguments)]
        if sign := facts.WRITTEN.get(node):
            return f"({texts[0]} {sign} {texts[1]})"
        if is_distinct:
            texts[0] = f"DISTINCT {texts[0]}"
        return BUILTINS[name].column_name(texts) if name in BUILTINS else f"{name}({', '.join(texts)})"

    _WRITERS: ClassVar[dict[type, Callable[[Any, Any], str]]] = {
        exp.Literal: lambda _, node: node.name if node.is_string else _number_text(node.name),
        exp.HexString: lambda _, node: _bytes_text(node.name),
        exp.Boolean: lambda _, node: str(node.this).lower(),
        exp.Identifier: lambda _, node: LAMBDA_VARIABLE,
        exp.Var: lambda _, node: facts.NAME.get(node) or node.name,
        exp.Tuple: _tuple,
        exp.Bracket: _subscript,
        exp.Case: _case,
        exp.Column: lambda self, node: self._known.column(node),
        exp.Dot: _member,
        exp.In: _in,
        exp.Interval: _interval,
        exp.Is: _is,
        exp.Lambda: _lambda,
        exp.Neg: _negation,
        exp.Not: _not,
        exp.PropertyEQ: _field,
        exp.Struct: _row,
        exp.Window: _window,
        exp.WithinGroup: _within_group,
        **dict.fromkeys((exp.Cast, exp.TryCast), _cast),
        **dict.fromkeys((exp.Exists, exp.Subquery), _subquery),
        **dict.fromkeys((exp.Like, exp.ILike, exp.Escape), _like),
        **dict.fromkeys(_ARITHMETIC, _arithmetic),
    }


def _arithmetic_form(sign: str, left: DataType | None, right: DataType | None) -> tuple[str, DataType | None]:
    """How `{0} sign {1}` is shown, and its type if that is temporal. Spark has other operators for such operands."""
    plain, swapped = f"({{0}} {sign} {{1}})", f"({{1}} {sign} {{0}})"
    is_interval = [isinstance(each, types.AnsiIntervalType) for each in (left, right)]
    if sign == "*":
        return (swapped, right) if is_interval[1] else (plain, left if is_interval[0] else None)
    is_null = [isinstance(each, types.NullType) for each in (left, right)]
    is_moment = [isinstance(each, (types.DateType, *_TIMESTAMPS)) for each in (left, right)]
    if all(is_interval) or (any(is_null) and any(is_interval)):
        return plain, left if is_interval[0] else right
    if sign == "+" and not is_moment[0] and (is_interval[0] or is_moment[1]):
        form, result = _arithmetic_form(sign, right, left)
        return form.format("{1}", "{0}"), result
    if isinstance(left, types.DateType) and right == types.DayTimeIntervalType(0):
        days = "extractansiintervaldays({1})"
        return f"date_add({{0}}, {days if sign == '+' else f'(- {days})'})", left
    if is_interval[1] or (sign == "+" and is_moment[0] and is_null[1]):
        has_time = isinstance(left, types.DateType) and not isinstance(right, types.YearMonthIntervalType)
        return f"{{0}} {sign} {{1}}", types.TimestampType() if has_time else left
    is_difference = is_moment[1] or (is_moment[0] and (is_null[1] or isinstance(right, types.StringType)))
    if sign == "-" and is_difference:
        has_time = any(isinstance(each, _TIMESTAMPS) for each in (left, right))
        return plain, types.DayTimeIntervalType(-1 if has_time else 0)
    if isinstance(left, types.DateType):
        return f"date_{'add' if sign == '+' else 'sub'}({{0}}, {{1}})", left
    return plain, None
