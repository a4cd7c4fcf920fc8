"""A Plan: the steps to run, in order, and the query that then gives the rows.

Nothing changes a Plan or its trees after planning, so one can be kept, run again, and run on several threads at once.
sqlglot's nodes cannot be frozen, and even making one the child of a new node changes it. So whoever builds on a plan's
tree takes a copy first, as `execution.run.PlanRun` does.

A step's rows are a Source. A later tree reads them through a *placeholder*: a scan of the source, which a run replaces.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import pyarrow as pa
from sqlglot import exp

from coconino.config.settings import SedonaConf
from coconino.join.condition import Condition, Test
from coconino.join.index import Keys
from coconino.planner.sizes import Size
from coconino.sql.relations import Source

SIDES = ("left", "right")  # a join's inputs are numbered 0 and 1
_PRESERVED = {"inner": (), "left": (0,), "right": (1,), "full": (0, 1), "semi": (0,), "anti": (0,)}


def preserves(join_type: str, side: int) -> bool:
    """Whether the join must account for each row of that input, matched or not."""
    return side in _PRESERVED[join_type]


class Key(NamedTuple):
    """The columns of an input that one search reads."""

    geometry: str
    radius: str | None

    def of(self, batch: pa.RecordBatch) -> Keys:
        geometries = batch[self.geometry]
        if geometries.type != pa.large_binary():  # a column of nothing but NULL has a type of its own
            geometries = geometries.cast(pa.large_binary())
        return Keys(geometries, batch[self.radius] if self.radius else None)


class JoinInput(NamedTuple):
    """One of the two inputs of a spatial join."""

    query: exp.Select  # gives the payload's columns and the keys', and no others
    payload: tuple[str, ...]  # the columns that are needed after the search
    keys: tuple[Key, ...]  # one for each of the join's lookups
    size: Size
    hinted: bool  # whether it has a broadcast hint
    may_vary: bool  # whether two reads of it can give different rows


class Lookup(NamedTuple):
    """One search of an index. A condition with OR has a lookup for each branch."""

    condition: Condition
    first: int  # the input that supplies the function's first argument: for KNN, the queries


@dataclass(frozen=True, eq=False)
class SpatialJoin:
    """A join that an index answers. A pair matches if any lookup finds it and the residual terms hold."""

    rows: Source
    join_type: str
    inputs: tuple[JoinInput, JoinInput]
    lookups: tuple[Lookup, ...]
    residual: tuple[exp.Expr, ...]  # the rest of the join's condition
    predicate: exp.Expr  # what the lookups search for, as the user wrote it
    placeholder: exp.Select  # where the plan reads the join's rows

    @property
    def name(self) -> str:
        return self.rows.label

    @property
    def outputs(self) -> list[str]:
        return list(self.rows.columns)

    @property
    def trees(self) -> list[exp.Expr]:
        return [*(side.query for side in self.inputs), *self.residual]

    @property
    def objects(self) -> int | None:
        """The input that a KNN join searches, or None for any other join."""
        return 1 - self.lookups[0].first if self.lookups[0].condition.test == Test.NEAREST else None

    def with_input(self, side: int, query: exp.Select) -> Self:
        """The same join, with another query for the rows of one input."""
        changed = self.inputs[side]._replace(query=query)
        return replace(self, inputs=(self.inputs[0], changed) if side else (changed, self.inputs[1]))


@dataclass(frozen=True, eq=False)
class Store:
    """Rows that are read more than once, and might differ if they were computed again."""

    rows: Source
    query: exp.Select

    @property
    def name(self) -> str:
        return self.rows.label

    @property
    def trees(self) -> list[exp.Expr]:
        return [self.query]


PlanStep = SpatialJoin | Store


class UnindexedJoin(NamedTuple):
    """A join with a spatial condition that is left to the engine."""

    operator: str
    condition: exp.Expr
    reason: str
    pairs: float  # how many it must compare, if that deserves a warning when large


@dataclass(frozen=True, eq=False)
class Plan:
    """A query whose indexed joins and stored relations have been cut out as steps."""

    query: exp.Select
    conf: SedonaConf  # the settings that it was made for, and is run with
    steps: tuple[PlanStep, ...] = ()
    unindexed: tuple[UnindexedJoin, ...] = ()
    reads_clock: bool = False  # whether each run must put its own time in the place of `now()`
