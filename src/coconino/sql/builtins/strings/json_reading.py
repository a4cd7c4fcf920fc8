"""get_json_object, json_array_length and json_object_keys.

DuckDB reads standard JSON. A document that it may read otherwise than Spark, or a result that it may spell otherwise,
goes to Python.
"""

from coconino.sql.builtins.casts.coercion import uncast
from coconino.sql.builtins.declaration import builtin
from coconino.sql.builtins.in_python import PythonFunction
from coconino.sql.builtins.strings.json_paths import json_at_path, json_length, json_names, steps_of
from coconino.sql.builtins.strings.utf16 import RE2_ASTRAL
from coconino.sql.builtins.values import STRING, Value, fill, text

# DuckDB also takes a trailing comma, NaN and Infinity, and has no limit on depth or digits.
_IS_BEYOND_SPARK = r"""(regexp_matches($0, ',\s*[\]}]|(?:^|[:,\[])\s*-?(?i:nan|inf)')
    OR (strlen($0) > 1000 AND regexp_matches($0, '[0-9.]{999}|(?:[\[{][^\[\]{}]*){999}')))"""
_HAS_ESCAPED_NAME = r"""(contains($0, '\') AND regexp_matches($0, '\\[u/][^"]*"\s*:'))"""
# A fraction that Java writes with an exponent, and a character that Jackson escapes.
_SPELLED_OTHERWISE = rf"\d[eE]|\d{{8}}\.|0\.000|{RE2_ASTRAL}"


def _of_document(document: Value, json_type: str, template: str, slowly: PythonFunction) -> Value:
    template = f"""CASE WHEN NOT json_valid($0) OR {_IS_BEYOND_SPARK} THEN {slowly.sql}($0)
        WHEN json_type($0) = '{json_type}' THEN {template} END"""
    return fill(template, slowly.result, uncast(document, STRING))


@builtin("json_array_length(col)")
def array_length(document: Value) -> Value:
    return _of_document(document, "ARRAY", "CAST(json_array_length($0) AS INTEGER)", json_length)


@builtin("json_object_keys(col)")
def object_keys(document: Value) -> Value:
    return _of_document(document, "OBJECT", "json_keys($0)", json_names)


@builtin("get_json_object(col, path: lit)")
def at_path(document: Value, path: Value) -> Value:
    document, path = uncast(document, STRING), uncast(path, STRING)
    steps = steps_of(path.literal) if isinstance(path.literal, str) else None
    names = [each for each in steps or () if isinstance(each, str)]
    if not steps or None in steps or not all(name.isprintable() and not set(name) & set('"\\*') for name in names):
        return json_at_path(document, path)
    ours = "$" + "".join(f'."{each}"' if isinstance(each, str) else f"[{each}]" for each in steps)
    # Where DuckDB finds nothing, Spark may find a later member of the same name, or an element that is null.
    quoted = [text(f'"{name}"').sql for name in names]
    doubts = [f"len(string_split($0, {each})) > 2" for each in quoted]
    doubts += [_HAS_ESCAPED_NAME] if names else []
    doubts += ["json_exists($0, $2)"] if isinstance(steps[-1], int) else []
    slowly = f"{json_at_path.sql}($0, $1)"
    template = f"""CASE WHEN json_valid($0) THEN invoke(lambda found: CASE
        WHEN found IS NULL THEN CASE WHEN {" OR ".join(doubts)} THEN {slowly} END
        WHEN {_IS_BEYOND_SPARK} THEN {slowly}
        WHEN NOT contains('-0123456789[{{', found[1]) THEN found
        WHEN NOT regexp_matches(found, '{_SPELLED_OTHERWISE}') THEN found
        WHEN json_type($0, $2) = 'VARCHAR' THEN found
        ELSE {slowly} END, json_extract_string($0, $2)) ELSE {slowly} END"""
    return fill(template, STRING, document, path, text(ours))
