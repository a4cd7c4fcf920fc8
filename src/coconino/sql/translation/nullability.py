"""Which columns of a query can hold NULL, by Spark's rules. What no rule covers can."""

from collections.abc import Mapping

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.builtin_calls import spelled
from coconino.sql.builtins.casts.coercion import as_decimal
from coconino.sql.builtins.declaration import BUILTINS, Nulls
from coconino.sql.builtins.values import (
    BINARY,
    DATE,
    FLOATS,
    INTEGERS,
    LOCAL,
    LONG,
    MOMENTS,
    STRING,
    TIMESTAMP,
    is_number,
)
from coconino.sql.trees import call_name, join_type_of, names_of, outputs, own_nodes, references, unwrapped
from coconino.types import ArrayType, DataType, DecimalType

_NEVER_NULL = (exp.Literal, exp.Boolean, exp.HexString, exp.Interval, exp.Is, exp.Struct, exp.Tuple, exp.Exists)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In)
_ON_NUMBERS = (exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.BitwiseAnd, exp.BitwiseOr, exp.BitwiseXor, exp.BitwiseNot)
_ON_TEXT = (exp.DPipe, exp.Like, exp.ILike, exp.RegexpLike)


def _cast_may_give_null(source: DataType, target: DataType) -> bool:
    if source == target or target == STRING:
        return False
    if isinstance(source, ArrayType):
        return False
    if source == STRING:
        return target != BINARY
    if source in MOMENTS:
        is_safe = {DATE: (TIMESTAMP,), LOCAL: (TIMESTAMP,), TIMESTAMP: (DATE, LOCAL, LONG, *FLOATS)}
        return target not in is_safe[source]
    if isinstance(target, DecimalType):
        if source not in INTEGERS and not isinstance(source, DecimalType):
            return True
        exact = as_decimal(source)
        return exact.precision - exact.scale + (exact.scale > target.scale) > target.precision - target.scale
    return target == DATE or (is_number(source) and source not in INTEGERS and target in (*INTEGERS, TIMESTAMP))


def _is_cast_to_null(data_type: DataType | None, function: str) -> bool:
    """Whether Spark counts the cast of such an argument as one that may give NULL."""
    if data_type == LOCAL:  # to a date
        return function not in ("hour", "minute", "second", "date_format")
    if data_type is not None and is_number(data_type) and data_type not in INTEGERS:  # to a whole number
        return function not in ("abs", "negative", "atan2")
    return data_type in (STRING, None)


