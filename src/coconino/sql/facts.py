"""Everything that Coconino notes on a node of a sqlglot tree, each with its type.

A fact is kept in the node's `meta`, so a copy of the node has it too. sqlglot deep-copies the value with the node: a
class whose instances must be shared defines `__deepcopy__`.

    facts.SOURCE.set(table, source)
    if source := facts.SOURCE.get(table): ...
"""

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from sqlglot import exp

from coconino.types import DataType

if TYPE_CHECKING:
    from coconino.sql.relations import Source
    from coconino.sql.resolving.scope import Attribute
    from coconino.sql.row_groups import Reading

T = TypeVar("T")


class Fact(Generic[T]):
    """A typed field that any node may have."""

    __slots__ = ("_key",)

    def __init__(self, name: str) -> None:
        self._key = f"coconino {name}"  # apart from sqlglot's own keys

    def get(self, node: exp.Expr) -> T | None:
        return node.meta_get(self._key)

    def of(self, node: exp.Expr) -> T:
        """The value on a node that is known to have one."""
        return node.meta[self._key]

    def set(self, node: exp.Expr, value: T) -> None:
        node.meta[self._key] = value

    def clear(self, node: exp.Expr) -> None:
        node.meta.pop(self._key, None)


def copy_all(origin: exp.Expr, target: exp.Expr) -> None:
    """Give `target` the facts of the node that it stands in for."""
    target.meta.update(origin.meta)


# From the parser: how the user wrote something.
NAME = Fact[str]("name")  # the function that was called, where the node's class does not tell
LITERAL = Fact[bool]("literal")  # on the Cast that stands for DATE '2024-03-10' or 5L
WRITTEN = Fact[str]("written")  # the text of a literal or an operator, where the node does not tell

# From the resolver, on relations.
SOURCE: "Fact[Source]" = Fact("source")  # on a Table: the stored rows that it reads
BROADCAST = Fact[bool]("broadcast")  # on a SELECT: it has a broadcast hint
HIDDEN_COLUMNS = Fact[list[tuple[str, int]]]("hidden columns")  # on a SELECT: names, and positions in the query below
ATTRIBUTE: "Fact[Attribute]" = Fact("attribute")  # on a column from a star, or from a DataFrame
OWN_STEP = Fact[bool]("own step")  # on a WITH RECURSIVE or a FROM item: it has been set apart for Spark to resolve

# From the resolver, on calls.
INTERNAL = Fact[bool]("internal")  # on a call of one of our own functions that an expansion made, not the user
ARGUMENT = Fact[bool]("argument")  # on what the user passed to a function that has been expanded into SQL
COLUMN_NAMES = Fact[dict[str, str]]("column names")  # on a statistic: what the user called its arguments
RESULT_TYPE = Fact[DataType]("result type")  # on a UDF's call or a constant, or a spatial call once it is settled
FROM_FILE = Fact[bool]("from file")  # on the call of ST_SetSRID that a reader made
MAY_VARY = Fact[bool]("may vary")  # on a call of a function that Spark does not know to be deterministic
CALL_ID = Fact[int]("call id")  # on a volatile call: its copies have the same, and other calls have another
HELD_COLUMN = Fact[Any]("held column")  # on a node that stands for a PySpark Column

# From the planner and the engines.
KEY_TYPE = Fact[DataType]("key type")  # on a predicate or a distance that may drive a join: of its first two arguments
IS_SORTED = Fact[bool]("is sorted")  # on a scan of stored rows whose order matters
HAS_TOTAL_ORDER = Fact[bool]("has total order")  # on a SELECT whose ORDER BY has been extended to break all ties
ROW_KEY = Fact[int]("row key")  # on a FROM item: the position of its key among its columns
READING: "Fact[Reading]" = Fact("reading")  # on a Table: the row groups that it has been narrowed to
CONSTANT = Fact[Any]("constant")  # on a Placeholder: the value of a subquery that Spark has run
JOINED = Fact[bool]("joined")  # on a SELECT: its rows come from a spatial join that has run
