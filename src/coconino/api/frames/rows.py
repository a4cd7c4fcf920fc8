"""The relational steps of a DataFrame. Each is a small SQL query, resolved as any other, over the step before."""

import itertools
import re
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import NamedTuple

from sqlglot import exp

from coconino.api.frames.column import Column, Origin, origins_of
from coconino.api.statements.queries import SessionResolver
from coconino.api.statements.views import Views
from coconino.errors import AnalysisException
from coconino.sql import facts
from coconino.sql.dialect.limits import within_depth
from coconino.sql.dialect.names import quoted
from coconino.sql.relations import Relation
from coconino.sql.repeatable import may_vary
from coconino.sql.resolving.from_items import Item
from coconino.sql.resolving.hidden import relation_of, with_hidden
from coconino.sql.resolving.merging import merged
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.sql.trees import (
    aggregates,
    aliased,
    as_source,
    column,
    definitions,
    fresh,
    integer,
    outputs,
    rename,
    select,
)

_numbers = itertools.count()
UDF_LABELS: dict[str, str] = {}  # from the unique name of a UDF in a Column to its function's
_RIGHT = "right input"


class Ancestor(NamedTuple):
    steps: int
    renamed: Mapping[str, str] | None  # what its columns are now called; None if both sides of a join have them


@dataclass(frozen=True)
class _JoinResolver(SessionResolver):
    right: Item | None = None

    def _item(self, node: exp.Expr, outer: Scope | None) -> Item:
        return self.right if self.right and node.name == _RIGHT else super()._item(node, outer)


