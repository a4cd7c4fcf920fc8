"""The names that an embedded session's SQL can use: views, tables, Python UDFs and spatial types."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.io.formats import Request, find_format, request
from coconino.planner.relations import Relation, Source
from coconino.types import StructType

_PART = r"`(?:[^`]|``)+`|[^.`]+"
Caller = Callable[[list[exp.Expr]], exp.Expr]  # from a UDF's arguments to its call


@dataclass
class Entry:
    relation: Relation
    is_temporary: bool = True
    table: Source | None = None  # what INSERT writes to
    cached: Relation | None = None


class Views:
    def __init__(
        self,
        read: Callable[[Request], Relation],
        function: Callable[[str], Caller | None],
        has_spatial_types: Callable[[], bool],
        schema_of: Callable[[Relation], StructType],
    ) -> None:
        self._schema_of = schema_of
        self.read, self.function, self.has_spatial_types = read, function, has_spatial_types
        self.temporary: dict[str, Entry] = {}
        self.lasting: dict[str, Entry] = {}  # the database `default`, whose names temporary views hide

    def put(self, name: str, relation: Relation, replace: bool = True) -> None:
        if (key := unquoted(name).lower()) in self.temporary and not replace:
            raise AnalysisException(f"The temporary view {name} already exists. Drop it, or replace it.")
        self.temporary[key] = Entry(relation)

    def place(self, name: Sequence[str]) -> tuple[dict[str, Entry], str]:
        """Where a name is kept, or would be if it were not temporary."""
        parts = [part.lower() for part in name]
        if parts[:-1] not in ([], ["default"], ["spark_catalog", "default"]):
            return {}, ".".join(parts)
        return self.temporary if len(parts) == 1 and parts[0] in self.temporary else self.lasting, parts[-1]

    def entry(self, name: Sequence[str]) -> Entry:
        entries, key = self.place(name)
        if key not in entries:
            nearest = difflib.get_close_matches(key, [*self.temporary, *self.lasting], n=3, cutoff=0.5)
            hint = f"The nearest are {', '.join(nearest)}." if nearest else "Make one with createOrReplaceTempView."
            raise AnalysisException(f"There is no table or view {'.'.join(name)}. {hint}")
        return entries[key]

    def table(self, name: Sequence[str]) -> Relation:
        if find_format(kind := ".".join(name[:-1])):
            return self.read(request(kind, name[-1:], {}))
        return (entry := self.entry(name)).cached or entry.relation

    def field_names(self, query: exp.Select) -> Sequence[str]:
        return getattr(self._schema_of(Relation(query, ["struct"]))[0].dataType, "names", ())


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if len(name) > 1 and name[0] == name[-1] == "`" else name


def name_parts(name: str) -> list[str]:
    """A name that has dots between its parts, and backticks around any part that has dots."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name):
        raise AnalysisException(f"'{name}' is not a name. Put a name that has dots between backticks.")
    return list(map(unquoted, re.findall(_PART, name)))
