"""Resolve a parsed query: inline views and CTEs, expand stars, and give every column a unique name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.planner.calls import BINDABLE, bind_call
from coconino.planner.from_items import Item, attach, column_aliases, expand_star, merge_keys, name_columns
from coconino.planner.naming import declared_name, default_name, generated_names
from coconino.planner.parsing import SPARK, position
from coconino.planner.refusals import refuse_others, unsupported
from coconino.planner.relations import Catalog, Relation, TypedCatalog
from coconino.planner.scope import Attribute, Scope
from coconino.planner.trees import (
    aggregates,
    aliased,
    as_source,
    column,
    fresh,
    identifier,
    is_aggregate,
    is_volatile,
    join_kind,
    names_of,
    outputs,
    references,
    select,
)

_CLAUSES = {"expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify", "windows", "distinct"}
_MODIFIERS = ("order", "sort", "cluster", "distribute", "limit", "offset")
_BROADCAST_HINTS = ("BROADCAST", "BROADCASTJOIN", "MAPJOIN")


@dataclass(frozen=True)
class Resolver:
    sql: str
    catalog: Catalog
    ctes: dict[str, Relation] = field(default_factory=dict)
    broadcast: frozenset[str] = frozenset()  # the names that enclosing hints list

    def query(self, node: exp.Expr, outer: Scope | None = None) -> Relation:
        resolver = self._within(node, outer)
        if isinstance(node, exp.Select):
            return resolver._select(node, outer)
        modifiers = {key: node.args.pop(key) for key in _MODIFIERS if node.args.get(key)}
        if isinstance(node, exp.SetOperation):
            relation = resolver._set_operation(node, outer)
        elif isinstance(node, exp.Subquery):
            relation = resolver.query(node.this, outer)
        elif isinstance(node, exp.Values):
            source, attributes = resolver._item(node, outer)
            relation = Relation(
                select([each.unique for each in attributes], source), [each.name for each in attributes]
            )
        else:
            raise unsupported(node)
        if not modifiers:
            return relation
        return resolver._project(exp.Select(expressions=[exp.Star()], **modifiers), attach(relation), outer)

    def _within(self, node: exp.Expr, outer: Scope | None) -> "Resolver":
        """The resolver for the inside of a query, which sees its hints and CTEs."""
        resolver = self
        if hint := node.args.pop("hint", None):
            hints = [each for each in hint.expressions if isinstance(each, exp.Expr)]
            names = {
                table.name.lower()
                for each in hints
                if each.name.upper() in _BROADCAST_HINTS
                for table in each.expressions
            }
            resolver = replace(resolver, broadcast=resolver.broadcast | names)
        if clause := node.args.pop("with_", None):
            if clause.recursive:
                raise AnalysisException("WITH RECURSIVE is not supported.")
            for cte in clause.expressions:
                query, names_in_cte = resolver.query(cte.this, outer)
                if is_volatile(query):
                    query.meta["shared"] = fresh(cte.alias)  # all its uses must see the same rows
                relation = Relation(query, column_aliases(cte, names_in_cte))
                resolver = replace(resolver, ctes={**resolver.ctes, cte.alias.lower(): relation})
        return resolver

    def _set_operation(self, node: exp.SetOperation, outer: Scope | None) -> Relation:
        refuse_others(node, "this", "expression", "distinct")
        left, right = self.query(node.this, outer), self.query(node.expression, outer)
        if len(left.names) != len(right.names):
            raise AnalysisException(
                f"The sides of {node.key.upper()} have {len(left.names)} and {len(right.names)} columns."
            )
        both = type(node)(this=as_source(left.query), expression=as_source(right.query), distinct=node.args["distinct"])
        return Relation(select(outputs(left.query), both), left.names)

    def _select(self, node: exp.Select, outer: Scope | None) -> Relation:
        refuse_others(node, *_CLAUSES, *_MODIFIERS)
        first = node.args.get("from_")
        if not first and (node.args.get("joins") or node.args.get("laterals")):
            raise AnalysisException("A JOIN or a LATERAL VIEW needs a FROM before it.")
        item = self._item(first.this, outer) if first else None
        return self._project(node, item, outer)

    def _project(self, node: exp.Select, first: Item | None, outer: Scope | None) -> Relation:
        attributes = self._from(node, first, outer) if first else []
        inputs = Scope(attributes, outer)
        self._clause(node, "where", inputs)
        results = self._select_list(node, attributes, outer)
        aliases_last, aliases_first = Scope(attributes, Scope(results, outer)), Scope(results, inputs)
        self._group_by(node, results, aliases_last)
        keys = references(node.args.get("group"))
        self._clause(node, "having", Scope([each for each in attributes if each.unique in keys], aliases_first), inputs)
        self._clause(node, "qualify", aliases_last)
        self._clause(node, "windows", inputs)
        self._order_by(node, results, aliases_first, aliases_last)
        for key in ("limit", "offset"):
            self._clause(node, key, Scope())
        return Relation(node, [each.name for each in results])

    def _from(self, node: exp.Select, first: Item, outer: Scope | None) -> list[Attribute]:
        source, attributes = first
        node.set("from_", exp.From(this=source))
        for join in node.args.get("joins") or ():
            refuse_others(join, "this", "on", "side", "kind", "using", "method")
            is_lateral = isinstance(join.this, exp.Lateral)
            source, added = self._item(join.this, Scope(attributes, outer) if is_lateral else outer)
            join.set("this", exp.Lateral(this=source) if is_lateral else source)
            if join.args.get("using") or join.method:
                both = merge_keys(join, attributes, added)
            else:
                both = [*attributes, *added]
                self._clause(join, "on", Scope(both, outer))
            if not join.args.get("on") and join.kind != "CROSS":
                join.set("on", exp.true())
            elif join.args.get("on") and join.kind == "CROSS":
                join.set("kind", None)
            if join_kind(join) not in ("semi", "anti"):
                attributes = both
        for view in node.args.get("laterals") or ():
            default = generated_names(view.this) or [declared_name(view.this) or "col"]
            self._clause(view, "this", Scope(attributes, outer))
            added = name_columns(view, view.alias_column_names or default, view.alias.lower())
            attributes = [*attributes, *added]
        return attributes

    def _item(self, node: exp.Expr, outer: Scope | None) -> Item:
        if isinstance(node, exp.Values):
            self._clause(node, "expressions", Scope((), outer))
            count = len(node.expressions[0].expressions)
            names = column_aliases(node, [f"col{place + 1}" for place in range(count)])
            relation = self._leaf(node, names)
        elif isinstance(node, (exp.Table, exp.Subquery)) and node.args.get("joins"):
            joins = node.args.pop("joins")
            group = exp.Select(joins=joins)
            attributes = self._from(group, self._item(node, outer), outer)
            group.set("expressions", [column(each.unique) for each in attributes if each.merged is None])
            return as_source(group), attributes
        elif isinstance(node, (exp.Subquery, exp.Lateral)) and not isinstance(node.this, exp.Func):
            refuse_others(node, "this", "alias", "sample", *_MODIFIERS)
            if isinstance(node.this, (exp.Table, exp.Subquery, exp.Values)) and not _has_modifiers(node.this):
                source, attributes = self._item(node.this, outer)
                if not node.alias and not node.args.get("sample"):
                    return source, attributes
                relation = self._project(exp.Select(expressions=[exp.Star()]), (source, attributes), outer)
            else:
                relation = self.query(node.this, outer)
        elif isinstance(node, exp.Table) and isinstance(node.this, exp.Values):
            node.this.set("alias", node.args.get("alias") or node.this.args.get("alias"))
            return self._item(node.this, outer)
        elif isinstance(node, (exp.Table, exp.Lateral)):
            refuse_others(node, "this", "db", "catalog", "alias", "sample")
            relation = self._table_function(node, outer) if isinstance(node.this, exp.Func) else self._table(node)
        else:
            raise unsupported(node)
        qualifier = (node.alias or (node.name if isinstance(node, exp.Table) else "")).lower()
        if not isinstance(node, exp.Values):
            relation = Relation(relation.query, column_aliases(node, relation.names))
        if sample := node.args.get("sample"):
            relation = Relation(
                select(outputs(relation.query), exp.Subquery(this=relation.query, sample=sample)), relation.names
            )
        if qualifier in self.broadcast or (isinstance(node, exp.Table) and node.name.lower() in self.broadcast):
            relation.query.meta["broadcast"] = True
        return attach(relation, qualifier)

    def _leaf(self, node: exp.Expr, names: list[str]) -> Relation:
        leaf = node.copy()
        return Relation(select([each.unique for each in name_columns(leaf, names, "")], leaf), names)

    def _table(self, node: exp.Expr) -> Relation:
        parts = [node.text(key) for key in ("catalog", "db", "this") if node.args.get(key)]
        cte = self.ctes.get(parts[0].lower()) if len(parts) == 1 else None
        return (cte or self.catalog.table(parts)).instance()

    def _table_function(self, node: exp.Expr, outer: Scope | None) -> Relation:
        if isinstance(node.this, (exp.Explode, exp.Stack)) or declared_name(node.this):
            return self._project(exp.Select(expressions=[node.this]), None, outer)
        if isinstance(node.this, exp.Anonymous) and node.this.name.lower() == "range":
            bounds = [self.expression(each, Scope()) for each in node.this.expressions[:3]]  # the fourth is partitions
            return self._leaf(exp.Table(this=exp.Anonymous(this="range", expressions=bounds)), ["id"])
        raise unsupported(node.this)

    def _select_list(self, node: exp.Select, attributes: list[Attribute], outer: Scope | None) -> list[Attribute]:
        values: list[exp.Expr] = []
        results: list[Attribute] = []
        own, unused = Scope(attributes, Scope(results, outer)), {each.unique for each in attributes}
        for item in node.expressions:
            if names := generated_names(item):
                item = exp.Aliases(this=item, expressions=list(map(identifier, names)))
            if isinstance(item, exp.Aliases):
                added = [Attribute(name, fresh(name)) for name in names_of(item)]
                uniques = [identifier(each.unique) for each in added]
                values.append(exp.Aliases(this=self.expression(item.this, own), expressions=uniques))
                results += added
                continue
            if (members := self._members(node, item, attributes)) is not None:
                named = members
            elif isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
                named = [(each.name, each.value()) for each in expand_star(item, attributes)]
            else:
                name = item.alias if isinstance(item, exp.Alias) else default_name(item, self.sql)
                named = [(name, self.expression(item.unalias(), own))]
            for name, value in named:
                passes = isinstance(value, exp.Column) and value.name in unused
                unused.discard(value.name if passes else "")
                twin = isinstance(value, exp.Column) and any((name, value.name) == (r.name, r.unique) for r in results)
                results.append(Attribute(name, value.name if passes else fresh(name), qualified_only=twin))
                values.append(value if passes else aliased(value, results[-1].unique))
        if not values:
            raise AnalysisException("A SELECT needs at least one column.")
        node.set("expressions", values)
        return results

    def _members(self, node: exp.Select, item: exp.Expr, attributes: list[Attribute]) -> list[Any] | None:
        """The names and values of a struct's fields for `name.*`, unless that names an input."""
        if not (isinstance(item, exp.Column) and item.is_star and isinstance(self.catalog, TypedCatalog)):
            return None
        *parts, star = item.parts
        is_input = len(parts) == 1 and any(each.qualifier == item.table.lower() for each in attributes)
        if is_input or not Scope(attributes).find([part.name for part in parts]):
            return None
        refuse_others(star)
        whole = self._column(
            exp.Column(**dict(zip(("this", "table", "db"), (part.copy() for part in parts[::-1])))), Scope(attributes)
        )
        probe = node.copy()
        probe = exp.Select(**{key: probe.args.get(key) for key in ("from_", "joins", "laterals")})
        probe.set("expressions", [aliased(whole.copy(), fresh("struct"))])
        if not (names := self.catalog.field_names(probe)):
            raise AnalysisException(f"{item.sql(SPARK)} needs a struct, since only that has fields.")
        return [(name, exp.Dot(this=whole.copy(), expression=identifier(name))) for name in names]

    def _key(self, key: exp.Expr, results: list[Attribute], resolve: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
        """A key of GROUP BY or ORDER BY, which may be a position in the select list."""
        if not (isinstance(key, exp.Literal) and key.is_int):
            return resolve(key)
        if not 1 <= int(key.name) <= len(results):
            raise AnalysisException(f"Position {key.name} is not in the select list, which has {len(results)} columns.")
        return results[int(key.name) - 1].value()

    def _group_by(self, node: exp.Select, results: list[Attribute], scope: Scope) -> None:
        if not (group := node.args.get("group")):
            return
        if group.args.pop("all", None):
            keys = [column(each.alias_or_name) for each in node.expressions if not aggregates(each)]
            node.set("group", exp.Group(expressions=keys) if keys else None)
            return

        def resolve(key: exp.Expr) -> exp.Expr:
            if not isinstance(key, (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)):
                return self._key(key, results, lambda each: self.expression(each, scope))
            key.set("expressions", [resolve(each) for each in key.expressions])
            return key

        for name in ("expressions", "rollup", "cube", "grouping_sets"):
            group.set(name, [resolve(key) for key in group.args.get(name) or ()])

    def _order_by(self, node: exp.Select, results: list[Attribute], scope: Scope, in_aggregates: Scope) -> None:
        node.set("distribute", None)  # it only says where rows go
        order = node.args.get("order") or node.args.get("sort") or node.args.get("cluster")
        node.set("sort", None)
        node.set("cluster", None)
        keys = []
        for key in order.expressions if order else ():
            key = key if isinstance(key, exp.Ordered) else exp.Ordered(this=key, nulls_first=True)
            if key.this == exp.Var(this="ALL"):
                values = [each.value() for each in results]
            else:
                values = [self._key(key.this, results, lambda each: self.expression(each, scope, in_aggregates))]
            keys += [exp.Ordered(**{**key.args, "this": value}) for value in values]
        node.set("order", exp.Order(expressions=keys) if keys else None)

    def _clause(self, node: exp.Expr, key: str, scope: Scope, in_aggregates: Scope | None = None) -> None:
        value = node.args.get(key)
        if isinstance(value, list):
            resolved = [
                self.expression(each, scope, in_aggregates) if isinstance(each, exp.Expr) else each for each in value
            ]
            node.set(key, resolved)
        elif isinstance(value, exp.Expr):
            node.set(key, self.expression(value, scope, in_aggregates))

    def expression(self, node: exp.Expr, scope: Scope, in_aggregates: Scope | None = None) -> exp.Expr:
        if isinstance(node, exp.Column):
            return self._column(node, scope)
        if isinstance(node, (exp.Select, exp.SetOperation)):
            return self.query(node, scope).query
        if isinstance(node, exp.DataType) and node.this == exp.DType.USERDEFINED:
            raise AnalysisException(f"There is no type {node.sql(SPARK)}.")
        if isinstance(node, exp.Connector):  # generated chains can be thousands long: do not recurse along them
            chain = [node]
            while isinstance(chain[-1].this, exp.Connector):
                chain.append(chain[-1].this)
            self._clause(chain[-1], "this", scope, in_aggregates)
            for link in chain:
                self._clause(link, "expression", scope, in_aggregates)
            return node
        if in_aggregates and is_aggregate(node):
            scope = in_aggregates
        for key in list(node.args):
            self._clause(node, key, scope, in_aggregates)
        return bind_call(node, self._where(node), scope) if isinstance(node, BINDABLE) else node

    def _column(self, node: exp.Column, scope: Scope) -> exp.Expr:
        if node.is_star:
            raise unsupported(node)
        parts = [part.name for part in node.parts]
        if (found := scope.find(parts)) is None:
            name = ".".join(parts)
            raise AnalysisException(f"There is no column {name}{self._where(node.parts[0])}.{scope.suggestions(name)}")
        value = found[0].value()
        for member in found[1]:
            value = exp.Dot(this=value, expression=identifier(member))
        return value

    def _where(self, node: exp.Expr) -> str:
        start = node.meta_get("start")
        return "" if start is None else f" ({position(self.sql, start)})"


def _has_modifiers(node: exp.Expr) -> bool:
    return any(node.args.get(key) for key in _MODIFIERS)
