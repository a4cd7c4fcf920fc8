"""Give a query one current time, although its steps run one after another."""

import time
from collections.abc import Iterable

from sqlglot import exp

from coconino.sql.trees import call, cast, integer, nodes

_NODES: dict[type, str] = {
    exp.CurrentTimestamp: "now",
    exp.CurrentDate: "current_date",
    exp.Localtimestamp: "localtimestamp",
}
_CASTS = {"current_date": exp.DType.DATE, "curdate": exp.DType.DATE, "localtimestamp": exp.DType.TIMESTAMPNTZ}
_NAMES = {"now", "current_timestamp", "unix_timestamp", *_CASTS}


def clock_name(node: exp.Expr) -> str | None:
    """The function by which a node reads the clock, if it does. The text 'now' does when it is cast to a time."""
    if isinstance(node, exp.Literal):
        is_cast = isinstance(node.parent, exp.Cast) and node.parent.to.this in exp.DataType.TEMPORAL_TYPES
        return "now" if is_cast and node.name.strip().lower() == "now" else None
    name = node.name.lower() if isinstance(node, exp.Anonymous) else _NODES.get(type(node))
    return name if name in _NAMES and not any(node.iter_expressions()) else None


def stop_clock(trees: Iterable[exp.Expr]) -> None:
    """Put the present moment in the place of `now()` and its kin."""
    micros = time.time_ns() // 1000
    for node, name in [(node, name) for tree in trees for node in nodes(tree) if (name := clock_name(node))]:
        moment = call("timestamp_micros", integer(micros))
        if name == "unix_timestamp":
            moment = call("unix_seconds", moment)
        node.replace(cast(moment, _CASTS[name]) if name in _CASTS else moment)
