"""A DataFrame's query as a graph of immutable steps, each of which refers to the steps that it reads.

Making a step neither copies nor visits its inputs. `inlined` writes the whole query out as one resolved tree, in time
proportional to the size of that tree. The nodes that a step holds are resolved already, and are only ever copied.

A step that is read twice, as in a self-join, is written out twice. The planner needs each column of a tree to have a
name of its own, so the columns of each input of a join or a set operation get new names as they are written.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.dialect.limits import within_depth
from coconino.sql.repeatable import may_vary
from coconino.sql.trees import as_source, column, definitions, fresh, integer, is_reference, nodes, outputs, select

N = TypeVar("N", bound=exp.Expr)


class Naming:
    """What the columns of some steps are called in the tree that is being written. Here, as in the steps."""

    def of(self, unique: str) -> str:
        return unique

    def copy(self, node: N) -> N:
        return node.copy()


class _NewNames(Naming):
    """Some columns have given names, and each of the others gets a new one."""

    def __init__(self, given: Iterable[tuple[str, str]] = ()) -> None:
        self._names = dict(given)

    def of(self, unique: str) -> str:
        if unique not in self._names:
            self._names[unique] = fresh(unique)
        return self._names[unique]

    def copy(self, node: N) -> N:
        for each in nodes(copy := node.copy()):
            for name in [each.this] if is_reference(each) else definitions(each):
                if "#" in name.name:  # only `fresh` makes such names
                    name.set("this", self.of(name.name))
        return copy


class Step(Protocol):
    """One operation of a DataFrame's query, which can write itself and its inputs out as a SELECT."""

    @property
    def outputs(self) -> Sequence[str]:
        """The unique names of the step's columns."""

    def write(self, naming: Naming) -> exp.Select:
        """A new tree for this step and all that it reads."""


@within_depth()
def inlined(step: Step) -> exp.Select:
    """The step's whole query, whose columns are named `step.outputs`. Callers must not change it."""
    return step.query if isinstance(step, Start) else step.write(Naming())


@dataclass(frozen=True, eq=False, repr=False)
class Start:
    """A query from elsewhere: SQL, a file or a cache."""

    query: exp.Select

    @property
    def outputs(self) -> Sequence[str]:
        return outputs(self.query)

    def write(self, naming: Naming) -> exp.Select:
        return naming.copy(self.query)


def _select_list(uniques: Sequence[str], items: Mapping[str, exp.Expr], naming: Naming) -> list[exp.Expr]:
    values: list[exp.Expr] = []
    previous = None
    for unique in uniques:
        item = items.get(unique)
        if item is None:
            values.append(column(naming.of(unique)))
        elif item is not previous:  # a generator's one item gives several columns in a row
            values.append(naming.copy(item))
        previous = item
    return values


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """One SELECT over one input."""

    source: Step
    outputs: Sequence[str]
    items: Mapping[str, exp.Expr] = field(default_factory=dict)  # the aliased values; other outputs are the source's
    clauses: Mapping[str, exp.Expr] = field(default_factory=dict)  # by their keys in an `exp.Select`
    accepts_merge: bool = False  # whether a projection of this step may be merged into it
    is_broadcast: bool = False

    def write(self, naming: Naming) -> exp.Select:
        query = select(_select_list(self.outputs, self.items, naming), self.source.write(naming))
        for key, clause in self.clauses.items():
            query.set(key, naming.copy(clause))
        if self.is_broadcast:
            facts.BROADCAST.set(query, True)
        return query


@dataclass(frozen=True, eq=False, repr=False)
class Limit:
    source: Step
    outputs: Sequence[str]
    count: int

    def write(self, naming: Naming) -> exp.Select:
        query = self.source.write(naming)
        if may_vary(query):  # such rows keep their own SELECT, by which the planner knows their other uses
            query = select(outputs(query), query)
        query.set("limit", exp.Limit(expression=integer(self.count)))
        return query


@dataclass(frozen=True, eq=False, repr=False)
class Join:
    left: Step
    right: Step
    right_names: Mapping[str, str]  # what each output of `right` is called here, since `left` may have the same
    clause: exp.Join  # without the input that it joins
    outputs: Sequence[str]
    items: Mapping[str, exp.Expr]  # the merged keys of a full join by name

    def write(self, naming: Naming) -> exp.Select:
        left = self.left.write(_NewNames((unique, naming.of(unique)) for unique in self.left.outputs))
        right = self.right.write(_NewNames((own, naming.of(unique)) for own, unique in self.right_names.items()))
        clause = naming.copy(self.clause)
        clause.set("this", as_source(right))
        return select(_select_list(self.outputs, self.items, naming), left, clause)


@dataclass(frozen=True, eq=False, repr=False)
class SetOperation:
    """UNION, INTERSECT or EXCEPT, by position."""

    operator: type[exp.SetOperation]
    is_distinct: bool
    left: Step
    right: Step
    outputs: Sequence[str]  # those of `left`

    @property
    def _is_union_all(self) -> bool:
        return self.operator is exp.Union and not self.is_distinct

    def _branches(self) -> list[Step]:
        """The inputs from left to right. For a UNION ALL, that includes the inputs of each one that it reads."""
        branches, pending = [], [self.right, self.left]
        while pending:
            step = pending.pop()
            if self._is_union_all and isinstance(step, SetOperation) and step._is_union_all:
                pending += [step.right, step.left]
            else:
                branches.append(step)
        return branches

    def _balanced(self, queries: Sequence[exp.Select]) -> exp.Select:
        """A union of hundreds of frames would be too deep as a chain."""
        if len(queries) == 1:
            return queries[0]
        middle = len(queries) // 2
        left = self._balanced(queries[:middle])
        right = self._balanced(queries[middle:])
        both = self.operator(this=as_source(left), expression=as_source(right), distinct=self.is_distinct)
        return select(outputs(left), both)

    def write(self, naming: Naming) -> exp.Select:
        first, *others = self._branches()
        return self._balanced([first.write(naming), *(each.write(_NewNames()) for each in others)])
