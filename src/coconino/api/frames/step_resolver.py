"""Resolve one DataFrame step against the columns of its input, without the query that gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from coconino.api.catalog.resolver import SessionResolver
from coconino.api.catalog.type_names import with_spatial_casts
from coconino.api.frames.steps import Naming, Step
from coconino.sql.resolving.from_items import Item
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.sql.resolving.shorthands import write_out
from coconino.types import DataType


@dataclass(frozen=True)
class StepResolver(SessionResolver):
    """Each method resolves the node that it is given in place. Use a new resolver for each step."""

    source: Step = field(kw_only=True)
    attributes: Sequence[Attribute] = field(kw_only=True)  # the columns of `source`
    joined: Sequence[Attribute] = field(default=(), kw_only=True)  # those of a join's other input
    # Empty subqueries, which stand in FROM for the two inputs.
    _input: exp.Subquery = field(default_factory=exp.Subquery, init=False)
    _other_input: exp.Subquery = field(default_factory=exp.Subquery, init=False)

    def select(self, query: exp.Select) -> list[str]:
        """Resolve a SELECT that has no FROM, and return the names of its columns."""
        with_spatial_casts(query, self.catalog.has_spatial_types)
        names = self._project(query, (self._input, list(self.attributes)), None).names
        query.set("from_", None)
        return names

    def clauses(self, query: exp.Select) -> None:
        """Resolve the WHERE and ORDER BY of a SELECT that has nothing else, and passes all columns on."""
        attributes, scope = list(self.attributes), Scope(self.attributes)
        write_out(with_spatial_casts(query, self.catalog.has_spatial_types), attributes)
        self._clause(query, "where", scope)
        self._order_by(query, [], scope, scope)
        self._check(query, attributes)

    def join(self, clause: exp.Join) -> list[Attribute]:
        """Resolve a JOIN that names no input, and return the columns of its result."""
        clause.set("this", self._other_input)
        query = with_spatial_casts(exp.Select(joins=[clause]), self.catalog.has_spatial_types)
        attributes = self._from(query, (self._input, list(self.attributes)), None)
        clause.set("this", None)
        return attributes

    def _item(self, node: exp.Expr, outer: Scope | None) -> Item:
        return (node, list(self.joined)) if node is self._other_input else super()._item(node, outer)

    def _types(self, values: list[exp.Expr], query: exp.Select) -> Sequence[DataType | None]:
        """Some names of unaliased columns depend on types, and only those need the input's whole query."""
        if self._input.parent_select is query and self._input.this is None:
            self._input.set("this", self.source.write(Naming()))
        return super()._types(values, query)
