"""Walk an expression's tree, and apply the rule for each node."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

from sqlglot import exp

from coconino.errors import AnalysisException, ParseException
from coconino.sql import facts
from coconino.sql.builtin_calls import spelled
from coconino.sql.builtins import arithmetic, conditions
from coconino.sql.builtins.aggregates import Use
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced, comparable, truth
from coconino.sql.builtins.casts.time_text import moment_literal
from coconino.sql.builtins.collections import named, subscript
from coconino.sql.builtins.declaration import AGGREGATE, BUILTINS, GENERATOR, PLANNER_CALLS, SCALAR, WINDOW
from coconino.sql.builtins.generators import GeneratedRows
from coconino.sql.builtins.ordering import require_order, sort_key
from coconino.sql.builtins.patterns import like
from coconino.sql.builtins.times import intervals
from coconino.sql.builtins.values import (
    BINARY,
    BOOLEAN,
    DOUBLE,
    INTEGERS,
    LONG,
    MOMENTS,
    NULL,
    VOID,
    Rule,
    Value,
    fill,
    listed,
    text,
    type_sql,
    whole,
)
from coconino.sql.builtins.windows import check_window, frame_sql
from coconino.sql.dialect.declared_types import declared_type
from coconino.sql.dialect.refusals import unsupported
from coconino.sql.duckdb_text import quote_name
from coconino.sql.trees import BARRIER, PYTHON_CALL, ROW_ID, call_name, is_volatile, operands, unwrapped
from coconino.types import DataType, DecimalType

T = TypeVar("T")
_COMPARISONS = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div"}
_BINARY: dict[type, Rule] = {
    **{node_class: functools.partial(conditions.compare, sign) for node_class, sign in _COMPARISONS.items()},
    **{node_class: functools.partial(arithmetic.operation, sign) for node_class, sign in _ARITHMETIC.items()},
    exp.BitwiseAnd: functools.partial(arithmetic.bitwise, "$0 & $1"),
    exp.BitwiseOr: functools.partial(arithmetic.bitwise, "$0 | $1"),
    exp.BitwiseXor: functools.partial(arithmetic.bitwise, "xor($0, $1)"),
    exp.BitwiseLeftShift: BUILTINS["shiftleft"].rule,
    exp.BitwiseRightShift: BUILTINS["shiftright"].rule,
    exp.DPipe: BUILTINS["concat"].rule,
    exp.RegexpLike: BUILTINS["rlike"].rule,
}
_UNARY: dict[type, Rule] = {
    exp.Paren: lambda value: value,
    exp.Neg: arithmetic.negate,
    exp.Not: lambda value: fill("NOT $0", BOOLEAN, coerced(value, BOOLEAN)),
    exp.BitwiseNot: arithmetic.complement,
}
_MODIFIERS = (exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls)


def _number(digits: str) -> Value:
    if "e" in digits.lower():
        return Value(f"CAST('{digits}' AS DOUBLE)", DOUBLE, float(digits))
    if "." not in digits and -(2**63) <= int(digits) < 2**63:
        return whole(int(digits))
    _, figures, exponent = Decimal(digits).as_tuple()
    data_type = DecimalType(max(len(figures), -int(exponent)), -int(exponent))
    return Value(f"CAST('{digits}' AS {type_sql(data_type)})", data_type, Decimal(digits))


def applied(name: str, function: Callable[..., T], *arguments: Any) -> T:
    """A rule's result. Its complaints get the function's name."""
    try:
        return function(*arguments)
    except AnalysisException as error:
        raise AnalysisException(f"{name}: {error}") from None
    except TypeError:
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError:
            raise AnalysisException(f"On the embedded engine, {name} cannot take this number of arguments.") from None
        raise


class Expressions(ABC):
    """Gives each node of an expression its `Value`. A subclass supplies what needs more than the expression itself."""

    def __init__(self) -> None:
        self.group_keys: dict[int, Value] = {}  # by the id of a node that repeats a key which had to be normalised
        self.types: dict[int, DataType] = {}  # of each expression so far, by the id of its node
        self.variables: dict[str, Value] = {}  # of the lambdas that are being applied

    @abstractmethod
    def query(self, node: exp.Expr) -> tuple[str, list[Value]]:
        """A query's SQL, and its columns."""

    @abstractmethod
    def column(self, node: exp.Expr) -> Value:
        """A column under its unique name, or a stored one under its table's alias."""

    @abstractmethod
    def spatial_call(self, node: exp.Expr, use: Use) -> Value:
        """A call of a spatial function, or of one through which a join reads its index."""

    def value(self, node: Any) -> Value:
        node_class = type(node)
        if id(node) in self.group_keys:
            result = self.group_keys[id(node)]
        elif node_class is exp.Column:
            result = self.column(node)
        elif node_class in _BINARY:
            chain = [node]  # a sum of a thousand columns must not recurse
            while type(chain[-1].this) in _BINARY and id(chain[-1].this) not in self.group_keys:
                chain.append(chain[-1].this)
            result = self.value(chain[-1].this)
            for link in reversed(chain):
                result = _BINARY[type(link)](result, self.value(link.expression))
                self.types[id(link)] = result.type
        elif node_class is exp.Neg and node.this.is_int and isinstance(node.this, exp.Literal):
            result = _number(f"-{node.this.name}")
        elif node_class in _UNARY:
            result = _UNARY[node_class](self.value(node.this))
        elif node_class in _FORMS:
            result = _FORMS[node_class](self, node)
        elif isinstance(node, (exp.Func, *_MODIFIERS)):
            result = self._call(node)
        else:
            raise unsupported(node)
        self.types[id(node)] = result.type
        return result

    def values(self, nodes: Any) -> list[Value]:
        return [self.value(node) for node in nodes]

    def condition(self, node: exp.Expr, as_value: bool = False) -> str:
        return truth(self.value(node) if as_value else self._test(node)).sql

    def _test(self, node: exp.Expr) -> Value:
        """A value that picks rows. There DuckDB keeps terms that can fail in order, and skips decided rows."""
        if not isinstance(inner := unwrapped(node), (exp.And, exp.Or)):
            return self.value(node)
        return conditions.connected(inner.key.upper(), self._terms(inner, self._test))

    def _terms(self, node: exp.Expr, write: Callable[[exp.Expr], Value]) -> list[Value]:
        return [coerced(write(term), BOOLEAN) for term in operands(node, type(node))]

    def key(self, node: exp.Expr) -> Value:
        """A value to sort or partition by. DuckDB takes no bare literal there, and any constant does as well."""
        value = self.value(node)
        require_order(value.type)
        return whole(0) if value == NULL or isinstance(value.literal, (str, bool)) else value

    def order(self, node: exp.Expr) -> str:
        keys = [
            f"{sort_key(self.key(key.this)).sql} {'DESC' if key.args.get('desc') else 'ASC'} "
            f"NULLS {'FIRST' if key.args.get('nulls_first') else 'LAST'}"
            for key in node.expressions
        ]
        return f"ORDER BY {', '.join(keys)}"

    def window(self, node: exp.Expr) -> str:
        parts = [quote_name(node.alias)] if node.alias else []
        if keys := node.args.get("partition_by"):
            parts.append(f"PARTITION BY {listed(map(self.key, keys))}")
        if order := node.args.get("order"):
            parts.append(self.order(order))
        if frame := node.args.get("spec"):
            keys = self.values(key.this for key in order.expressions) if order else []
            parts.append(frame_sql(frame, keys, self.value))
        return parts[0] if node.alias and len(parts) == 1 else f"({' '.join(parts)})"

    def _call(self, node: exp.Expr) -> Value:
        use, window, shields = Use(), None, False
        while isinstance(node, _MODIFIERS):
            if isinstance(node, exp.Window):
                window = node
                use = use._replace(window=f" OVER {self.window(node)}")
            elif isinstance(node, exp.Filter):
                if (test := self.value(node.expression.this)).type == VOID:
                    raise AnalysisException("FILTER needs a condition of the type boolean, not void.")
                use = use._replace(condition=truth(test).sql)
                shields = not is_volatile(node.expression)
            else:
                use = use._replace(ignore_nulls=isinstance(node, exp.IgnoreNulls))
            node = node.this
        if call_name(node):
            return self._own_call(node, use)
        name, arguments = spelled(node)
        role = BUILTINS[name].role if name in BUILTINS else None
        if role in (AGGREGATE, WINDOW):
            use, arguments = distinct(use, arguments)
            check_window(name, use, window)
            arguments = [each for each in arguments if not isinstance(each, exp.Star)]
            values = [self._filtered(each, use.condition) if shields else self.value(each) for each in arguments]
            return applied(name, BUILTINS[name].rule, use, *values)
        if role is not SCALAR or use != Use():
            raise AnalysisException(
                f"There is no function {name}{' for windows' if role is SCALAR else ''} on the embedded engine. "
                "If Spark has it, use the Spark engine."
            )
        return applied(name, BUILTINS[name].rule, *self.values(arguments))

    def _own_call(self, node: exp.Expr, use: Use) -> Value:
        """A call of a spatial function, of a Python UDF, or of a function that the planner put in."""
        name = node.name.lower()
        if name == BARRIER:
            return self.value(node.expressions[0])
        if name == ROW_ID:
            return Value("(row_number() OVER ())", LONG)
        if name in PLANNER_CALLS:
            return PLANNER_CALLS[name](*self.values(node.expressions))
        if name.startswith(PYTHON_CALL):
            arguments = self.values(distinct(use, node.expressions)[1])
            return Value(f"{name}({listed(arguments)})", facts.RESULT_TYPE.of(node))
        return self.spatial_call(node, use)

    def generator_rows(self, node: exp.Expr, outer: bool = False) -> GeneratedRows | None:
        """The rows that a generator such as `explode` makes, or None if the node is not one."""
        if not isinstance(node, (exp.Explode, exp.Inline, exp.Stack, exp.Anonymous)):
            return None
        name, arguments = spelled(node)
        if (function := BUILTINS.get(name)) is None or function.role is not GENERATOR:
            return None
        rows = applied(name, function.rule, *self.values(arguments))
        return rows.or_null_row() if outer else rows

    def _filtered(self, argument: exp.Expr, condition: str) -> Value:
        """An aggregate's argument, computed only for the rows that pass FILTER. DuckDB would compute it for all."""
        value = self.value(argument)
        if isinstance(argument, exp.Column) or not argument.find(exp.Column):
            return value
        return Value(f"(CASE WHEN {condition} THEN {value.sql} END)", value.type)

    def _connected(self, node: exp.Expr) -> Value:
        return conditions.short_circuited(node.key.upper(), self._terms(node, self.value), not is_volatile(node))

    def _cast(self, node: exp.Cast) -> Value:
        value = self.value(node.this)
        data_type = declared_type(node.to)
        is_literal = bool(facts.LITERAL.get(node)) and value.literal is not None
        if is_literal and data_type in MOMENTS:
            if (moment := moment_literal(value.literal, data_type)) is None:
                raise ParseException(f"'{value.literal:.80}' is not a valid {data_type.simpleString()} literal.")
            return moment
        return cast(value, data_type, bool(node.args.get("safe")))._replace(
            is_bare=is_literal and data_type in INTEGERS
        )

    def _case(self, node: exp.Case) -> Value:
        tests = self.values(branch.this for branch in node.args["ifs"])
        if node.this:
            tests = [conditions.compare("=", self.value(node.this), test) for test in tests]
        results = self.values(branch.args["true"] for branch in node.args["ifs"])
        return conditions.case(tests, results, self.value(node.args.get("default") or exp.Null()))

    def _is(self, node: exp.Is) -> Value:
        value, other = self.value(node.this), self.value(node.expression)
        is_negated = bool(node.args.get("negate"))
        if other.type == BOOLEAN:
            return conditions.compare("IS DISTINCT FROM" if is_negated else "IS NOT DISTINCT FROM", value, other)
        return fill("$0 IS NOT NULL" if is_negated else "$0 IS NULL", BOOLEAN, value)

    def _between(self, node: exp.Between) -> Value:
        return conditions.between(*self.values(node.args[key] for key in ("this", "low", "high")))

    def _in(self, node: exp.In) -> Value:
        if not node.args.get("query"):
            return conditions.is_among(*self.values([node.this, *node.expressions]))
        keys = self.values(node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this])
        sql, columns = self.query(node.args["query"])
        if len(keys) != len(columns):
            raise AnalysisException(f"IN compares {len(keys)} values with {len(columns)} columns.")
        left, right = zip(*map(comparable, zip(keys, columns)))
        return Value(f"(({listed(left)}) IN (SELECT {listed(right)} FROM ({sql})))", BOOLEAN)

    def _exists(self, node: exp.Exists) -> Value:
        return self._call(node) if node.expression else Value(f"(EXISTS ({self.query(node.this)[0]}))", BOOLEAN)

    def _scalar(self, node: exp.Expr) -> Value:
        sql, columns = self.query(node)
        if len(columns) > 1:
            raise AnalysisException(f"A subquery that is used as a value must have one column, not {len(columns)}.")
        return Value(f"({sql})", columns[0].type)

    def _like(self, node: exp.Expr) -> Value:
        test, escape = (node.this, self.value(node.expression)) if isinstance(node, exp.Escape) else (node, None)
        operator = f"NOT {test.key.upper()}" if test.args.get("negate") else test.key.upper()
        value, patterns = self.value(test.this), test.expression
        if not isinstance(patterns, (exp.Any, exp.All)):
            return like(operator, value, self.value(patterns), escape)
        listed_patterns = patterns.this.expressions if isinstance(patterns.this, exp.Tuple) else [patterns.this]
        tests = [like(operator, value, pattern, escape) for pattern in self.values(listed_patterns)]
        return conditions.connected("OR" if isinstance(patterns, exp.Any) else "AND", tests)

    def _struct(self, node: exp.Expr) -> Value:
        fields = [
            (each.name, each.expression) if isinstance(each, exp.PropertyEQ) else (f"col{position + 1}", each)
            for position, each in enumerate(node.expressions)
        ]
        return named([name for name, _ in fields], self.values(value for _, value in fields))

    def _member(self, node: exp.Dot) -> Value:
        if not isinstance(node.expression, exp.Identifier):
            raise unsupported(node)
        return subscript(self.value(node.this), text(node.name))

    def _lambda(self, node: exp.Lambda) -> Value:
        names = [each.name.lower() for each in node.expressions]
        outer = self.variables

        def body(*given: Value) -> Value:
            if len(names) > len(given):
                raise AnalysisException(f"Its lambda takes at most {len(given)} variables.")
            before = self.variables
            self.variables = {**outer, **dict(zip(names, given))}
            try:
                return self.value(node.this)
            finally:
                self.variables = before

        return Value(" ".join([*outer, "/", *(each.sql for each in outer.values()), *names]), NULL.type, body=body)

    def _variable(self, node: exp.Identifier) -> Value:
        if node.name.lower() not in self.variables:
            raise unsupported(node)
        return self.variables[node.name.lower()]


