"""A DataFrame's rows: the last step of its query, and the names by which the next step can refer to its columns.

Each method resolves one small tree as the same SQL would be resolved, and gives a new frame. Its work depends on the
number of columns and the size of its arguments, but not on the steps before it.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from sqlglot import exp

from coconino.api.catalog.views import Views
from coconino.api.columns import terms
from coconino.api.columns.column import Column, spread
from coconino.api.columns.terms import Origin, Term, tree_of
from coconino.api.frames.lineage import Lineage
from coconino.api.frames.merging import Items, any_varies, projection
from coconino.api.frames.step_resolver import StepResolver
from coconino.api.frames.steps import Limit, Selection, Start, Step, inlined
from coconino.errors import AnalysisException
from coconino.sql.dialect.limits import within_depth
from coconino.sql.dialect.names import name_parts, quoted
from coconino.sql.relations import Relation
from coconino.sql.resolving.checks import check_select
from coconino.sql.resolving.hidden import relation_of, with_hidden
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.sql.resolving.shorthands import standing_for
from coconino.sql.trees import aggregates, aliased, column, fresh, integer, names_of, outputs

UDF_LABELS: dict[str, str] = {}  # from the unique name of a UDF in a Column to its function's
_CALLED_NAME = re.compile(r"\w+(?=\()")

Clauses = Mapping[str, exp.Expr]  # by their keys in an `exp.Select`


def _unique_of_origin(origin: Origin, lineage: Lineage) -> str | None:
    """What the column is called in the frame that has this lineage, if it is still there."""
    route = lineage.route_from(origin.frame)
    if route.is_ambiguous:
        raise AnalysisException(
            f"The column {origin.name} is ambiguous, because both sides of a join come from its DataFrame. "
            "Name the sides with alias, and write col('a.name')."
        )
    return route.name_of(origin.unique)


def locator(lineage: Lineage, attributes: Sequence[Attribute]) -> terms.Locate:
    """What finds the column of `earlier["name"]` among the attributes of the frame that has this lineage."""
    present: set[str] = set()

    def locate(origin: Origin) -> exp.Expr:
        if not present:  # most steps never ask
            present.update(each.unique for each in attributes)
        unique = _unique_of_origin(origin, lineage)
        if unique is None or unique not in present:
            raise AnalysisException(f"The column {origin.name} is of another DataFrame, or was replaced.")
        return standing_for(Attribute(origin.name, unique))

    return locate


@dataclass(frozen=True, eq=False, repr=False)
class ResolvedFrame:
    views: Views
    step: Step
    attributes: Sequence[Attribute]  # with hidden columns, and the keys that a join by name hides
    lineage: Lineage = field(default_factory=Lineage)
    # Gives the same rows with the columns that the last steps left out, which a filter or a sort may still use.
    widened: "Callable[[], ResolvedFrame] | None" = None

    @staticmethod
    def of(views: Views, relation: Relation, qualifier: str = "") -> "ResolvedFrame":
        query, attributes = with_hidden(relation, qualifier.lower())
        return ResolvedFrame(views, Start(query), attributes)

    @staticmethod
    def of_table(views: Views, name: str) -> "ResolvedFrame":
        """The rows of a view or a table. A temporary view's name may have dots without backticks."""
        parts = [name] if name.lower() in views.temporary else name_parts(name)
        return ResolvedFrame.of(views, views.table(parts), parts[-1])

    def then(self, step: Step, attributes: Sequence[Attribute]) -> "ResolvedFrame":
        return ResolvedFrame(self.views, step, attributes, self.lineage.child())

    def reading(self, query: exp.Select) -> "ResolvedFrame":
        """The same frame from another query, such as a scan of its cache, whose columns have the same names."""
        return replace(self, step=Start(query), widened=None)

    # The whole query

    @cached_property
    def query(self) -> exp.Select:
        """The query for all attributes, visible or not. Callers must not change it."""
        return inlined(self.step)

    @cached_property
    def relation(self) -> Relation:
        return relation_of(self.query, self.attributes)

    # Columns

    @cached_property
    def visible(self) -> list[Attribute]:
        return [each for each in self.attributes if not each.qualified_only]

    @property
    def hidden(self) -> list[Attribute]:
        return [each for each in self.attributes if each.hidden]

    def reference(self, attribute: Attribute) -> Column:
        """A Column that finds this very attribute again, whatever else comes to have its name."""
        return Column(Term(terms.located, (Origin(self.lineage.number, attribute.unique, attribute.name),)))

    def star(self) -> Column:
        """`frame["*"]`."""
        return Column(Term(exp.Star), members=tuple(map(self.reference, self.visible)))

    def named(self, names: Iterable[str]) -> list[Attribute]:
        """All visible columns that have one of the names, with or without backticks."""
        found = []
        for name in names:
            own = [each for each in self.visible if name.lower() in (each.name.lower(), quoted(each.name).lower())]
            if not own:
                raise AnalysisException(f"There is no column {name}.{Scope(self.visible).suggestions(name)}")
            found += own
        return found

    def unique_of(self, reference: Column) -> str | None:
        """The unique name of the column that a Column refers to. None if it is any other expression."""
        if reference._term.build is terms.located:
            return _unique_of_origin(reference._term.parts[0], self.lineage)
        node = tree_of(reference._term)
        if not isinstance(node, exp.Column):
            return None
        found = Scope(self.attributes).find([part.name for part in node.parts])
        return found[0].unique if found and not found[1] else None

    def trees(self, roots: Iterable[Term]) -> list[exp.Expr]:
        """New syntax trees for the terms, in which columns taken from earlier frames are bound to this one's."""
        locate = locator(self.lineage, self.attributes)
        return [tree_of(each, locate) for each in roots]

    def _passed_on(self, columns: Iterable[tuple[str, str]]) -> list[Attribute]:
        """Attributes for pairs of a name and a unique name. A column that is unchanged keeps its table's name."""
        qualifiers = {(each.name, each.unique): each.qualifier for each in self.attributes}
        return [Attribute(name, unique, qualifiers.get((name, unique), "")) for name, unique in columns]

    def _starred(self) -> list[Attribute]:
        """The attributes of `SELECT *`. The key of a join by name takes the table's name of the key that it hid."""
        if len(self.visible) + len(self.hidden) == len(self.attributes):
            return self.visible
        return self._passed_on((each.name, each.unique) for each in self.visible)

    # Projections

    def _resolver(self) -> StepResolver:
        return StepResolver("", self.views, source=self.step, attributes=self.attributes)

    def _resolve_select(self, columns: Sequence[Column], **clauses: exp.Expr) -> tuple[exp.Select, list[Attribute]]:
        query = exp.Select(expressions=self.trees(each._item() for each in spread(columns)), **clauses)
        names = self._resolver().select(query)
        labelled = [_CALLED_NAME.sub(lambda call: UDF_LABELS.get(call[0], call[0]), name) for name in names]
        return query, self._passed_on(zip(labelled, outputs(query)))

    def _project(self, attributes: Sequence[Attribute], items: Items) -> "ResolvedFrame":
        uniques = list(dict.fromkeys(each.unique for each in attributes))
        return self.then(projection(self.step, uniques, items), attributes)

    def keep(self, attributes: Sequence[Attribute]) -> "ResolvedFrame":
        """Some of the columns, perhaps under other names."""
        if all(each.qualified_only for each in attributes):
            raise AnalysisException("A DataFrame needs at least one column.")
        return self._project(attributes, {})

    def narrowed(self, attributes: Sequence[Attribute]) -> "ResolvedFrame":
        """Some of the columns. The next filter or sort may still use the others."""
        return replace(self.keep(attributes), widened=self.widened or (lambda: self))

    def broadcast(self) -> "ResolvedFrame":
        step = projection(self.step, self.step.outputs, {})
        return self.then(replace(step, is_broadcast=True), self.attributes)

    @within_depth()
    def select(self, columns: Sequence[Column]) -> "ResolvedFrame":
        query, attributes = self._resolve_select(columns)
        items = _items_of(query)
        narrow = self._project(attributes, items)
        if any(map(aggregates, items.values())):
            return narrow
        if any_varies(items):  # a later step that needs the other columns must read these very rows
            return self._widen(narrow, items).narrowed(attributes)
        return replace(narrow, widened=cache(lambda: self._widen(narrow, items)))

    def _widen(self, narrow: "ResolvedFrame", items: Items) -> "ResolvedFrame":
        """`narrow`, a projection of this frame that computes `items`, followed by the columns that it left out."""
        wide = self.widened() if self.widened else self
        kept = set(narrow.step.outputs)
        taken = {each.name.lower() for each in narrow.attributes}
        left_out = [each for each in wide.attributes if each.unique not in kept]
        others = [each.only_qualified() if each.name.lower() in taken else each for each in left_out]
        projected = wide._project([*narrow.attributes, *others], items)
        return narrow.then(projected.step, projected.attributes)

    @within_depth()
    def with_columns(self, columns: Mapping[str, Column]) -> "ResolvedFrame":
        """Each column replaces the one that has its name, or else comes last."""
        query = exp.Select(expressions=self.trees(value.alias(name)._item() for name, value in columns.items()))
        self._resolver().select(query)
        if any(map(aggregates, query.expressions)):  # an error, because the other columns stand beside the aggregate
            query.append("expressions", column(self.visible[0].unique))
            check_select(query, list(self.attributes))
        added: dict[str, Attribute] = {}
        items = {}
        for name, value in zip(columns, query.expressions):
            item = value if isinstance(value, exp.Alias) else aliased(value, fresh(name))  # a copy of a column
            added[name.lower()], items[item.alias] = Attribute(name, item.alias), item

        existing = self._starred()
        replaced = [each.name.lower() for each in existing if each.name.lower() in added]
        if len(set(replaced)) < len(replaced):
            raise AnalysisException("withColumn cannot replace a name that several columns have. Drop them first.")
        hidden = [each for each in self.hidden if each.name.lower() not in added]
        appended = [each for key, each in added.items() if key not in replaced]
        unchanged = existing
        if replaced:
            unchanged = [each for each in existing if each.name.lower() not in added]
            existing = [added.get(each.name.lower(), each) for each in existing]
        # The new values stay in the order given, since one may use the name of another.
        uniques = [*(each.unique for each in unchanged), *items, *(each.unique for each in hidden)]
        return self.then(projection(self.step, uniques, items), [*existing, *appended, *hidden])

    # Steps that change the rows

    @within_depth()
    def aggregate(self, columns: Sequence[Column], group: exp.Group | None) -> "ResolvedFrame":
        query, attributes = self._resolve_select(columns, **({"group": group} if group else {}))
        return self.then(Selection(self.step, outputs(query), _items_of(query), _clauses_of(query)), attributes)

    def distinct(self) -> "ResolvedFrame":
        attributes = self._starred()
        step = Selection(self.step, [each.unique for each in attributes], clauses={"distinct": exp.Distinct()})
        return self.then(step, attributes)

    def limit(self, count: int) -> "ResolvedFrame":
        return self.then(Limit(self.step, self.step.outputs, count), self.attributes)

    def offset(self, count: int) -> "ResolvedFrame":
        return self._with_clauses({"offset": exp.Offset(expression=integer(count))})

    def filter(self, condition: Column) -> "ResolvedFrame":
        return self._with_new_clause(lambda frame: exp.Select(where=exp.Where(this=frame.trees([condition._term])[0])))

    def sort(self, keys: Sequence[Column]) -> "ResolvedFrame":
        roots = [key._key() for key in keys]
        return self._with_new_clause(lambda frame: exp.Select(order=exp.Order(expressions=frame.trees(roots))))

    @within_depth()
    def _with_new_clause(self, query_over: Callable[["ResolvedFrame"], exp.Select]) -> "ResolvedFrame":
        """A WHERE or an ORDER BY, which as in Spark may use a column that `select` or `drop` has just left out."""
        try:
            query = query_over(self)
            self._resolver().clauses(query)
        except AnalysisException:
            if self.widened is None:
                raise
            return self.widened()._with_new_clause(query_over).narrowed(self.attributes)
        return self._with_clauses(_clauses_of(query))

    def _with_clauses(self, clauses: Clauses) -> "ResolvedFrame":
        frame = self.then(Selection(self.step, self.step.outputs, clauses=clauses), self.attributes)
        if (widened := self.widened) is None:
            return frame
        return replace(frame, widened=cache(lambda: widened()._with_clauses(clauses)))


def _items_of(query: exp.Select) -> Items:
    return {name: item for item in query.expressions if not isinstance(item, exp.Column) for name in names_of(item)}


def _clauses_of(query: exp.Select) -> Clauses:
    return {key: clause for key, clause in query.args.items() if isinstance(clause, exp.Expr)}
