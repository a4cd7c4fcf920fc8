"""How deep and how large a query may be, and the room to work on one that is."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import exp
from sqlglot.errors import TokenError
from sqlglot.tokens import Token, TokenType

from coconino.errors import AnalysisException, ParseException

MAX_NESTING = 200
MAX_CTE_USES = 10_000
TOO_DEEP = "The query is nested too deeply. Compute a part of it first, with cache() or in a table."
_FRAMES = 10_000  # the parser takes up to 40 for each level, and a stack of 8 MB holds this many
_LONG_CHAIN = 16
_OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.CASE}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.END}

_lock = threading.Lock()
_limits_before: list[int] = []  # one for each block under way, on any thread


@contextmanager
def within_depth() -> Iterator[None]:
    """Raise Python's recursion limit while trees are read or written. It belongs to the process, so it is put back."""
    with _lock:
        _limits_before.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_FRAMES, _limits_before[-1]))
    try:
        yield
    except (RecursionError, TokenError) as error:
        if not isinstance(error.__cause__ or error, RecursionError):  # the tokenizer wraps whatever it meets
            raise
        raise AnalysisException(TOO_DEEP) from None
    finally:
        with _lock:
            before = _limits_before.pop()
            if not _limits_before and sys.getrecursionlimit() == _FRAMES:
                sys.setrecursionlimit(before)


def check_nesting(tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        if token.token_type in _OPENERS:
            depth += 1
        elif token.token_type in _CLOSERS:
            depth -= 1
        if depth > MAX_NESTING:
            raise ParseException(
                f"Brackets and CASE are nested more than {MAX_NESTING} deep at line {token.line}. "
                "Name inner parts with WITH, or as columns of a subquery."
            )


def check_cte_uses(clause: exp.With) -> None:
    """Refuse too many uses of CTEs. Each is a copy, so forty that each use the one before twice would never end."""
    uses: dict[str, int] = {}
    for cte in clause.expressions:
        uses[cte.alias.lower()] = 1 + sum(uses.get(table.name.lower(), 0) for table in cte.find_all(exp.Table))
        if uses[cte.alias.lower()] > MAX_CTE_USES:
            raise AnalysisException(
                f"{cte.alias} would expand to more than {MAX_CTE_USES:,} copies of the queries before it. "
                "Compute one of those first, with cache() or in a table."
            )


def balance_unions(last: exp.Union) -> None:
    """Regroup the chain that ends at `last`, so that its depth is the logarithm of its length."""

    def is_link(node: exp.Expr | None) -> bool:
        return type(node) is exp.Union and node.args["distinct"] == last.args["distinct"]

    def joined(parts: list[exp.Expr]) -> exp.Expr:
        if (middle := len(parts) // 2) == 0:
            return parts[0]
        return exp.Union(this=joined(parts[:middle]), expression=joined(parts[middle:]), distinct=last.args["distinct"])

    if is_link(last.parent) and last.arg_key == "this":
        return
    branches, node = [last.expression], last.this
    while is_link(node) and not any(node.args[key] for key in node.args.keys() - {"this", "expression", "distinct"}):
        branches.append(node.expression)
        node = node.this
    if len(branches) >= _LONG_CHAIN:
        last.set("this", joined([node, *reversed(branches[1:])]))
