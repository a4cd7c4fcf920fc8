"""Turn a fold over collect_list back into an aggregate, which the bridge runs by stages."""

from sqlglot import exp

from coconino.spatial.expansions import FOLD_PREFIX
from coconino.sql.trees import call, call_name, every


def _folds(query: exp.Select) -> list[exp.Anonymous]:
    return [each for each in every(query, exp.Anonymous) if call_name(each).startswith(FOLD_PREFIX)]


def with_staged_folds(query: exp.Select) -> exp.Select:
    if not _folds(query):
        return query
    for node in _folds(query := query.copy())[::-1]:
        gathered = node.expressions[0]
        while isinstance(gathered, (exp.Filter, exp.Window)):
            gathered = gathered.this
        if isinstance(gathered, exp.ArrayAgg):
            gathered.replace(call(node.name.removeprefix(FOLD_PREFIX), gathered.this))
            node.replace(node.expressions[0])
    return query
