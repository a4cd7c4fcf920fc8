"""The columns that a name can mean at some place in a query."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql.trees import column


@dataclass(frozen=True)
class Attribute:
    """A column in scope: the user's name for it, and the unique name that it has in the tree."""

    name: str  # the user's
    unique: str
    qualifier: str = ""  # lower case
    qualified_only: bool = False  # a key of a USING join, which the merged key hides
    merged: exp.Expr | None = None  # what the key of a FULL JOIN USING stands for
    hidden: bool = False  # a star leaves it out, but its bare name finds it

    def value(self) -> exp.Expr:
        return column(self.unique) if self.merged is None else self.merged.copy()

    def only_qualified(self) -> "Attribute":
        """The same column, once another has taken its bare name."""
        return self if self.qualified_only else replace(self, qualified_only=True)

    def __deepcopy__(self, memo: object) -> "Attribute":
        """Share it. sqlglot copies the `meta` of a node deeply, and an attribute never changes."""
        return self

    def __str__(self) -> str:
        return f"{self.qualifier}.{self.name}" if self.qualifier else self.name


@dataclass(frozen=True)
class Scope:
    """Attributes, and the scope to try next: select-list aliases, say, or an enclosing query."""

    attributes: Sequence[Attribute] = field(default_factory=list)
    fallback: "Scope | None" = None

    def find(self, parts: Sequence[str]) -> tuple[Attribute, Sequence[str]] | None:
        """The attribute that a dotted name starts with, and the struct fields after it. A table's name comes first."""
        return (self._find(parts, 2) if len(parts) > 1 else None) or self._find(parts, 1)

    def _find(self, parts: Sequence[str], used: int) -> tuple[Attribute, Sequence[str]] | None:
        name, qualifier = parts[used - 1].lower(), parts[0].lower()
        named = [each for each in self.attributes if each.name.lower() == name]
        found = [each for each in named if (each.qualifier == qualifier if used == 2 else not each.qualified_only)]
        if not found and used == 1:
            found = [each for each in named if each.hidden]
        if len({each.unique for each in found}) > 1:
            raise AnalysisException(f"'{'.'.join(parts)}' is ambiguous. It could be {' or '.join(map(str, found))}.")
        if found:
            return found[0], parts[used:]
        return self.fallback._find(parts, used) if self.fallback else None

    def everything(self) -> list[Attribute]:
        return [*self.attributes, *(self.fallback.everything() if self.fallback else ())]

    def suggestions(self, name: str) -> str:
        known = {str(each).lower() if "." in name else each.name.lower(): str(each) for each in self.everything()}
        nearest = difflib.get_close_matches(name.lower(), known, n=5, cutoff=0)
        return f" The nearest are {', '.join(known[each] for each in nearest)}." if nearest else ""
