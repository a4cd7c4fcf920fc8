"""The resolver of an embedded session, which also knows its Python UDFs and spatial type names, and seeds draws."""

import random
from dataclasses import dataclass, field

from sqlglot import exp

from coconino.api.catalog.type_names import with_spatial_casts
from coconino.api.catalog.views import Views
from coconino.planner.draws import seeded, spell_out_sample
from coconino.sql.dialect.grammar import Parser
from coconino.sql.dialect.parsing import Arguments, parse
from coconino.sql.resolving.from_items import Item
from coconino.sql.resolving.resolver import Resolver
from coconino.sql.resolving.scope import Scope
from coconino.sql.trees import every


@dataclass(frozen=True)
class SessionResolver(Resolver):
    catalog: Views
    seeds: random.Random = field(default_factory=random.Random, kw_only=True)  # for random calls that have none

    def parsed(self, arguments: Arguments = None, parser_class: type[Parser] = Parser) -> exp.Expr:
        """The tree of the resolver's SQL, with its parameters filled in."""
        tree = parse(self.sql, arguments, parser_class=parser_class)
        return with_spatial_casts(tree, self.catalog.has_spatial_types)

    def expression(self, node: exp.Expr, scope: Scope, in_aggregates: Scope | None = None) -> exp.Expr:
        if isinstance(node, exp.Anonymous) and (udf := self.catalog.function(node.name.lower())):
            return seeded(udf([self.expression(each, scope, in_aggregates) for each in node.expressions]), self.seeds)
        return seeded(super().expression(node, scope, in_aggregates), self.seeds)

    def _item(self, node: exp.Expr, outer: Scope | None) -> Item:
        is_sampled = bool(node.args.get("sample"))
        source, attributes = super()._item(node, outer)
        for sample in every(source, exp.TableSample) if is_sampled else ():
            spell_out_sample(sample, self.seeds)
        return source, attributes
