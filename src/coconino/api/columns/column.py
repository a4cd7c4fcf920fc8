"""The embedded engine's `Column`: an immutable expression tree that means just what the same SQL would.

Names and values enter the tree as nodes, so neither can be read as SQL. `terms.py` says which nodes each method makes.
"""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np
from sqlglot import exp

from coconino.api.active import embedded_conf
from coconino.api.columns import terms
from coconino.api.columns.terms import Term, tree_of
from coconino.api.missing_attribute import MissingAttribute
from coconino.api.schemas import as_type, type_text
from coconino.errors import AnalysisException, ParseException
from coconino.sql.dialect.limits import within_depth
from coconino.sql.dialect.names import name_parts
from coconino.sql.dialect.parsing import SPARK, literal, parse
from coconino.sql.dialect.text_settings import with_default_quoting, with_variables
from coconino.sql.trees import names_of
from coconino.types import DataType

_variable_numbers = itertools.count()


class SortOrder(NamedTuple):
    is_descending: bool | None = None  # None if neither direction was asked for
    nulls_first: bool = True


_DEFAULT_ORDER = SortOrder()


class WindowClause(Protocol):
    def _clause(self) -> Term:
        """The term of an `exp.Window` that has no function yet."""


def _method(build: Callable[..., exp.Expr], *fixed: Any, takes: int = 1) -> Callable[..., "Column"]:
    """A method whose node is `build(*fixed, self, *arguments)`."""

    def apply(self: "Column", *arguments: Any) -> "Column":
        if len(arguments) != takes:
            raise TypeError(f"This method takes {takes} arguments, not {len(arguments)}.")
        return Column(Term(build, (*fixed, self._term, *(as_value(each)._term for each in arguments))))

    return apply


def _reflected(method: Callable[..., "Column"]) -> Callable[["Column", Any], "Column"]:
    return lambda self, other: method(as_value(other), self)


def _ordering(*, is_descending: bool, nulls_first: bool) -> Callable[["Column"], "Column"]:
    return lambda self: Column(self._term, order=SortOrder(is_descending, nulls_first))


