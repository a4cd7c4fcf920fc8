"""What the planner knows of tables and views."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.row_groups import Skippable
from coconino.sql.trees import aliased, every, fresh, identifier, renamed_copy, select
from coconino.types import DataType

_LEAF_ALIAS = "source"


@dataclass(eq=False)
class Source:
    """Stored rows. Each engine has its own subclasses, and finds them again in the leaves of a tree."""

    label: str
    columns: Sequence[str]
    rows: float | None = None
    widths: Mapping[str, float] | None = None  # mean bytes in a value, by column
    is_measured: bool = False  # whether `rows` was counted, not guessed
    data_types: Sequence[DataType | None] = field(default=(), kw_only=True)  # of the columns, where they are known
    file_versions: Mapping[str, Any] = field(
        default_factory=dict, kw_only=True
    )  # of the files that must not change under it
    skippable: Skippable | None = field(default=None, kw_only=True)
    required: Collection[str] = field(default=(), kw_only=True)  # the columns that were declared NOT NULL
    may_vary: bool = field(default=False, kw_only=True)  # whether two reads can give different rows

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def leaf(self) -> exp.Table:
        table = exp.Table(this=identifier(self.label), alias=exp.TableAlias(this=identifier(_LEAF_ALIAS)))
        facts.SOURCE.set(table, self)
        return table

    def scan(self, names: Sequence[str]) -> exp.Select:
        """All columns, under the given unique names."""
        stored = [exp.Column(this=identifier(name), table=identifier(_LEAF_ALIAS)) for name in self.columns]
        return select(list(map(aliased, stored, names)), self.leaf())

    def relation(self) -> "Relation":
        return Relation(self.scan([fresh(name) for name in self.columns]), list(self.columns))


def sources_of(query: exp.Expr) -> set[Source]:
    return {source for node in every(query, exp.Table) if (source := facts.SOURCE.get(node))}


class Relation(NamedTuple):
    """A resolved query, and the user's names for its columns. Nothing changes it: users of it work on copies."""

    query: exp.Select
    names: list[str]

    def instance(self) -> "Relation":
        return Relation(renamed_copy(self.query), self.names)


class Catalog(Protocol):
    """What the resolver needs in order to look up a table or a view."""

    def table(self, name: Sequence[str]) -> Relation:
        """A view, a table, or ``format.`path` ``. Raises AnalysisException if there is none."""


@runtime_checkable
class TypedCatalog(Protocol):
    """A catalog that can also tell the types of a resolved query's columns."""

    def result_types(self, query: exp.Select) -> Sequence[DataType | None]:
        """The types of a query's columns."""
