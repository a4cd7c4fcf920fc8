"""A Plan: the steps that the executor runs, and the query that then gives the rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from coconino.join.condition import Condition, Test
from coconino.join.index import Keys
from coconino.planner.sizes import Size
from coconino.sql.row_groups import Reading

SIDES = ("left", "right")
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


@dataclass
class Input:
    query: exp.Select  # it has the payload's columns and the keys', and no others
    payload: list[str]  # what is needed after the search
    keys: list[Key]  # one for each search
    size: Size
    hinted: bool
    may_vary: bool  # whether two reads of it can give different rows


class Lookup(NamedTuple):
    condition: Condition
    first: int  # the input that supplies the function's first argument: for KNN, the queries


@dataclass
class SpatialJoin:
    """A pair matches if any lookup finds it and the residual terms hold."""

    name: str
    join_type: str
    inputs: tuple[Input, Input]
    lookups: list[Lookup]
    residual: list[exp.Expr]
    outputs: list[str]
    term: exp.Expr  # what the lookups search for, as the user wrote it
    place: exp.Expr  # the leaf, in a later query, that the join's rows are to replace

    @property
    def objects(self) -> int | None:
        """The input that a KNN join searches, or None for any other join."""
        return 1 - self.lookups[0].first if self.lookups[0].condition.test == Test.NEAREST else None


@dataclass
class Store:
    """Rows that are read more than once, and might differ if they were computed again."""

    name: str
    query: exp.Select
    places: list[exp.Select]


class UnindexedJoin(NamedTuple):
    """A join with a spatial condition that is left to the engine."""

    operator: str
    condition: exp.Expr
    reason: str
    pairs: float  # how many it must compare, if that deserves a warning when large


@dataclass
class Plan:
    """Running it fills in its trees, so each action makes its own."""

    query: exp.Select
    steps: list[SpatialJoin | Store] = field(default_factory=list)
    unindexed: list[UnindexedJoin] = field(default_factory=list)
    skippable: list[exp.Table] = field(default_factory=list)  # scans of files that have yet to be narrowed
    readings: list[Reading] = field(default_factory=list)  # those that have been
