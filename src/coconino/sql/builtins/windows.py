"""What Spark asks of a window, where DuckDB asks less."""

import math
from collections.abc import Callable

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql.builtins.aggregates import Use
from coconino.sql.builtins.arithmetic import negate
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import integer
from coconino.sql.builtins.declaration import BUILTINS, WINDOW
from coconino.sql.builtins.values import DATE, DURATIONS, INTEGERS, INTERVALS, MOMENTS, PERIODS, Value, is_number


def _is_running(frame: exp.WindowSpec) -> bool:
    ends = [frame.text("kind"), frame.args.get("start"), frame.args.get("end") or "CURRENT ROW"]
    return [str(each).upper() for each in ends] == ["ROWS", "UNBOUNDED", "CURRENT ROW"]


def check_window(name: str, use: Use, window: exp.Window | None) -> None:
    """Refuse a call whose OVER clause, or lack of one, Spark would refuse."""
    needs_order = BUILTINS[name].role is WINDOW
    if window is None:
        if needs_order:
            raise AnalysisException(f"{name} is a window function, and needs OVER.")
        return
    if use.distinct:
        raise AnalysisException(
            f"{name}(DISTINCT ...) cannot be used over a window. Try size(collect_set(...) OVER ...)."
        )
    frame = window.args.get("spec")
    if needs_order and name != "nth_value" and frame and not _is_running(frame):
        raise AnalysisException(f"{name} takes no frame in its window.")
    is_counter = name == "row_number" and not window.args.get("partition_by")  # as monotonically_increasing_id is
    if needs_order and not (window.args.get("order") or window.alias or is_counter):
        raise AnalysisException(f"{name} needs an ORDER BY in its window.")


def frame_sql(frame: exp.WindowSpec, keys: list[Value], value_of: Callable[[exp.Expr], Value]) -> str:
    """A window's frame in DuckDB's SQL. `keys` are those of its ORDER BY."""
    unit = frame.text("kind").upper()
    bounds = []
    offsets: list[float | None] = []  # from the current row, where they are known
    for end in ("start", "end"):
        bound = frame.args.get(end) or "CURRENT ROW"
        side = frame.text(f"{end}_side").upper()
        if isinstance(bound, str):
            bounds.append(f"{bound} {side}")
            offsets.append({"PRECEDING": -math.inf, "FOLLOWING": math.inf}.get(side, 0))
            continue
        distance = value_of(bound)
        size = distance.literal if is_number(distance.type) else None
        if size is not None and size < 0:  # Spark counts the other way
            distance, size = negate(distance), -size
            side = "FOLLOWING" if side == "PRECEDING" else "PRECEDING"
        bounds.append(f"{_distance(unit, distance, keys).sql} {side}")
        offsets.append(-size if size is not None and side == "PRECEDING" else size)
    start, stop = offsets
    if start == math.inf or stop == -math.inf or (start is not None and stop is not None and start > stop):
        raise AnalysisException("A window's frame cannot start after its end.")
    return f"{unit} BETWEEN {' AND '.join(bounds)}"


def _distance(unit: str, distance: Value, keys: list[Value]) -> Value:
    """The distance before PRECEDING or FOLLOWING, in a frame of ROWS or a RANGE of the sort keys."""
    if unit == "ROWS":
        return integer(distance)
    if len(keys) != 1:
        raise AnalysisException("A RANGE frame with a distance needs exactly one key in ORDER BY.")
    data_type = keys[0].type
    if is_number(data_type) and is_number(distance.type):
        return cast(distance, data_type)
    is_same_family = any(data_type in family and distance.type in family for family in (PERIODS, DURATIONS))
    if is_same_family or (data_type in MOMENTS and distance.type in INTERVALS):
        return distance
    if data_type == DATE and distance.type in INTEGERS:
        return distance
    raise AnalysisException(
        f"A RANGE of {data_type.simpleString()} cannot have a distance of {distance.type.simpleString()}."
    )
