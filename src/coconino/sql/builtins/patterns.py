"""LIKE and ILIKE."""

import re
from contextlib import suppress
from functools import partial

from coconino.errors import AnalysisException, ExecutionError, shorten
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import declare
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.strings.letter_case import lower
from coconino.sql.builtins.values import BOOLEAN, STRING, Value, fill, text, written_out


@in_python(STRING)
def _with_backslashes(pattern: str, escape: str) -> str:
    """The pattern with a backslash as its escape. Spark lets only a wildcard, or the escape itself, be escaped."""

    def rewritten(found: re.Match[str]) -> str:
        if found[1] is None:
            return "\\\\"
        if found[1] not in ("_", "%", escape):
            raise ExecutionError(
                f"In the LIKE pattern '{shorten(pattern)}', the escape {escape} must be followed by _, % or itself."
            )
        return f"\\{found[1]}" if found[1] in "_%\\" else found[1]

    return re.sub(rf"(?s){re.escape(escape)}(.?)|\\", rewritten, pattern)


def like(operator: str, value: Value, pattern: Value, escape: Value | None = None) -> Value:
    """A match of a pattern. `operator` is LIKE or ILIKE, with or without NOT before it."""
    escape = escape or text("\\")
    if len(character := written_out(escape, "the escape of LIKE", str)) != 1 or character > "\uffff":
        raise AnalysisException("The escape of LIKE must be one character.")
    value, pattern = coerced(value, STRING), coerced(pattern, STRING)
    if "ILIKE" in operator:
        operator = operator.replace("ILIKE", "LIKE")
        value = lower(value)
        pattern = lower(pattern)
    if isinstance(pattern.literal, str):
        if character not in pattern.literal:
            return fill(f"$0 {operator} $1", BOOLEAN, value, pattern)
        with suppress(ExecutionError):  # it is an error only when there is a value to match
            rewritten = text(_with_backslashes.body(pattern.literal, character))
            return fill(rf"$0 {operator} $1 ESCAPE '\'", BOOLEAN, value, rewritten)
    template = rf"""CASE WHEN $0 IS NOT NULL AND contains($1, $2)
        THEN $0 {operator} {_with_backslashes.sql}($1, $2) ESCAPE '\' ELSE $0 {operator} $1 END"""
    return fill(template, BOOLEAN, value, pattern, escape)


declare("like(str, pattern, escapeChar=None)", partial(like, "LIKE"))
declare("ilike(str, pattern, escapeChar=None)", partial(like, "ILIKE"))