def distinct(use: Use, arguments: list[exp.Expr]) -> tuple[Use, list[exp.Expr]]:
    if arguments and isinstance(arguments[0], exp.Distinct):
        return use._replace(distinct=True), [*arguments[0].expressions, *arguments[1:]]
    return use, arguments


def _bytes(digits: str) -> Value:
    return Value(f"unhex('{digits}')", BINARY)


_FORMS: dict[type, Callable[[Expressions, Any], Value]] = {
    exp.Literal: lambda _, node: text(node.name) if node.is_string else _number(node.name),
    exp.HexString: lambda _, node: _bytes(node.name),
    exp.Null: lambda _, node: NULL,
    exp.Boolean: lambda _, node: Value(str(node.this).lower(), BOOLEAN, node.this),
    exp.Bracket: lambda self, node: subscript(self.value(node.this), self.value(node.expressions[0])),
    exp.Between: Expressions._between,
    exp.Case: Expressions._case,
    exp.Dot: Expressions._member,
    exp.Exists: Expressions._exists,
    exp.Identifier: Expressions._variable,
    exp.In: Expressions._in,
    exp.Interval: lambda _, node: intervals.interval_literal(node),
    exp.Is: Expressions._is,
    exp.Lambda: Expressions._lambda,
    exp.Var: lambda _, node: text(node.name),
    **dict.fromkeys((exp.And, exp.Or), Expressions._connected),
    **dict.fromkeys((exp.Cast, exp.TryCast), Expressions._cast),
    **dict.fromkeys((exp.Like, exp.ILike, exp.Escape), Expressions._like),
    **dict.fromkeys((exp.Select, exp.Subquery), Expressions._scalar),
    **dict.fromkeys((exp.Struct, exp.Tuple), Expressions._struct),
}
