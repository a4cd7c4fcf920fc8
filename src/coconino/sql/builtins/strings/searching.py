"""Finding, replacing and comparing plain text."""

from functools import partial

from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.in_python import LONGEST_IN_SQL, SHORT_REPLACEMENT, check_size, in_python
from coconino.sql.builtins.templates import Template
from coconino.sql.builtins.values import BINARY, BOOLEAN, INT, STRING, Value, fill, strictly, text

_FIND_IN_SET = "CASE WHEN $0 || $1 IS NOT NULL THEN coalesce(list_position(string_split($1, ','), $0), 0) END"
_SPLIT_PART = """CASE WHEN strlen($0) + strlen($1) + $2 IS NULL THEN NULL
    WHEN $2 = 0 THEN error('The parts of split_part count from 1.')
    WHEN $1 = '' THEN if($2 IN (1, -1), $0, '') ELSE split_part($0, $1, $2) END"""

declare(
    "instr(str, substr: lit, start: lit = None, occurrence: lit = None)",
    Template("string, string -> int", "instr($0, $1)"),
    nulls=Nulls.OF_TEXT,
)
declare(
    "translate(srcCol, matching: lit, replace: lit)",
    Template("string, string, string -> string", "translate($0, $1, $2)"),
    nulls=Nulls.OF_TEXT,
)
declare("find_in_set(str, str_array)", Template("string, string -> int", _FIND_IN_SET), nulls=Nulls.OF_TEXT)
declare("split_part(src, delimiter, partNum)", Template("string, string, int -> string", _SPLIT_PART))


@builtin(
    "locate(substr: lit, str, pos: lit = 1) position(substr, str, start=None)",
    nulls=Nulls.OF_TEXT,
    not_text=(2,),
    defaults={2: "1"},
)
def locate(part: Value, value: Value, start: Value | None = None) -> Value:
    texts = coerced(part, STRING), coerced(value, STRING)
    if start is None:
        return strictly("CAST(instr($1, $0) AS INTEGER)", INT, *texts)
    template = """CAST(CASE WHEN $2 IS NULL THEN 0 WHEN $2 < 1 THEN 0 * instr($1, $0) WHEN $0 = '' THEN instr($1, $0)
        ELSE instr($1[$2:], $0) + sign(instr($1[$2:], $0)) * ($2 - 1) END AS INTEGER)"""
    return fill(template, INT, *texts, coerced(start, INT))


@in_python(BOOLEAN)
def _has_bytes(test: str, value: bytes, part: bytes) -> bool:
    if test == "contains":
        return part in value
    return value.startswith(part) if test == "starts_with" else value.endswith(part)


def _has(test: str, value: Value, part: Value) -> Value:
    if value.type == part.type == BINARY:
        return _has_bytes(text(test), value, part)
    if BINARY in (value.type, part.type):  # Spark compares the bytes, even those that are not UTF-8
        as_bytes = (each if each.type == BINARY else coerced(coerced(each, STRING), BINARY) for each in (value, part))
        return _has(test, *as_bytes)
    return fill(f"{test}($0, $1)", BOOLEAN, coerced(value, STRING), coerced(part, STRING))


declare("contains(left, right)", partial(_has, "contains"), nulls=Nulls.OF_TEXT)
declare("startswith(str, prefix)", partial(_has, "starts_with"), nulls=Nulls.OF_TEXT)
declare("endswith(str, suffix)", partial(_has, "ends_with"), nulls=Nulls.OF_TEXT)


@in_python(STRING)
def _long_replacement(value: str, old: str, new: str) -> str:
    if not old:
        return value
    check_size(value.count(old) * len(new))
    return value.replace(old, new)


@builtin("replace(src, search, replace=None)", nulls=Nulls.OF_TEXT, defaults={2: ""})
def replace(value: Value, old: Value, new: Value | None = None) -> Value:
    values = [coerced(each, STRING) for each in (value, old, new or text(""))]
    template = "replace($0, $1, $2)"
    if not isinstance(values[2].literal, str) or len(values[2].literal) > SHORT_REPLACEMENT:
        template = f"""CASE WHEN strlen($2) > {SHORT_REPLACEMENT} AND strlen($0) * strlen($2) > {LONGEST_IN_SQL}
            THEN {_long_replacement.sql}($0, $1, $2) ELSE {template} END"""
    return strictly(template, STRING, *values)


@in_python(STRING)
def _up_to_delimiter(value: str, delimiter: str, count: int) -> str:
    """substring_index, in which occurrences of the delimiter may overlap."""
    if not delimiter or not count:
        return ""
    if count < 0:
        return _up_to_delimiter.body(value[::-1], delimiter[::-1], -count)[::-1]
    at = -1
    for _ in range(count):
        if (at := value.find(delimiter, at + 1)) < 0:
            return value
    return value[:at]


@builtin("substring_index(str, delim: lit, count: lit)", nulls=Nulls.OF_TEXT, not_text=(2,))
def substring_index(value: Value, delimiter: Value, count: Value) -> Value:
    def rejoined(part: str) -> str:
        return f"list_reduce(string_split($0, $1)[{part}], lambda a, b: a || $1 || b)"

    # A delimiter cannot overlap itself unless its first character occurs in it again.
    template = f"""CASE WHEN $1 <> '' AND $2 <> 0 AND NOT contains($1[2:], $1[1]) AND strlen($0) < 10000
        THEN CASE WHEN $2 IN (1, -1) THEN split_part($0, $1, $2) WHEN $2 > 0 THEN {rejoined(":$2")}
        ELSE {rejoined("$2:")} END ELSE {_up_to_delimiter.sql}($0, $1, $2) END"""
    return strictly(template, STRING, coerced(value, STRING), coerced(delimiter, STRING), coerced(count, INT))


@in_python(INT)
def _edit_distance(a: str, b: str) -> int:
    """Myers' bit-parallel algorithm: bit i of `rises` and `falls` tells how the distance changes at a[i]."""
    occurrences: dict[str, int] = {}
    for index, character in enumerate(a):
        occurrences[character] = occurrences.get(character, 0) | 1 << index
    mask = (1 << len(a)) - 1
    rises, falls = mask, 0
    for character in b:
        equal = occurrences.get(character, 0)
        unchanged = (((equal & rises) + rises) ^ rises) | equal | falls
        rises_across = (falls | ~(unchanged | rises)) << 1 | 1
        falls_across = (rises & unchanged) << 1
        rises = (falls_across | ~(unchanged | rises_across)) & mask
        falls = rises_across & unchanged & mask
    return len(b) + rises.bit_count() - falls.bit_count()


@builtin("levenshtein(left, right, threshold: lit = None)", nulls=Nulls.OF_TEXT, not_text=(2,))
def levenshtein(a: Value, b: Value, threshold: Value | None = None) -> Value:
    # DuckDB counts bytes, not characters.
    template = f"""CASE WHEN strlen($0) = length($0) AND strlen($1) = length($1)
        THEN CAST(levenshtein($0, $1) AS INTEGER) ELSE {_edit_distance.sql}($0, $1) END"""
    distance = fill(template, INT, coerced(a, STRING), coerced(b, STRING))
    if threshold is None:
        return distance
    return fill("CASE WHEN $0 > $1 THEN -1 WHEN $0 <= $1 THEN $0 END", INT, distance, coerced(threshold, INT))
