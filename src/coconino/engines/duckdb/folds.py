"""Turn a fold over collect_list back into an aggregate, which the bridge runs by stages."""

from sqlglot import exp

from coconino.catalog.expansions import FOLD_PREFIX
from coconino.planner.trees import call, call_name


def stage_folds(root: exp.Expr) -> None:
    for node in [each for each in root.find_all(exp.Anonymous) if call_name(each).startswith(FOLD_PREFIX)][::-1]:
        gathered = node.expressions[0]
        while isinstance(gathered, (exp.Filter, exp.Window)):
            gathered = gathered.this
        if isinstance(gathered, exp.ArrayAgg):
            gathered.replace(call(node.name.removeprefix(FOLD_PREFIX), gathered.this))
            node.replace(node.expressions[0])
