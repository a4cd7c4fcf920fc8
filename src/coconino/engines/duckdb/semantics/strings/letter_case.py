"""upper, lower and initcap, by Unicode's full rules.

DuckDB maps one letter to one letter. Text with a letter that becomes several, or whose case depends on its neighbours,
goes to Python.
"""

from coconino.engines.duckdb.semantics.coercion import coerced
from coconino.engines.duckdb.semantics.in_python import PythonFunction, in_python
from coconino.engines.duckdb.semantics.values import STRING, Value, fill, rule, text

# Ranges that hold the letters of Unicode's SpecialCasing.txt, apart from the sharp s.
_SPECIAL_IN_UPPER = r"\x{149}\x{1f0}\x{390}\x{3b0}\x{587}\x{1e96}-\x{1e9a}\x{1f50}-\x{1ffc}\x{fb00}-\x{fb17}"
_SPECIAL_IN_LOWER = r"\x{130}\x{3a3}"
# The sharp s, digraphs and Georgian start a word with another letter than their capital.
_SPECIAL_IN_TITLE = (
    rf"{_SPECIAL_IN_UPPER}{_SPECIAL_IN_LOWER}\x{{1c4}}-\x{{1cc}}\x{{1f1}}-\x{{1f3}}\x{{10d0}}-\x{{10ff}}"
)


@in_python(STRING)
def _full_upper(value: str) -> str:
    return value.upper()


@in_python(STRING)
def _full_lower(value: str) -> str:
    return value.lower()


@in_python(STRING)
def _full_title(value: str) -> str:
    return " ".join(word[:1].title() + word.lower()[len(word[:1].lower()) :] for word in value.split(" "))


def _changed(value: Value, template: str, special: str, slowly: PythonFunction) -> Value:
    value = coerced(value, STRING)
    if isinstance(value.literal, str) and value.literal.isascii():
        return text(slowly.body(value.literal))
    choice = f"""CASE WHEN strlen($0) = length($0) THEN {template}
        WHEN regexp_matches($0, '{special}') THEN {slowly.sql}($0) ELSE {template} END"""
    return fill(choice, STRING, value)


@rule("upper ucase")
def upper(value: Value) -> Value:
    return _changed(value, "upper(replace($0, 'ß', 'SS'))", f"[{_SPECIAL_IN_UPPER}]", _full_upper)


@rule("lower lcase")
def lower(value: Value) -> Value:
    return _changed(value, "lower($0)", f"[{_SPECIAL_IN_LOWER}]", _full_lower)


@rule("initcap")
def initcap(value: Value) -> Value:
    words = "list_transform(string_split($0, ' '), lambda word: upper(word[1]) || lower(word[2:]))"
    return _changed(value, f"array_to_string({words}, ' ')", f"[{_SPECIAL_IN_TITLE}]|(^| )ß", _full_title)
