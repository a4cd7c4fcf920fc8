"""How a DataFrame that holds a spatial join was made, so that it can be made again when its tables have changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from coconino.engines.spark import internals
from coconino.engines.spark.sources import version_of

# The methods through which a recipe is handed on.
FRAME_STEPS = frozenset(
    """
    agg alias coalesce crossJoin cube distinct drop dropDuplicates drop_duplicates dropna exceptAll fillna filter
    groupBy groupby hint intersect intersectAll join limit offset orderBy repartition repartitionByRange replace
    rollup sample select selectExpr sort sortWithinPartitions subtract toDF union unionAll unionByName unpivot where
    withColumn withColumnRenamed withColumns withColumnsRenamed
    """.split()  # noqa: SIM905
)
GROUP_STEPS = ("agg", "avg", "count", "max", "mean", "min", "pivot", "sum")
_RECIPE = "_coconino_recipe"


@dataclass
class _Recipe:
    inputs: Sequence[Any]
    make: Callable[[list[Any]], Any]
    versions: list[object] | None = None  # of the inputs, if `make` reads their rows
    reads_clock: bool = False  # whether the time at which it was made is part of the plan


def has_recipe(value: Any) -> bool:
    return _RECIPE in getattr(value, "__dict__", ())


def with_recipe(frame: Any, inputs: Sequence[Any], make: Callable[[list[Any]], Any], reads_clock: bool = False) -> Any:
    """Note how to plan a join again from the DataFrames that it reads."""
    vars(frame)[_RECIPE] = _Recipe(inputs, make, list(map(version_of, inputs)), reads_clock)
    return frame


def reads_clock(frame: Any) -> bool:
    return has_recipe(frame) and vars(frame)[_RECIPE].reads_clock


def standing_in_for(frame: Any, origin: Any) -> Any:
    """Note that a DataFrame has the rows of another, perhaps under other names."""

    def make(inputs: list[Any]) -> Any:
        return standing_in_for(inputs[0].toDF(*frame.columns), inputs[0])

    vars(frame)[_RECIPE] = _Recipe([origin], make)
    return frame


def as_step(wrapper: Callable[..., Any] | None) -> Callable[..., Any]:
    """A wrapper for a method, perhaps around another, that gives the result a recipe if an operand has one."""

    def step(original: Any, *operands: Any, **options: Any) -> Any:
        def run(given: Sequence[Any]) -> Any:
            return wrapper(original, *given, **options) if wrapper else original(*given, **options)

        def make(inputs: list[Any]) -> Any:
            given = list(operands)
            for position, new in zip(positions, inputs):
                given[position] = _in_place_of(operands[position], new)
            made = run(given)
            vars(made)[_RECIPE] = _Recipe(inputs, make)
            return made

        result = run(operands)
        positions = [position for position, each in enumerate(operands) if has_recipe(each)]
        if positions and not has_recipe(result):
            vars(result)[_RECIPE] = _Recipe([operands[position] for position in positions], make)
        return result

    return step


def _in_place_of(old: Any, new: Any) -> Any:
    """The new DataFrame, in a form on which the step's Columns, such as `old.id`, still work."""
    return internals.standing_for(old, new) if new is not old and isinstance(old, DataFrame) else new


def current(frame: Any) -> Any:
    """The DataFrame, or a new one if a join in it was planned on tables that have changed since."""
    if (recipe := vars(frame).get(_RECIPE)) is None:
        return frame
    inputs = list(map(current, recipe.inputs))
    is_same = not recipe.reads_clock and all(new is old for new, old in zip(inputs, recipe.inputs))
    if is_same and (recipe.versions is None or recipe.versions == list(map(version_of, inputs))):
        return frame
    return recipe.make(inputs)