@dataclass(frozen=True, eq=False)
class Rows:
    names: Views
    query: exp.Select
    attributes: Sequence[Attribute]  # with hidden columns, and the keys that a join by name hides
    ancestors: Mapping[int, Ancestor] = field(default_factory=dict)
    is_projection: bool = False
    widened: "Callable[[], Rows] | None" = None  # the same rows with the columns that the last steps left out
    branches: Sequence[Relation] = ()  # if the rows are a UNION ALL
    number: int = field(default_factory=lambda: next(_numbers))

    @staticmethod
    def of(names: Views, relation: Relation, qualifier: str = "") -> "Rows":
        return Rows(names, *with_hidden(relation, qualifier.lower()))

    @cached_property
    def visible(self) -> list[Attribute]:
        return [each for each in self.attributes if not each.qualified_only]

    @cached_property
    def relation(self) -> Relation:
        return relation_of(self.query, self.attributes)

    @property
    def hidden(self) -> list[Attribute]:
        return [each for each in self.attributes if each.hidden]

    def reference(self, attribute: Attribute) -> Column:
        """A Column that finds this very attribute again, whatever else comes to have its name."""
        origin = Origin(self.number, attribute.unique, attribute.name)
        return Column(f"{quoted(_qualifier(origin))}.{quoted(attribute.name)}", frozenset([origin]))

    def star(self) -> Column:
        columns = list(map(self.reference, self.visible))
        return Column(", ".join(each._sql for each in columns), origins_of(columns))

    def named(self, names: Iterable[str]) -> list[Attribute]:
        found = []
        for name in names:
            if not (
                own := [each for each in self.visible if name.lower() in (each.name.lower(), quoted(each.name).lower())]
            ):
                raise AnalysisException(f"There is no column {name}.{Scope(self.visible).suggestions(name)}")
            found += own
        return found

    def unique_of(self, reference: Column) -> str | None:
        """The column that a Column names, if there is one."""
        node = SessionResolver(f"SELECT {reference._sql}", self.names).parsed().expressions[0]
        try:
            scope = Scope(self.attributes, self.scope([reference]))
        except AnalysisException:
            if any(self.ancestors.get(each.frame, Ancestor(0, {})).renamed is None for each in reference._origins):
                raise
            return None
        found = scope.find([part.name for part in node.parts]) if isinstance(node, exp.Column) else None
        return found[0].unique if found and not found[1] else None

    def reading(self, query: exp.Select) -> "Rows":
        """The same rows from another query, which has the same names."""
        return replace(self, query=query, is_projection=False, widened=None, branches=())

    def limit(self, count: int) -> "Rows":
        query = self.query.copy()
        query = select(outputs(query), query) if may_vary(query) else query
        query.set("limit", exp.Limit(expression=integer(count)))
        return self.then(query)

    def then(self, query: exp.Select, attributes: Sequence[Attribute] | None = None) -> "Rows":
        return Rows(self.names, query, self.attributes if attributes is None else attributes, self._lineage())

    def _top(self) -> exp.Select:
        """A copy that may be changed, except for its FROM, which is shared so that a step is cheap at any depth."""
        if {key for key, value in self.query.args.items() if value} != {"expressions", "from_"}:
            return self.query.copy()
        top = exp.Select(expressions=[each.copy() for each in self.query.expressions])
        facts.copy_all(self.query, top)
        top.args["from_"] = self.query.args["from_"]  # its parent stays the original
        return top

    def _lineage(self) -> dict[int, Ancestor]:
        older = {number: Ancestor(each.steps + 1, each.renamed) for number, each in self.ancestors.items()}
        return {**older, self.number: Ancestor(1, {})}

    def scope(self, columns: Iterable[Column]) -> Scope:
        """Where the columns' references are found."""
        present, found = {each.unique for each in self.attributes}, []
        for origin in origins_of(columns):
            renamed = self.ancestors.get(origin.frame, Ancestor(0, {})).renamed
            if renamed is None:
                raise AnalysisException(
                    f"The column {origin.name} is ambiguous, because both sides of a join come from its DataFrame. "
                    "Name the sides with alias, and write col('a.name')."
                )
            if (unique := renamed.get(origin.unique, origin.unique)) not in present:
                raise AnalysisException(f"The column {origin.name} is of another DataFrame, or was replaced.")
            found.append(Attribute(origin.name, unique, _qualifier(origin), qualified_only=True))
        return Scope(found)

    @within_depth()
    def sql(self, text: str, columns: Iterable[Column] = (), seed: int | None = None) -> "Rows":
        """A SELECT without a FROM, over these rows. A step that is resolved again keeps its draws by its `seed`."""
        resolver = SessionResolver(text, self.names, seeds=Random(seed))
        source = as_source(self._top()), list(self.attributes)
        query, names = resolver._project(resolver.parsed(), source, self.scope(columns))
        names = [re.sub(r"\w+(?=\()", lambda call: UDF_LABELS.get(call[0], call[0]), name) for name in names]
        qualifiers = {(each.name, each.unique): each.qualifier for each in self.attributes}
        return self.then(query, [Attribute(*pair, qualifiers.get(pair, "")) for pair in zip(names, outputs(query))])

    def select(self, columns: Sequence[Column]) -> "Rows":
        seed = secrets.randbits(64)
        projected = self.sql(f"SELECT {', '.join(each._item() for each in columns)}", columns, seed)
        if any(map(aggregates, projected.query.expressions)):
            return projected
        if may_vary(projected.query):  # a later step that needs the other columns must read these very rows
            wide = self._beside(columns, projected, seed)
            return replace(wide.keep(projected.attributes), widened=lambda: wide)
        rows = self._projection(projected.query, projected.attributes)
        return replace(rows, widened=lambda: self._beside(columns, rows, seed))

    @within_depth()
    def _projection(self, query: exp.Select, attributes: Sequence[Attribute]) -> "Rows":
        return replace(self.then(merged(query) if self.is_projection else query, attributes), is_projection=True)

    def _beside(self, columns: Sequence[Column], narrow: "Rows", seed: int) -> "Rows":
        """`narrow`, followed by the columns that it left out."""
        wide = self.widened() if self.widened else self
        items = ", ".join(each._item() for each in self._unstarred(columns))
        query = wide.sql(f"SELECT {items}", columns, seed).query.copy()
        if query.args.get("joins") or len(outputs(query)) != len(narrow.attributes):
            return narrow
        kept = {each.unique for each in narrow.attributes}
        rename([query], {new: old.unique for new, old in zip(outputs(query), narrow.attributes)})
        taken = {each.name.lower() for each in narrow.attributes}
        others = [
            replace(each, qualified_only=each.qualified_only or each.name.lower() in taken)
            for each in wide.attributes
            if each.unique not in kept
        ]
        query.set("expressions", [*query.expressions, *map(column, dict.fromkeys(each.unique for each in others))])
        return narrow.then(query, [*narrow.attributes, *others])

    def _unstarred(self, columns: Sequence[Column]) -> list[Column]:
        named = [Column(quoted(each.name)) for each in self.visible]
        return [part for each in columns for part in (named if each._sql == "*" else [each])]

    def keep(self, attributes: Sequence[Attribute]) -> "Rows":
        """Some of the columns, perhaps under other names."""
        if not any(not each.qualified_only for each in attributes):
            raise AnalysisException("A DataFrame needs at least one column.")
        uniques = list(dict.fromkeys(each.unique for each in attributes))
        return self._projection(select(uniques, self._top()), attributes)

    def with_columns(self, columns: Mapping[str, Column]) -> "Rows":
        values = [value.alias(name) for name, value in columns.items()]
        added = self.sql(f"SELECT *, {', '.join(each._item() for each in values)}", values)
        count = len(self.visible)
        new = {each.name.lower(): each for each in added.attributes[count:]}
        attributes = [new.get(each.name.lower(), each) for each in added.attributes[:count]]
        if len({each.unique for each in attributes}) < count:
            raise AnalysisException("withColumn cannot replace a name that several columns have. Drop them first.")
        attributes += [each for each in new.values() if each not in attributes]
        wanted = {each.unique for each in attributes}
        kept = [each for each in added.query.expressions if each.alias_or_name in wanted]
        hidden = [each for each in self.hidden if each.name.lower() not in new and each.unique not in wanted]
        added.query.set("expressions", [*kept, *(column(each.unique) for each in hidden)])
        return self._projection(added.query, [*attributes, *hidden])

    @within_depth()
    def with_clause(self, clause: str, columns: Sequence[Column], seed: int | None = None) -> "Rows":
        """A WHERE or an ORDER BY, which as in Spark may use a column that `select` or `drop` has just left out."""
        seed = secrets.randbits(64) if seed is None else seed
        try:
            query = self.sql(f"SELECT * {clause}", columns, seed).query
        except AnalysisException:
            if self.widened is None:
                raise
            wide = self.widened().with_clause(clause, columns, seed)
            return replace(wide.keep(self.attributes), widened=lambda: wide)
        query.set("expressions", list(map(column, outputs(self.query))))
        widened = self.widened
        return replace(self.then(query), widened=widened and (lambda: widened().with_clause(clause, columns, seed)))

    @within_depth()
    def join(self, other: "Rows", kind: str, clause: str, columns: Sequence[Column]) -> "Rows":
        left, right = self.query.copy(), other.query.copy()
        renamed = rename([right], {name: fresh(name) for name in _defined(left) & _defined(right)})
        added = [replace(each, unique=renamed.get(each.unique, each.unique)) for each in other.attributes]
        ancestors = self._lineage()
        for number, (steps, before) in other._lineage().items():
            after = before if before is None else renamed | {old: renamed.get(new, new) for old, new in before.items()}
            if number not in ancestors or steps <= ancestors[number].steps:  # the nearer side is the one meant
                is_tied = number in ancestors and steps == ancestors[number].steps
                ancestors[number] = Ancestor(steps, None if is_tied else after)
        both = Rows(self.names, left, [*self.attributes, *added], ancestors)
        text = f"SELECT 1 FROM input {kind} JOIN {quoted(_RIGHT)} {clause}"
        resolver = _JoinResolver(text, self.names, right=(as_source(right), added))
        query = resolver.parsed()
        attributes = resolver._from(query, (as_source(left), list(self.attributes)), both.scope(columns))
        values = {
            each.unique: column(each.unique) if each.merged is None else aliased(each.value(), each.unique)
            for each in attributes
        }
        query.set("expressions", list(values.values()))
        return Rows(self.names, query, [replace(each, merged=None) for each in attributes], ancestors)


def _qualifier(origin: Origin) -> str:
    return f"{origin.frame}:{origin.unique}".lower()


def _defined(query: exp.Select) -> set[str]:
    return {name.name for node in query.walk() for name in definitions(node) if "#" in name.name}
