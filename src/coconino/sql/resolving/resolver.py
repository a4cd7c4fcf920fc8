"""Resolve a parsed query: inline views and CTEs, expand stars, and give every column a unique name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql import facts
from coconino.sql.builtin_calls import call_node, spelled
from coconino.sql.dialect.parsing import SPARK, position
from coconino.sql.dialect.refusals import Unsupported, refuse_others, unsupported
from coconino.sql.naming.expressions import declared_name
from coconino.sql.naming.select_list import UnnamedItem
from coconino.sql.relations import Catalog, Relation, TypedCatalog
from coconino.sql.resolving.checks import check_placement, check_select
from coconino.sql.resolving.from_items import Item, attach, column_aliases, expand_star, merge_keys, name_columns
from coconino.sql.resolving.hidden import with_hidden
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.sql.resolving.shorthands import write_out
from coconino.sql.resolving.spatial_calls import BINDABLE, bind_call
from coconino.sql.trees import (
    aggregates,
    aliased,
    as_source,
    column,
    fresh,
    identifier,
    is_aggregate,
    join_type_of,
    names_of,
    outputs,
    own_nodes,
    references,
    select,
    unwrapped,
)
from coconino.types import DataType

_CLAUSES = {"expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify", "windows", "distinct"}
_MODIFIERS = ("order", "sort", "cluster", "distribute", "limit", "offset")
_FROM_CLAUSES = ("from_", "joins", "laterals")
# A bare name that is no column's calls one of these.
_WITHOUT_BRACKETS = dict.fromkeys(("user", "current_user", "session_user"), "current_user")
_WITHOUT_BRACKETS |= {"current_time": "current_time", "grouping__id": "grouping_id"}
BROADCAST_HINTS = ("BROADCAST", "BROADCASTJOIN", "MAPJOIN")


@dataclass(frozen=True)
class Resolver:
    """Resolves the queries of one statement against a catalog. `query` is the way in."""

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
                if each.name.upper() in BROADCAST_HINTS
                for table in each.expressions
            }
            resolver = replace(resolver, broadcast=resolver.broadcast | names)
        if clause := node.args.pop("with_", None):
            if clause.recursive:
                raise Unsupported("WITH RECURSIVE is not supported.")
            if len({cte.alias.lower() for cte in clause.expressions}) < len(clause.expressions):
                raise AnalysisException("WITH gives two queries the same name.")
            for cte in clause.expressions:
                query, names_in_cte = resolver.query(cte.this, outer)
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
        write_out(node, attributes)
        self._clause(node, "where", inputs)
        results = self._select_list(node, attributes, outer)
        aliases_last = Scope(attributes, Scope(results, outer))
        aliases_first = Scope(results, inputs)
        self._group_by(node, results, aliases_last)
        keys = references(node.args.get("group"))
        self._clause(node, "having", Scope([each for each in attributes if each.unique in keys], aliases_first), inputs)
        self._clause(node, "qualify", aliases_last)
        self._order_by(node, results, aliases_first, aliases_last)
        for key in ("limit", "offset"):
            self._clause(node, key, Scope())
        self._check(node, attributes)
        return Relation(node, [each.name for each in results])

    def _check(self, node: exp.Select, attributes: list[Attribute]) -> None:
        check_select(node, attributes)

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
            if join_type_of(join) not in ("semi", "anti"):
                attributes = both
        for view in node.args.get("laterals") or ():
            refuse_others(view, "this", "view", "outer", "alias")
            scope = Scope(attributes, outer)
            given = view.alias_column_names
            earlier = exp.Select()  # it only points at the FROM that the generator reads
            earlier.args.update(node.args, laterals=node.args["laterals"][: view.index])
            item = None if given else self._unnamed(view, earlier, scope)
            self._clause(view, "this", scope)
            added = name_columns(view, item.names() if item else given, view.alias.lower())
            attributes = [*attributes, *added]
        return attributes

    def _item(self, node: exp.Expr, outer: Scope | None) -> Item:
        if isinstance(node, exp.Values):
            self._clause(node, "expressions", Scope((), outer))
            count = len(node.expressions[0].expressions)
            if any(len(row.expressions) != count for row in node.expressions):
                raise AnalysisException(f"Each row of VALUES needs {count} values, as the first has.")
            check_placement(node, "VALUES", (), {})
            names = column_aliases(node, [f"col{position + 1}" for position in range(count)])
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
        hidden: list[Attribute] = []
        if isinstance(node, exp.Table) and not node.alias_column_names and not node.args.get("sample"):
            query, offered = with_hidden(relation, qualifier)
            relation, hidden = Relation(query, relation.names), offered[len(relation.names) :]
        if not isinstance(node, exp.Values):
            relation = Relation(relation.query, column_aliases(node, relation.names))
        if sample := node.args.get("sample"):
            relation = Relation(
                select(outputs(relation.query), exp.Subquery(this=relation.query, sample=sample)), relation.names
            )
        if qualifier in self.broadcast or (isinstance(node, exp.Table) and node.name.lower() in self.broadcast):
            facts.BROADCAST.set(relation.query, True)
        source, attributes = attach(relation, qualifier)
        return source, [*attributes, *hidden]

    def _leaf(self, node: exp.Expr, names: list[str]) -> Relation:
        leaf = node.copy()
        return Relation(select([each.unique for each in name_columns(leaf, names, "")], leaf), names)

    def _table(self, node: exp.Expr) -> Relation:
        parts = [node.text(key) for key in ("catalog", "db", "this") if node.args.get(key)]
        cte = self.ctes.get(parts[0].lower()) if len(parts) == 1 else None
        return (cte or self.catalog.table(parts)).instance()

    def _table_function(self, node: exp.Expr, outer: Scope | None) -> Relation:
        if isinstance(node.this, (exp.Explode, exp.Inline, exp.Stack)) or declared_name(node.this):
            return self._project(exp.Select(expressions=[node.this]), None, outer)
        if isinstance(node.this, exp.Anonymous) and node.this.name.lower() == "range":
            if not 1 <= len(node.this.expressions) <= 4:
                raise AnalysisException("range takes an end, or else a start, an end and perhaps a step.")
            bounds = [self.expression(each, Scope()) for each in node.this.expressions[:3]]  # the fourth is partitions
            return self._leaf(exp.Table(this=exp.Anonymous(this="range", expressions=bounds)), ["id"])
        raise unsupported(node.this)

    def _select_list(self, node: exp.Select, attributes: list[Attribute], outer: Scope | None) -> list[Attribute]:
        values: list[exp.Expr] = []
        results: list[Attribute] = []
        scope = Scope(attributes, Scope(results, outer))
        unused = {each.unique for each in attributes}
        listed: set[tuple[str, str]] = set()  # the name and the unique name of each result
        for item in node.expressions:
            if (members := self._members(node, item, attributes)) is not None:
                named = members
            elif isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
                named = [(each.name, each.value()) for each in expand_star(item, attributes)]
            else:
                names, value = self._named(item, node, scope)
                if len(names) > 1 or isinstance(item, exp.Aliases):
                    added = [Attribute(name, fresh(name)) for name in names]
                    values.append(exp.Aliases(this=value, expressions=[identifier(each.unique) for each in added]))
                    results += added
                    continue
                named = [(names[0], value)]
            for name, value in named:
                source = value.name if isinstance(value, exp.Column) else ""
                # A column keeps its unique name the first time that it is selected.
                unique = source if source in unused else fresh(name)
                unused.discard(source)
                # A column that is selected twice under one name does not make that name ambiguous.
                results.append(Attribute(name, unique, qualified_only=(name, source) in listed))
                listed.add((name, unique))
                values.append(value if unique == source else aliased(value, unique))
        if not values:
            raise AnalysisException("A SELECT needs at least one column.")
        node.set("expressions", values)
        return results

    def _named(self, item: exp.Expr, query: exp.Select, scope: Scope) -> tuple[list[str], exp.Expr]:
        """The names of a select list's item, which are several for some generators, and its resolved value."""
        if isinstance(item, (exp.Alias, exp.Aliases)):
            if not names_of(item):
                raise AnalysisException("AS needs a name between its brackets.")
            return names_of(item), self.expression(item.this, scope)
        if isinstance(item, exp.Column) and item.name.lower() not in _WITHOUT_BRACKETS:
            return [item.name], self.expression(item, scope)
        unnamed = self._unnamed(holder := exp.Paren(this=item), query, scope)
        self._clause(holder, "this", scope)
        return unnamed.names(), holder.this

    def _unnamed(self, holder: exp.Expr, query: exp.Select, scope: Scope) -> UnnamedItem:
        return UnnamedItem(holder, scope, lambda values: self._types(values, query))

    def _types(self, values: list[exp.Expr], query: exp.Select) -> Sequence[DataType | None]:
        """The types of resolved values over the query's FROM. One that needs more than that FROM has None."""
        found: dict[int, DataType | None] = {}
        for is_aggregated in (False, True):
            chosen = [each for each in values if aggregates(each) == is_aggregated and stands_alone(each)]
            if chosen and (probe := over_inputs([aliased(each.copy(), fresh("value")) for each in chosen], query)):
                found.update(zip(map(id, chosen), self._result_types(probe)))
        return [found.get(id(each)) for each in values]

    def _result_types(self, query: exp.Select) -> Sequence[DataType | None]:
        return self.catalog.result_types(query) if isinstance(self.catalog, TypedCatalog) else []

    def _members(self, node: exp.Select, item: exp.Expr, attributes: list[Attribute]) -> list[Any] | None:
        """The names and values of a struct's fields for `name.*`, unless that names an input."""
        if not (isinstance(item, exp.Column) and item.is_star):
            return None
        *parts, star = item.parts
        is_input = len(parts) == 1 and any(each.qualifier == item.table.lower() for each in attributes)
        if is_input or not Scope(attributes).find([part.name for part in parts]):
            return None
        refuse_others(star)
        whole = self._column(
            exp.Column(**dict(zip(("this", "table", "db"), (part.copy() for part in parts[::-1])))), Scope(attributes)
        )
        if not (names := getattr(self._types([whole], node)[0], "names", None)):
            raise AnalysisException(f"{item.sql(SPARK)} needs a struct, since only that has fields.")
        return [(name, exp.Dot(this=whole.copy(), expression=identifier(name))) for name in names]

    def _key(self, key: exp.Expr, results: list[Attribute], resolve: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
        """A key of GROUP BY or ORDER BY, which may be a position in the select list."""
        if (position := ordinal(key)) is None:
            return resolve(key)
        if not 1 <= position <= len(results):
            raise AnalysisException(f"Position {position} is not in the select list, which has {len(results)} columns.")
        return results[position - 1].value()

    def _group_by(self, node: exp.Select, results: list[Attribute], scope: Scope) -> None:
        if not (group := node.args.get("group")):
            return
        if group.args.pop("all", None):
            plain = [each for each in node.expressions if not aggregates(each) and not each.find(exp.Window)]
            keys = [column(name) for each in plain for name in names_of(each)]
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
        if isinstance(node, (exp.Select, exp.SetOperation)) or (isinstance(node, exp.Values) and _is_query(node)):
            return self._subquery(node, scope)
        if isinstance(node, exp.Subquery) and (_has_modifiers(node) or node.args.get("with_")):
            return as_source(self._subquery(node, scope))
        if isinstance(node, (exp.CurrentDate, exp.CurrentTimestamp)) and not facts.NAME.get(node):
            return found[0].value() if (found := scope.find([spelled(node)[0]])) else node
        if isinstance(node, (exp.Alias, exp.Aliases)):
            raise AnalysisException("AS can only name a whole item of a select list, or a field of a struct.")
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

    def _subquery(self, node: exp.Expr, scope: Scope) -> exp.Select:
        holder = node
        while isinstance(holder.parent, exp.Subquery):
            holder = holder.parent
        is_value = not isinstance(holder.parent, exp.Exists) and holder.arg_key != "query"
        query, names = self.query(node, scope)
        if is_value and len(names) != 1:
            raise AnalysisException(f"A subquery that stands for a value needs one column, and has {len(names)}.")
        return query

    def _column(self, node: exp.Column, scope: Scope) -> exp.Expr:
        if attribute := facts.ATTRIBUTE.get(node):
            return attribute.value()
        if node.is_star:
            raise unsupported(node)
        parts = [part.name for part in node.parts]
        if (found := scope.find(parts)) is None:
            if (name := ".".join(parts)).lower() in _WITHOUT_BRACKETS and not node.this.quoted:
                return call_node(_WITHOUT_BRACKETS[name.lower()], [])
            raise AnalysisException(f"There is no column {name}{self._where(node.parts[0])}.{scope.suggestions(name)}")
        value = found[0].value()
        for member in found[1]:
            value = exp.Dot(this=value, expression=identifier(member))
        return value

    def _where(self, node: exp.Expr) -> str:
        """The node's position in the SQL text, for an error. A DataFrame step has no text."""
        start = node.meta_get("start")
        return "" if start is None or not self.sql else f" ({position(self.sql, start)})"


def ordinal(key: exp.Expr) -> int | None:
    """The position that a key of GROUP BY or ORDER BY stands for, if it is a literal of type int."""
    key = unwrapped(key)
    digits = key.this if isinstance(key, exp.Neg) else key
    if not isinstance(digits, exp.Literal) or not digits.is_int or abs(position := int(key.to_py())) >= 2**31:
        return None
    return position


def over_inputs(values: list[exp.Expr], query: exp.Select) -> exp.Select | None:
    """A SELECT of other values from a query's FROM, unless they or it need the columns of an enclosing query."""
    probe = exp.Select(expressions=values)
    for clause in query.iter_expressions():
        if clause.arg_key == "from_":
            probe.set("from_", clause.copy())
        elif clause.arg_key in _FROM_CLAUSES:
            probe.append(clause.arg_key, clause.copy())
    return None if references(probe) else probe


def stands_alone(value: exp.Expr) -> bool:
    """Whether a value can be selected without its query's GROUP BY, and outside any lambda."""
    if value.find_ancestor(exp.Lambda) or isinstance(value, (exp.Star, exp.Kwarg, exp.Distinct)):
        return False
    if not aggregates(value):
        return True
    calls = [each for each in own_nodes(value) if isinstance(each, exp.Func) and is_aggregate(each)]
    inside = {id(node) for call in calls for node in own_nodes(call)}
    is_grouping = any(spelled(call)[0].startswith("grouping") for call in calls)
    return not is_grouping and all(id(each) in inside for each in value.find_all(exp.Column))


def _is_query(values: exp.Values) -> bool:
    return isinstance(values.parent, (exp.Subquery, exp.Exists))


def _has_modifiers(node: exp.Expr) -> bool:
    return any(node.args.get(key) for key in _MODIFIERS)
