"""Whether a query gains by, and can bear, having a small input shared out among threads."""

from sqlglot import exp

from coconino.spatial import FUNCTIONS
from coconino.spatial.expansions import FOLD_PREFIX
from coconino.sql.trees import call_name, every, is_unknown_call, is_volatile, nodes

_ORDERLESS = (exp.Count, exp.CountIf, exp.Sum, exp.Avg, exp.Min, exp.Max)


def has_costly_call(query: exp.Select) -> bool:
    """Whether the query calls a library function, or a native one that is declared costly.

    The first overload with that many arguments decides.
    """
    for node in every(query, exp.Anonymous):
        if function := FUNCTIONS.get(call_name(node).lower()):
            forms = [form for form in function.forms if len(form.parameters) == len(node.expressions)]
            if forms and (forms[0].is_costly or not forms[0].is_native):
                return True
    return False


def _heeds_order(node: exp.Expr) -> bool:
    if isinstance(node, exp.AggFunc):
        return not (isinstance(node, _ORDERLESS) or call_name(node.parent).startswith(FOLD_PREFIX))  # type: ignore[arg-type]
    return isinstance(node, exp.Window) or is_unknown_call(node)


def depends_on_threads(query: exp.Select) -> bool:
    """Whether the result could change if several threads shared the scan.

    Rows leave a query in their stored order, but reach an aggregate, a window or a sample in any.
    """
    return is_volatile(query) or any(map(_heeds_order, nodes(query)))
