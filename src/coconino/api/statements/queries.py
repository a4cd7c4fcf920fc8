"""The resolver of an embedded session, which also knows its Python UDFs and spatial type names, and seeds draws."""

import random
import string
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from coconino.api.frames.column import Column, sql_text
from coconino.api.statements.type_names import with_spatial_casts
from coconino.api.statements.views import Views
from coconino.planner.draws import seeded, spell_out_sample
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.parsing import Arguments, parse
from coconino.sql.relations import Relation
from coconino.sql.resolving.from_items import Item
from coconino.sql.resolving.resolver import Resolver
from coconino.sql.resolving.scope import Scope
from coconino.sql.trees import every


@dataclass(frozen=True)
class SessionResolver(Resolver):
    catalog: Views
    seeds: random.Random = field(default_factory=random.Random, kw_only=True)  # for random calls that have none

    def parsed(self, arguments: Arguments = None) -> Any:
        return with_spatial_casts(parse(self.sql, arguments), self.catalog.has_spatial_types)

    def relation(self, arguments: Arguments = None) -> Relation:
        return self.query(self.parsed(arguments))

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


class Fields(string.Formatter):
    """PySpark's `sql("... {name}", name=value)`. A DataFrame stands as a table, and any other value as a literal."""

    def __init__(self) -> None:
        self.tables: dict[str, Relation] = {}

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Column) or not hasattr(value, "sparkSession"):
            return sql_text(value)
        self.tables[name := f"frame {len(self.tables)}"] = value._relation
        return quoted(name)
