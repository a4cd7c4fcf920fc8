"""The resolver of an embedded session, which also knows its Python UDFs and the spatial type names."""

from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from coconino.api.type_names import with_spatial_casts
from coconino.api.views import Views
from coconino.planner.parsing import Arguments, parse
from coconino.planner.resolve import Resolver
from coconino.planner.scope import Scope


@dataclass(frozen=True)
class SessionResolver(Resolver):
    catalog: Views

    def parsed(self, arguments: Arguments = None) -> Any:
        return with_spatial_casts(parse(self.sql, arguments), self.catalog.has_spatial_types)

    def expression(self, node: exp.Expr, scope: Scope, in_aggregates: Scope | None = None) -> exp.Expr:
        if isinstance(node, exp.Anonymous) and (udf := self.catalog.function(node.name.lower())):
            return udf([self.expression(each, scope, in_aggregates) for each in node.expressions])
        return super().expression(node, scope, in_aggregates)
