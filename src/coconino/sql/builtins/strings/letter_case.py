"""upper, lower and initcap, by Unicode's full rules.

DuckDB maps one letter to one letter. Text with a letter that becomes several, or whose case depends on its neighbours,
goes to Python.
"""

from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin
from coconino.sql.builtins.in_python import PythonFunction, in_python
from coconino.sql.builtins.values import STRING, Value, fill, text

# Ranges that hold the letters of Unicode's SpecialCasing.txt, apart from the sharp s.
_SPECIAL_IN_UPPER = r"\x{149}\x{1f0}\x{390}\x{3b0}\x{587}\x{1e96}-\x{1e9a}\x{1f50}-\x{1ffc}\x{fb00}-\x{fb17}"
_SPECIAL_IN_LOWER = r"\x{130}\x{3a3}"
# The sharp s, digraphs and Georgian start a word with another letter than their capital.
_SPECIAL_IN_TITLE = (
    rf"{_SPECIAL_IN_UPPER}{_SPECIAL_IN_LOWER}\x{{1c4}}-\x{{1cc}}\x{{1f1}}-\x{{1f3}}\x{{10d0}}-\x{{10ff}}"
)
# Capitals of Unicode 16 and 17 with their small letters. Spark knows them, and DuckDB and Python may not.
_NEW_LETTERS = {0xA7CB: 0x264, 0xA7DC: 0x19B}
_NEW_LETTERS |= {capital: capital + 1 for capital in (0x1C89, 0xA7CC, 0xA7CE, 0xA7D2, 0xA7D4, 0xA7DA)}
_NEW_LETTERS |= {capital: capital + 32 for capital in range(0x10D50, 0x10D66)}
_NEW_LETTERS |= {capital: capital + 27 for capital in range(0x16EA0, 0x16EB9)}
_NEW_CAPITALS = {small: capital for capital, small in _NEW_LETTERS.items()}
_NEW = r"\x{19b}\x{264}\x{1c89}\x{1c8a}\x{a7cb}-\x{a7dc}\x{10d50}-\x{10d85}\x{16ea0}-\x{16ed3}"


@in_python(STRING)
def _full_upper(value: str) -> str:
    return value.upper().translate(_NEW_CAPITALS)


@in_python(STRING)
def _full_lower(value: str) -> str:
    return value.lower().translate(_NEW_LETTERS)


@in_python(STRING)
def _full_title(value: str) -> str:
    def capitalised(word: str) -> str:
        first = word[:1]
        return first.title().translate(_NEW_CAPITALS) + _full_lower.body(word)[len(first.lower()) :]

    return " ".join(map(capitalised, value.split(" ")))


def _changed(value: Value, of_ascii: str, template: str, special: str, slowly: PythonFunction) -> Value:
    """A change of case: by `of_ascii` for ASCII, `slowly` for text that matches `special`, and `template` otherwise."""
    value = coerced(value, STRING)
    if isinstance(value.literal, str) and value.literal.isascii():
        return text(slowly.body(value.literal))
    choice = f"""CASE WHEN strlen($0) = length($0) THEN {of_ascii}
        WHEN regexp_matches($0, '{special}') THEN {slowly.sql}($0) ELSE {template} END"""
    return fill(choice, STRING, value)


@builtin("upper(col) ucase(str)", nulls=Nulls.OF_TEXT)
def upper(value: Value) -> Value:
    return _changed(value, "upper($0)", "upper(replace($0, 'ß', 'SS'))", f"[{_SPECIAL_IN_UPPER}{_NEW}]", _full_upper)


@builtin("lower(col) lcase(str)", nulls=Nulls.OF_TEXT)
def lower(value: Value) -> Value:
    return _changed(value, "lower($0)", "lower($0)", f"[{_SPECIAL_IN_LOWER}{_NEW}]", _full_lower)


@builtin("initcap(col)", nulls=Nulls.OF_TEXT)
def initcap(value: Value) -> Value:
    words = "list_aggr(list_transform(string_split({}, ' '), lambda word: upper(word[1]) || {}), 'string_agg', ' ')"
    of_ascii, template = words.format("lower($0)", "word[2:]"), words.format("$0", "lower(word[2:])")
    return _changed(value, of_ascii, template, f"[{_SPECIAL_IN_TITLE}{_NEW}]|(^| )ß", _full_title)
