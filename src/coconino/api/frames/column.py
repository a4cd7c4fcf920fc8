"""The embedded engine's `Column`: Spark SQL text, so that it means just what the same SQL would.

Names and values enter the text only through `quoted` and `literal_text`, and a user's SQL only once it has parsed as
one expression.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from sqlglot import exp
from sqlglot.tokens import TokenType

from coconino.api.active import embedded_conf
from coconino.api.schemas import as_type, type_text
from coconino.errors import AnalysisException, ParseException
from coconino.sql.dialect.generator import string_sql
from coconino.sql.dialect.names import name_parts, quoted, unquoted
from coconino.sql.dialect.parsing import SPARK, literal, parse, tokenize
from coconino.sql.dialect.text_settings import with_default_quoting, with_variables
from coconino.types import DataType

if TYPE_CHECKING:
    from coconino.api.frames.window import WindowSpec

_OR, _AND, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(6)


class Origin(NamedTuple):
    """The column that `frame["name"]` was taken from."""

    frame: int
    unique: str
    name: str


class MissingAttribute(AttributeError):
    def __init__(self, owner: str, name: str) -> None:
        super().__init__(
            f"{owner} has no '{name}' on the embedded engine. If PySpark has it, use the Spark engine: "
            "pass a SparkSession to SedonaContext.create."
        )


def _operator(symbol: str, level: int, reflected: bool = False) -> Callable[["Column", Any], "Column"]:
    def apply(self: "Column", other: Any) -> "Column":
        left, right = (as_value(other), self) if reflected else (self, as_value(other))
        # A chain has no brackets, or a hundred ORs would be too deep to parse.
        text = f"{left._operand(level + (level == _COMPARISON))} {symbol} {right._operand(level + 1)}"
        return Column(text, left._origins | right._origins, level)

    return apply


def _method(template: str, level: int = _ATOM) -> Callable[..., "Column"]:
    def apply(*operands: Any) -> "Column":
        if len(operands) != template.count("{}"):
            raise TypeError(f"This method takes {template.count('{}') - 1} arguments, not {len(operands) - 1}.")
        return composed(template, *operands, level=level)

    return apply


def _ordering(order: str) -> Callable[["Column"], "Column"]:
    return lambda self: Column(self._sql, self._origins, self._level, order=order)


class Column:
    def __init__(
        self,
        sql: str,
        origins: frozenset[Origin] = frozenset(),
        level: int = _ATOM,
        *,
        names: tuple[str, ...] = (),
        order: str = "",
        is_open_case: bool = False,
    ) -> None:
        self._sql, self._origins, self._level = sql, origins, level
        self._names, self._order, self._is_open_case = names, order, is_open_case

    def _operand(self, level: int = _ATOM) -> str:
        return self._sql if self._level >= level else f"({self._sql})"

    def _item(self) -> str:
        """As it stands in a select list."""
        names = ", ".join(map(quoted, self._names))
        return self._sql + (f" AS ({names})" if len(self._names) > 1 else f" AS {names}" if names else "")

    def _key(self) -> str:
        """As it stands in ORDER BY, where a bare integer would be a position."""
        return f"{f'{self._sql} + 0' if self._sql.isdigit() else self._sql} {self._order}"

    __add__, __radd__ = _operator("+", _SUM), _operator("+", _SUM, True)
    __sub__, __rsub__ = _operator("-", _SUM), _operator("-", _SUM, True)
    __mul__, __rmul__ = _operator("*", _PRODUCT), _operator("*", _PRODUCT, True)
    __truediv__, __rtruediv__ = _operator("/", _PRODUCT), _operator("/", _PRODUCT, True)
    __mod__, __rmod__ = _operator("%", _PRODUCT), _operator("%", _PRODUCT, True)
    __and__, __rand__ = _operator("AND", _AND), _operator("AND", _AND, True)
    __or__, __ror__ = _operator("OR", _OR), _operator("OR", _OR, True)
    __eq__, __ne__ = _operator("=", _COMPARISON), _operator("!=", _COMPARISON)  # type: ignore[assignment]
    __lt__, __le__ = _operator("<", _COMPARISON), _operator("<=", _COMPARISON)
    __gt__, __ge__ = _operator(">", _COMPARISON), _operator(">=", _COMPARISON)
    eqNullSafe = _operator("<=>", _COMPARISON)
    __neg__, __invert__, __pow__ = _method("(- {})"), _method("(NOT {})"), _method("power({}, {})")
    bitwiseAND, bitwiseOR, bitwiseXOR = _method("({} & {})"), _method("({} | {})"), _method("({} ^ {})")
    isNull, isNotNull, isNaN = _method("({} IS NULL)"), _method("({} IS NOT NULL)"), _method("isnan({})")
    like, ilike, rlike = _method("({} LIKE {})"), _method("({} ILIKE {})"), _method("({} RLIKE {})")
    contains, startswith = _method("contains({}, {})"), _method("startswith({}, {})")
    endswith, substr = _method("endswith({}, {})"), _method("substr({}, {}, {})")
    asc, desc = _ordering("ASC"), _ordering("DESC")
    asc_nulls_first, asc_nulls_last = _ordering("ASC NULLS FIRST"), _ordering("ASC NULLS LAST")
    desc_nulls_first, desc_nulls_last = _ordering("DESC NULLS FIRST"), _ordering("DESC NULLS LAST")
    __array_ufunc__ = None  # so that a NumPy number on the left defers to us

    def __rpow__(self, other: Any) -> "Column":
        return as_value(other) ** self

    def __bool__(self) -> NoReturn:
        raise ValueError("A Column is not a bool. Use & for 'and', | for 'or' and ~ for 'not', with brackets.")

    def __iter__(self) -> NoReturn:
        raise TypeError("A Column is not iterable.")

    def __repr__(self) -> str:
        return f"Column<'{re.sub(r'`[^`#]*+#[^`]*+`[.]|`', '', self._item())}'>"

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        raise MissingAttribute("Column", unquoted(self._sql.rpartition(".")[2]))

    def __getattr__(self, name: str) -> "Column":
        if name.startswith("_"):
            raise AttributeError(name)
        return self.getField(name)

    def __getitem__(self, key: Any) -> "Column":
        return self.substr(key.start, key.stop) if isinstance(key, slice) else self.getItem(key)

    def getField(self, name: str) -> "Column":
        return Column(f"{self._operand()}.{quoted(name)}", self._origins)

    def getItem(self, key: Any) -> "Column":
        return composed("{}[{}]", self, key)

    def alias(self, *names: str, metadata: Mapping[str, Any] | None = None) -> "Column":
        return Column(self._sql, self._origins, self._level, names=names)

    name = alias

    def cast(self, dataType: DataType | str) -> "Column":
        return Column(f"CAST({self._sql} AS {type_text(as_type(dataType))})", self._origins)

    astype = cast

    def try_cast(self, dataType: DataType | str) -> "Column":
        return Column(f"TRY_{self.cast(dataType)._sql}", self._origins)

    def between(self, lowerBound: Any, upperBound: Any) -> "Column":
        return (self >= lowerBound) & (self <= upperBound)

    def isin(self, *cols: Any) -> "Column":
        if not (values := flattened(cols)):
            return as_value(False)
        return composed(f"({{}} IN ({', '.join(['{}'] * len(values))}))", self, *values)

    def when(self, condition: "Column", value: Any) -> "Column":
        if not isinstance(condition, Column):
            raise TypeError("The condition of when must be a Column.")
        return self._continued(composed("WHEN {} THEN {}", condition, value), is_open=True)

    def otherwise(self, value: Any) -> "Column":
        return self._continued(composed("ELSE {}", value), is_open=False)

    def _continued(self, branch: "Column", is_open: bool) -> "Column":
        if not self._is_open_case:
            raise AnalysisException("when and otherwise can only follow when.")
        text = f"{self._sql.removesuffix('END')}{branch._sql} END"
        return Column(text, self._origins | branch._origins, _OR, is_open_case=is_open)

    def over(self, window: "WindowSpec") -> "Column":
        clause = window._clause()
        return Column(f"{self._sql} OVER ({clause._sql})", self._origins | clause._origins, _OR)


def origins_of(columns: Iterable[Column]) -> frozenset[Origin]:
    return frozenset().union(*(each._origins for each in columns))


def composed(template: str, *operands: Any, level: int = _ATOM) -> Column:
    columns = list(map(as_value, operands))
    return Column(template.format(*(each._operand() for each in columns)), origins_of(columns), level)


def called(name: str, arguments: Iterable[Column], prefix: str = "") -> Column:
    columns = list(arguments)
    name = name if re.fullmatch(r"\w+", name, re.ASCII) else quoted(name)
    return Column(f"{name}({prefix}{', '.join(each._sql for each in columns)})", origins_of(columns))


def flattened(arguments: Iterable[Any]) -> list[Any]:
    """PySpark takes one list wherever it takes any number of arguments."""
    given = list(arguments)
    return list(given[0]) if len(given) == 1 and isinstance(given[0], (list, tuple, set, range)) else given


def literal_text(value: Any) -> str:
    value = value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value
    if isinstance(value, str):
        return string_sql(value)
    if isinstance(value, float) and math.isfinite(value):
        text = repr(value) if "e" in repr(value) else f"{value!r}E0"  # without an exponent it would be a decimal
        return f"({text})" if text[0] == "-" else text
    if isinstance(value, (list, tuple)):
        return f"array({', '.join(map(literal_text, value))})"
    return literal(value).sql(SPARK)


def as_value(value: Any) -> Column:
    """A string is a literal."""
    return value if isinstance(value, Column) else Column(literal_text(value))


def as_column(value: Any) -> Column:
    """A string is a name, with dots after a table and before a field."""
    if isinstance(value, Column):
        return value
    if not isinstance(value, str):
        raise TypeError(f"Expected a Column or a column's name, not {type(value).__name__}. Wrap a value in lit().")
    return Column(".".join(part if part == "*" else quoted(part) for part in name_parts(value)))


def from_sql(text: str) -> Column:
    """One expression, with or without an alias."""
    if conf := embedded_conf():
        text = with_default_quoting(with_variables(text, conf), conf)
    query, tokens = parse(f"SELECT {text}"), tokenize(text)
    clauses = [key for key, value in query.args.items() if value]
    if not isinstance(query, exp.Select) or clauses != ["expressions"] or len(query.expressions) != 1:
        raise ParseException(f"This is not one expression: {text}")
    value, end, names = query.expressions[0], len(tokens), []
    if isinstance(value, exp.Alias):
        names, end = [value.alias], end - 1
    elif isinstance(value, exp.Aliases):
        names = [each.name for each in value.expressions]
        end -= 2 * len(names) + 1
    end -= bool(names) and tokens[end - 1].token_type == TokenType.ALIAS
    is_atom = isinstance(value.unalias(), (exp.Column, exp.Literal, exp.Anonymous))
    body = text[: tokens[end - 1].end + 1].strip()
    return Column(body, level=_ATOM if is_atom else _OR, names=tuple(names))