class Column:
    """PySpark's Column. Any public name that is not a method is a struct's field, so our own start with `_`."""

    def __init__(
        self,
        term: Term,
        *,
        names: tuple[str, ...] = (),
        order: SortOrder = _DEFAULT_ORDER,
        is_open_case: bool = False,
        members: tuple["Column", ...] = (),
    ) -> None:
        self._term = term
        self._names = names  # from `alias`
        self._order = order
        self._is_open_case = is_open_case  # whether `when` and `otherwise` may follow
        self._members = members  # the columns that `frame["*"]` stands for

    def _item(self) -> Term:
        """The column as an item of a select list."""
        return Term(terms.named, (self._term, self._names)) if self._names else self._term

    def _key(self) -> Term:
        """The column as a key of ORDER BY."""
        return Term(terms.sort_key, (self._term, *self._order))

    __add__ = _method(terms.chained, exp.Add)
    __sub__ = _method(terms.chained, exp.Sub)
    __mul__ = _method(terms.chained, exp.Mul)
    __truediv__ = _method(terms.chained, exp.Div)
    __mod__ = _method(terms.chained, exp.Mod)
    __and__ = _method(terms.chained, exp.And)
    __or__ = _method(terms.chained, exp.Or)
    __pow__ = _method(terms.call, "power")
    __radd__, __rsub__, __rmul__, __rtruediv__ = map(_reflected, (__add__, __sub__, __mul__, __truediv__))
    __rmod__, __rand__, __ror__, __rpow__ = map(_reflected, (__mod__, __and__, __or__, __pow__))
    __eq__ = _method(terms.chained, exp.EQ)  # type: ignore[assignment]
    __ne__ = _method(terms.chained, exp.NEQ)  # type: ignore[assignment]
    __lt__ = _method(terms.chained, exp.LT)
    __le__ = _method(terms.chained, exp.LTE)
    __gt__ = _method(terms.chained, exp.GT)
    __ge__ = _method(terms.chained, exp.GTE)
    __neg__ = _method(terms.prefix, exp.Neg, takes=0)
    __invert__ = _method(terms.prefix, exp.Not, takes=0)
    __array_ufunc__ = None  # so that a NumPy number on the left defers to us

    eqNullSafe = _method(terms.chained, exp.NullSafeEQ)
    bitwiseAND = _method(terms.infix, exp.BitwiseAnd)
    bitwiseOR = _method(terms.infix, exp.BitwiseOr)
    bitwiseXOR = _method(terms.infix, exp.BitwiseXor)
    like = _method(terms.infix, exp.Like)
    ilike = _method(terms.infix, exp.ILike)
    rlike = _method(terms.infix, exp.RegexpLike)
    isNull = _method(terms.null_test, takes=0)
    isNotNull = _method(terms.not_null_test, takes=0)
    isNaN = _method(terms.call, "isnan", takes=0)
    contains = _method(terms.call, "contains")
    startswith = _method(terms.call, "startswith")
    endswith = _method(terms.call, "endswith")
    substr = _method(terms.call, "substr", takes=2)

    asc = asc_nulls_first = _ordering(is_descending=False, nulls_first=True)
    asc_nulls_last = _ordering(is_descending=False, nulls_first=False)
    desc = desc_nulls_last = _ordering(is_descending=True, nulls_first=False)
    desc_nulls_first = _ordering(is_descending=True, nulls_first=True)

    def __bool__(self) -> NoReturn:
        raise ValueError("A Column is not a bool. Use & for 'and', | for 'or' and ~ for 'not', with brackets.")

    def __iter__(self) -> NoReturn:
        raise TypeError("A Column is not iterable.")

    def __repr__(self) -> str:
        text = ", ".join(_sql(tree_of(each._item())) for each in spread([self]))
        return f"Column<'{text.replace('`', '')}'>"

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        """A method that we lack has been taken for a field, and is now being called."""
        raise MissingAttribute("Column", tree_of(self._term).name)

    def __getattr__(self, name: str) -> "Column":
        if name.startswith("_"):
            raise AttributeError(name)
        return self.getField(name)

    def __getitem__(self, key: Any) -> "Column":
        return self.substr(key.start, key.stop) if isinstance(key, slice) else self.getItem(key)

    def getField(self, name: str) -> "Column":
        return Column(Term(terms.field, (self._term, name)))

    def getItem(self, key: Any) -> "Column":
        return composed(terms.subscript, self, key)

    def alias(self, *names: str, metadata: Mapping[str, Any] | None = None) -> "Column":
        return Column(self._term, names=names)

    name = alias

    def cast(self, dataType: DataType | str) -> "Column":
        return Column(Term(terms.cast, (_cast_of_null("CAST", type_text(as_type(dataType))), self._term)))

    astype = cast

    def try_cast(self, dataType: DataType | str) -> "Column":
        return Column(Term(terms.cast, (_cast_of_null("TRY_CAST", type_text(as_type(dataType))), self._term)))

    def between(self, lowerBound: Any, upperBound: Any) -> "Column":
        return (self >= lowerBound) & (self <= upperBound)

    def isin(self, *cols: Any) -> "Column":
        values = flattened(cols)
        return composed(terms.membership, self, *values) if values else as_value(False)

    def when(self, condition: "Column", value: Any) -> "Column":
        if not isinstance(condition, Column):
            raise TypeError("The condition of when must be a Column.")
        self._check_is_open_case()
        return Column(composed(terms.with_branch, self, condition, value)._term, is_open_case=True)

    def otherwise(self, value: Any) -> "Column":
        self._check_is_open_case()
        return composed(terms.with_default, self, value)

    def _check_is_open_case(self) -> None:
        if not self._is_open_case:
            raise AnalysisException("when and otherwise can only follow when.")

    def over(self, window: WindowClause) -> "Column":
        return Column(Term(terms.windowed, (self._term, window._clause())))


@functools.lru_cache(maxsize=256)
def _cast_of_null(function: str, type_name: str) -> exp.Expr:
    """The parser knows which node each type has, and that a cast to a box is a call."""
    return parse(f"SELECT {function}(NULL AS {type_name})").expressions[0]


# Columns from Python values


def _leaf(node: exp.Expr) -> Term:
    return Term(terms.copied, (node,))


def _literal_node(value: Any) -> exp.Expr:
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return terms.call("array", *map(_literal_node, value))
    if not isinstance(value, float) or not math.isfinite(value):
        return literal(value)
    digits = repr(abs(value))
    number = exp.Literal(this=digits if "e" in digits else f"{digits}E0", is_string=False)  # or it would be a decimal
    return exp.Paren(this=exp.Neg(this=number)) if math.copysign(1, value) < 0 else number