class Nullability:
    def __init__(self, types: Mapping[int, DataType], ansi: bool) -> None:
        """`types` has the type of each expression, by the id of its node."""
        self._types, self._ansi = types, ansi
        self._required: set[str] = set()  # the unique names of columns that are never NULL

    def of_query(self, node: exp.Expr) -> list[bool]:
        if isinstance(node, (exp.Subquery, exp.Lateral)):
            return self.of_query(node.this)
        flags = self._of_set_operation(node) if isinstance(node, exp.SetOperation) else self._of_select(node)
        for name, is_nullable in zip(outputs(node), flags):
            (self._required.discard if is_nullable else self._required.add)(name)
        return flags

    def _of_set_operation(self, node: exp.SetOperation) -> list[bool]:
        sides = self.of_query(node.this), self.of_query(node.expression)
        if isinstance(node, exp.Except):
            return sides[0]
        return list(map(all if isinstance(node, exp.Intersect) else any, zip(*sides)))

    def _of_select(self, query: exp.Expr) -> list[bool]:
        left = self._read(query.args["from_"].this) if query.args.get("from_") else []
        for join in query.args.get("joins") or ():
            right, join_type = self._read(join.this), join_type_of(join)
            self._required -= {
                *(left if join_type in ("right", "full") else ()),
                *(right if join_type in ("left", "full") else ()),
            }
            left += right
        group = query.args.get("group")
        if group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets):  # any key may be left out of a set
            plain = [item for item in query.expressions if not any(isinstance(n, exp.AggFunc) for n in own_nodes(item))]
            self._required -= references(group)
            return [any(item is each for each in plain) or self._of_value(item) for item in query.expressions]
        flags = []
        for item in query.expressions:
            flags += [self._of_value(item)] * len(names_of(item))
        return flags

    def _read(self, item: exp.Expr) -> list[str]:
        """Note which columns of a FROM item are never NULL, and give the names of all."""
        if isinstance(item, exp.Values):
            columns = zip(item.alias_column_names, zip(*(row.expressions for row in item.expressions)))
            self._required.update(name for name, cells in columns if not any(map(self._of_value, cells)))
            return item.alias_column_names
        if isinstance(item, exp.Table):
            source = facts.SOURCE.get(item)
            self._required.update(source.required if source else item.alias_column_names)  # without one it is range
            return [] if source else item.alias_column_names
        self.of_query(item)
        return outputs(item.this if isinstance(item, exp.Lateral) else item)

    def _of_value(self, node: exp.Expr) -> bool:
        """Whether an expression can be NULL. It loops where it might recurse, since a sum may have a thousand terms."""
        pending = [node]
        while pending:
            if (operands := self._null_only_with(unwrapped(pending.pop()))) is None:
                return True
            pending += operands
        return False

    def _null_only_with(self, node: exp.Expr) -> list[exp.Expr] | None:
        """The operands of which one must be NULL for the node to be. None if it can be NULL whatever they are."""
        operands = list(node.iter_expressions())
        if isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal) and node.this.is_number:
            return []
        if isinstance(node, exp.Column):
            return [] if node.name in self._required else None
        if isinstance(node, (*_NEVER_NULL, exp.NullSafeEQ, exp.NullSafeNEQ)) and not (
            isinstance(node, exp.Exists) and node.expression
        ):
            return []
        if isinstance(node, (exp.Alias, exp.Window, exp.Filter)):
            return [node.this]
        if isinstance(node, exp.Cast):
            is_safe = not isinstance(node, exp.TryCast) and not self._casts_to_null([node.this], node)
            if facts.LITERAL.get(node):
                return []
            if is_safe:
                return [node.this]
            return None
        if isinstance(node, exp.Case):
            results = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default") or exp.Null()]
            return None if self._casts_to_null(results, node) else results
        if isinstance(node, _ON_TEXT):
            return operands
        if isinstance(node, (*_COMPARISONS, *_ON_NUMBERS, exp.And, exp.Or, exp.Not)):
            data_types = {self._types.get(id(each)) for each in operands}
            may_overflow = isinstance(self._types.get(id(node)), DecimalType) and isinstance(node, exp.Binary)
            is_cast = data_types & {STRING, None} and not (data_types == {STRING} and isinstance(node, _COMPARISONS))
            is_cast = is_cast or data_types >= {DATE, LOCAL}
            return None if is_cast or (may_overflow and not self._ansi) or node.args.get("query") else operands
        return self._of_call(node) if isinstance(node, exp.Func) and not call_name(node) else None

    def _of_call(self, node: exp.Expr) -> list[exp.Expr] | None:
        name, arguments = spelled(node)
        nulls = BUILTINS[name].nulls if name in BUILTINS else Nulls.ALWAYS
        if nulls is Nulls.NEVER:
            return []
        if nulls is Nulls.IF_ALL:
            usable = (each for each in arguments if not self._casts_to_null([each], node))
            return None if all(map(self._of_value, usable)) else []
        if nulls is Nulls.IF_A_BRANCH:
            return None if self._casts_to_null(arguments[1:], node) else arguments[1:]
        if nulls is Nulls.IF_FIRST:
            return arguments[:1]
        if nulls is Nulls.ALWAYS:
            return None
        not_text = BUILTINS[name].not_text
        others = (each for position, each in enumerate(arguments) if nulls is Nulls.IF_ANY or position in not_text)
        is_cast = (_is_cast_to_null(self._types.get(id(each)), name) for each in others)
        return None if any(is_cast) else arguments

    def _casts_to_null(self, values: list[exp.Expr], result: exp.Expr) -> bool:
        data_types = [self._types.get(id(each)) for each in (result, *values)]  # the inside of a GROUP BY key has none
        return any(
            data_types[0] is None or data_type is None or _cast_may_give_null(data_type, data_types[0])
            for data_type in data_types[1:]
        )
