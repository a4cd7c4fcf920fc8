"""The one declaration of each of Spark's functions that the embedded engine offers.

The column functions, what the planner knows of a call, the names of result columns, the shell's completion and the
list in the manual all come from `BUILTINS`. A declaration starts with the function's signatures:

    "length(col) char_length|character_length(str) len"
    "SQRT(col)"
    "lpad(col, len: lit, pad: lit)"

Each name has the parameters of its namesake in `pyspark.sql.functions`. A name without brackets exists only in SQL.
A string argument is a column's name, unless its parameter is marked `lit`. A name is in capitals if Spark shows it so
in the name of a column.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from sqlglot import exp

from coconino.sql.builtins.values import Rule
from coconino.types import DataType

F = TypeVar("F", bound=Callable[..., Any])
TypeOf = Callable[[exp.Expr], DataType | None]

LAMBDA_VARIABLE = "namedlambdavariable()"  # how any variable of a lambda shows in a column's name
_SIGNATURE = re.compile(r"([\w|]+)(?:\((.*?)\))?")


class CallRole(Enum):
    """How a function treats rows, and so what its rule takes and gives."""

    SCALAR = auto()  # the rule takes the arguments' `Value`s, and gives a `Value`
    AGGREGATE = auto()  # the rule takes an `aggregates.Use` before the arguments
    WINDOW = auto()  # as an aggregate, but the call needs OVER with an order
    GENERATOR = auto()  # the rule gives `generators.GeneratedRows`


SCALAR, AGGREGATE, WINDOW, GENERATOR = CallRole


class Nulls(Enum):
    """When Spark's schema says that a result can be NULL."""

    ALWAYS = auto()
    NEVER = auto()
    IF_ALL = auto()  # if all the arguments can
    IF_FIRST = auto()  # if the first argument can
    IF_A_BRANCH = auto()  # if an argument after the first can
    IF_ANY = auto()  # if an argument can, or needs a cast that can give NULL
    OF_TEXT = auto()  # as IF_ANY, but only the arguments in `not_text` may need such a cast


class Builtin(NamedTuple):
    """One name of a function. The fields from `role` on are the keywords of `declare` and `builtin`."""

    shown_name: str
    parameters: str | None  # of the column function, if PySpark has one
    rule: Callable[..., Any]  # writes the call in DuckDB's SQL. Its own parameters give the number of arguments
    role: CallRole = SCALAR
    # The function draws random values. Its rule takes a seed and a row's key, which the planner supplies.
    volatile: bool = False
    nulls: Nulls = Nulls.ALWAYS
    not_text: tuple[int, ...] = ()  # positions of arguments
    # By position, what a column's name shows for an argument that was left out.
    defaults: Mapping[int, str] = MappingProxyType({})
    # By the number of arguments, a whole column name. It may use `{name}`, `{0}`, `{1}`, ...
    shown: Mapping[int, str] = MappingProxyType({})
    # The names of a generator's columns, from its arguments as parsed. Empty if the arguments are wrong.
    columns: Callable[[Sequence[exp.Expr], TypeOf], list[str]] | None = None
    # The name that the column function calls, where PySpark's calls a synonym.
    python_calls: str = ""
    # SQL's arguments from those of the column function, where they differ. Each that it gets is a Column or None.
    to_sql: Callable[..., list[Any]] | None = None

    def column_name(self, arguments: list[str]) -> str:
        """How Spark shows a call in the name of a column, given how it shows the arguments."""
        if form := self.shown.get(len(arguments)):
            return form.format(*arguments, name=self.shown_name)
        left_out = [default for position, default in self.defaults.items() if position >= len(arguments)]
        return f"{self.shown_name}({', '.join([*arguments, *left_out])})"


BUILTINS: dict[str, Builtin] = {}  # by name, in lower case
# The planner's own calls, such as `coconino_hash`, which users are not offered.
PLANNER_CALLS: dict[str, Rule] = {}
# For each volatile function, the planner's call that takes its place once it has a seed.
SEEDED_CALLS: dict[str, str] = {}


def read_signatures(signatures: str) -> Iterator[tuple[str, str | None]]:
    """Each name with the text of its parameters, or with None if it has no brackets."""
    for signature in _SIGNATURE.finditer(signatures):
        for name in signature[1].split("|"):
            yield name, signature[2]


def declare(signatures: str, rule: Callable[..., Any], **facts: Any) -> None:
    """Offer a function on the embedded engine. `facts` are fields of `Builtin`."""
    named = {name.lower(): Builtin(name, parameters, rule, **facts) for name, parameters in read_signatures(signatures)}
    if taken := named.keys() & BUILTINS.keys():
        raise ValueError(f"{min(taken)} is declared twice.")
    BUILTINS.update(named)
    if facts.get("volatile"):
        seeded_call = f"coconino_{next(iter(named))}"
        PLANNER_CALLS[seeded_call] = rule
        SEEDED_CALLS.update(dict.fromkeys(named, seeded_call))


def builtin(signatures: str, **facts: Any) -> Callable[[F], F]:
    """`declare`, as a decorator of the rule."""

    def register(rule: F) -> F:
        declare(signatures, rule, **facts)
        return rule

    return register
