"""The names that an embedded session's SQL can use: views, tables, Python UDFs and spatial types."""

import copy
import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.formats.base import Request
from coconino.formats.registry import find_format, request
from coconino.sql.dialect.names import unquoted
from coconino.sql.relations import Relation, Source, sources_of
from coconino.sql.trees import outputs
from coconino.types import DataType, StructType

Name = tuple[str, ...]
Caller = Callable[[list[exp.Expr]], exp.Expr]  # from a UDF's arguments to its call


class Definition(Protocol):
    """The query of a view that SQL made."""

    lookups: "Lookups"  # of the last time that it was resolved

    def resolve(self, views: "Views") -> Relation: ...


@dataclass(eq=False)
class Entry:
    """What a name stands for: a view or a table, with its cache if it has one."""

    relation: Relation
    is_temporary: bool = True
    table: Source | None = None  # what INSERT writes to
    cached: Relation | None = None
    definition: Definition | None = None  # if there is one, `relation` is only what it gave at first


@dataclass
class Lookups:
    """What the names in a view's query stood for."""

    named: dict[Name, Entry] = field(default_factory=dict)
    files: dict[Name, Relation] = field(default_factory=dict)
    entries: set[Entry] = field(default_factory=set)  # those named, and those that they read in turn
    file_versions: dict[str, object] = field(default_factory=dict)  # of the files that are read, at any depth


def _file_versions(files: Relation) -> dict[str, object]:
    return {path: version for source in sources_of(files.query) for path, version in source.file_versions.items()}


class Views:
    """A session's views and tables by name, which the resolver looks up."""

    def __init__(
        self,
        read: Callable[[Request], Relation],
        function: Callable[[str], Caller | None],
        has_spatial_types: Callable[[], bool],
        schema_of: Callable[[Relation], StructType],
    ) -> None:
        self.schema_of = schema_of
        self.read, self.function, self.has_spatial_types = read, function, has_spatial_types
        self.temporary: dict[str, Entry] = {}
        self.lasting: dict[str, Entry] = {}  # the database `default`, whose names temporary views hide
        self.lookups = Lookups()
        self._before = Lookups()  # within a view: what its names stood for the last time
        self._resolved: dict[Entry, Relation] | None = None  # within a query: the SQL views that it has used

    def within_query(self) -> "Views":
        """The same names, for one query. A view is resolved once in it, so all its uses have the same draws."""
        views = copy.copy(self)
        views.lookups, views._before = Lookups(), Lookups()
        views._resolved = {} if self._resolved is None else self._resolved
        return views

    def within_view(self, before: Lookups | None = None) -> "Views":
        """The same names, for the query of a view. `lookups` notes what it uses."""
        views = self.within_query()
        views._before = before or Lookups()
        return views

    def put(self, name: str, entry: Entry, replace: bool = True) -> None:
        if (key := unquoted(name).lower()) in self.temporary and not replace:
            raise AnalysisException(f"The temporary view {name} already exists. Drop it, or replace it.")
        self.temporary[key] = entry

    def locate(self, name: Sequence[str]) -> tuple[dict[str, Entry], str]:
        """The dictionary that holds a name, and its key there. A name that is not in use would be a lasting one."""
        parts = [part.lower() for part in name]
        if parts[:-1] not in ([], ["default"], ["spark_catalog", "default"]):
            return {}, ".".join(parts)
        is_temporary = len(parts) == 1 and parts[0] in self.temporary
        return (self.temporary if is_temporary else self.lasting), parts[-1]

    def entry(self, name: Sequence[str]) -> Entry:
        entries, key = self.locate(name)
        if key not in entries:
            nearest = difflib.get_close_matches(key, [*self.temporary, *self.lasting], n=3, cutoff=0.5)
            hint = f"The nearest are {', '.join(nearest)}." if nearest else "Make one with createOrReplaceTempView."
            raise AnalysisException(f"There is no table or view {'.'.join(name)}. {hint}")
        return entries[key]

    def table(self, name: Sequence[str]) -> Relation:
        if self._resolved is None:
            return self.within_query().table(name)
        if find_format(".".join(name[:-1])):
            return self._files(tuple(name))
        # A view that named a table keeps to it, even if a temporary view has since taken the name.
        earlier = self._before.named.get(tuple(name))
        entry = self.entry(["default", name[-1]] if earlier and not earlier.is_temporary else name)
        self.lookups.named[tuple(name)] = entry
        self.lookups.entries.add(entry)
        if entry.definition is None:
            return entry.cached or entry.relation
        if entry not in self._resolved:
            self._resolved[entry] = self.cached(entry) or entry.definition.resolve(self)
        self.lookups.entries |= entry.definition.lookups.entries
        self.lookups.file_versions |= entry.definition.lookups.file_versions
        return self._resolved[entry]

    def _files(self, name: Name) -> Relation:
        """Files that have not changed stay the same source, so that the planner knows their uses for the same rows."""
        if name not in self.lookups.files:
            files = self.read(request(".".join(name[:-1]), name[-1:], {}))
            earlier = self._before.files.get(name)
            file_versions = _file_versions(files)
            self.lookups.files[name] = (
                earlier if earlier and file_versions and file_versions == _file_versions(earlier) else files
            )
            self.lookups.file_versions |= file_versions
        return self.lookups.files[name]

    def cached(self, entry: Entry) -> Relation | None:
        """A SQL view loses its cache when something that it reads is replaced or dropped."""
        read = entry.definition.lookups.entries if entry.cached and entry.definition else None
        if read and not read <= {*self.temporary.values(), *self.lasting.values()}:
            entry.cached = None
        return entry.cached

    def result_types(self, query: exp.Select) -> list[DataType]:
        return [each.dataType for each in self.schema_of(Relation(query, outputs(query)))]
