"""Rules that are built from several templates, and still compute each argument once."""

from collections.abc import Callable

from coconino.sql.builtins.values import NULL, Value, fill, strictly


def composed(build: Callable[..., Value], *values: Value, attempt: bool = False, isolate: bool = False) -> Value:
    """What `build` makes of the values.

    `build` is given slots instead of the values, so its result serves as a template. That result must be NULL where
    the first value is.

    With `attempt`, an error in what `build` adds gives NULL. An error in one of the values is still raised.
    `isolate` is for a result that uses the values inside a lambda, which would compute them again for each member.
    """
    slots = [
        value if value.literal is not None or value == NULL else Value(f"${index}", value.type)
        for index, value in enumerate(values)
    ]
    result = build(*slots)
    if all(slot is value for slot, value in zip(slots, values)) and not attempt:
        return result
    if attempt or isolate:
        return fill(f"TRY({result.sql})" if attempt else result.sql, result.type, *values, isolate=True)
    return strictly(result.sql, result.type, *values)