def as_value(value: Any) -> Column:
    """A Column as it is, and anything else as a literal."""
    return value if isinstance(value, Column) else Column(_leaf(_literal_node(value)))


def as_column(value: Any) -> Column:
    """A Column as it is, and a string as a name, with dots after a table and before a field."""
    if isinstance(value, Column):
        return value
    if not isinstance(value, str):
        raise TypeError(f"Expected a Column or a column's name, not {type(value).__name__}. Wrap a value in lit().")
    *before, last = names = name_parts(value)
    if last != "*":
        return Column(Term(terms.path, (names,)))
    return Column(_leaf(terms.all_fields(terms.path(before)) if before else exp.Star()))


def from_sql(text: str) -> Column:
    """One SQL expression, with or without an alias."""
    if conf := embedded_conf():
        text = with_default_quoting(with_variables(text, conf), conf)
    query = parse(f"SELECT {text}")
    clauses = [key for key, value in query.args.items() if value]
    if not isinstance(query, exp.Select) or clauses != ["expressions"] or len(query.expressions) != 1:
        raise ParseException(f"This is not one expression: {text}")
    item = query.expressions[0]
    if isinstance(item, (exp.Alias, exp.Aliases)):
        return Column(_leaf(item.this), names=tuple(names_of(item)))
    return Column(_leaf(item))


# Columns from other Columns


def composed(build: Callable[..., exp.Expr], *operands: Any) -> Column:
    """The Column whose node `build` makes from new nodes for the operands. One that is no Column is a literal."""
    return Column(Term(build, tuple(as_value(each)._term for each in operands)))


def called(name: str, arguments: Iterable[Column], *, distinct: bool = False) -> Column:
    """A call of the SQL function of this name."""
    if name.lower() == "struct":  # its arguments keep their aliases, as the names of the fields
        return Column(Term(terms.struct, tuple(each._item() for each in spread(arguments))))
    build = terms.distinct_call if distinct else terms.call
    return Column(Term(build, (name, *(each._term for each in spread(arguments)))))


def ignoring_nulls(function: Column) -> Column:
    return composed(terms.ignoring_nulls, function)


def case_when(condition: Column, value: Any) -> Column:
    return Column(Term(exp.Case), is_open_case=True).when(condition, value)


def as_lambda(function: Callable[..., Any]) -> Column:
    """A SQL lambda from a Python function of Columns, which is called once, now."""
    names = [f"x_{next(_variable_numbers)}" for _ in inspect.signature(function).parameters]
    body = as_value(function(*(Column(Term(terms.variable, (name,))) for name in names)))
    return Column(Term(terms.lambda_function, (names, body._term)))


def before_star(column: Column) -> tuple[Column, exp.Expr] | None:
    """For `x.*`, the Column `x` and its node, which must not be changed. For any other column, None."""
    node = column._term.parts[0] if column._term.build is terms.copied else None
    if isinstance(node, exp.Dot) and node.expression == exp.Star():
        whole = node.this
    elif isinstance(node, exp.Column) and node.this == exp.Star():
        whole = terms.column_of([part.copy() for part in node.parts[:-1]])
    else:
        return None
    return Column(_leaf(whole)), whole


# Lists of arguments


def flattened(arguments: Iterable[Any]) -> list[Any]:
    """The arguments, or the members of the only one.

    PySpark takes one list wherever it takes any number of arguments.
    """
    given = list(arguments)
    return list(given[0]) if len(given) == 1 and isinstance(given[0], (list, tuple, set, range)) else given


def spread(columns: Iterable[Column]) -> list[Column]:
    """The columns, with each `frame["*"]` replaced by those that it stands for."""
    return [member for each in columns for member in each._members or [each]]


def as_columns(arguments: Iterable[Any]) -> list[Column]:
    """The columns of a method's `*cols`."""
    return spread(map(as_column, flattened(arguments)))


# SQL text


@within_depth()
def _sql(node: exp.Expr) -> str:
    return node.sql(SPARK, copy=False, normalize_functions=False)


def sql_text(value: Any) -> str:
    """A Column or a literal as Spark SQL that can stand as an operand."""
    return ", ".join(_sql(terms.operand(tree_of(each._term))) for each in spread([as_value(value)]))
