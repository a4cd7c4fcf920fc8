"""What Spark asks of a window, where DuckDB asks less."""

from sqlglot import exp

from coconino.engines.duckdb.semantics.aggregates import Use
from coconino.engines.duckdb.semantics.casts import cast
from coconino.engines.duckdb.semantics.coercion import integer
from coconino.engines.duckdb.semantics.values import DATE, INTEGERS, INTERVALS, MOMENTS, Value, is_number
from coconino.errors import AnalysisException

_OF_ORDERED_ROWS = {
    "row_number",
    "rank",
    "dense_rank",
    "percent_rank",
    "cume_dist",
    "ntile",
    "lag",
    "lead",
    "nth_value",
}


def check_window(name: str, use: Use, window: exp.Window | None) -> None:
    if window is None:
        if name in _OF_ORDERED_ROWS:
            raise AnalysisException(f"{name} is a window function, and needs OVER.")
        return
    if use.distinct:
        raise AnalysisException(
            f"{name}(DISTINCT ...) cannot be used over a window. Try size(collect_set(...) OVER ...)."
        )
    is_counter = name == "row_number" and not window.args.get("partition_by")  # as monotonically_increasing_id is
    if name in _OF_ORDERED_ROWS and not (window.args.get("order") or window.alias or is_counter):
        raise AnalysisException(f"{name} needs an ORDER BY in its window.")


def frame_bound(unit: str, distance: Value, keys: list[Value]) -> Value:
    """The distance before PRECEDING or FOLLOWING, in a frame of ROWS or a RANGE of the sort keys."""
    if unit == "ROWS":
        return integer(distance)
    if len(keys) != 1:
        raise AnalysisException("A RANGE frame with a distance needs exactly one key in ORDER BY.")
    kind = keys[0].type
    if is_number(kind) and is_number(distance.type):
        return cast(distance, kind)
    if (kind in (*MOMENTS, *INTERVALS) and distance.type in INTERVALS) or (kind == DATE and distance.type in INTEGERS):
        return distance
    raise AnalysisException(
        f"A RANGE of {kind.simpleString()} cannot have a distance of {distance.type.simpleString()}."
    )
