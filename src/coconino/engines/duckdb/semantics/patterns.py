"""Regular expressions, LIKE, and Java's formats for text and numbers."""

import re
from contextlib import suppress

from coconino.engines.duckdb.semantics.casts import cast
from coconino.engines.duckdb.semantics.coercion import coerced, templates
from coconino.engines.duckdb.semantics.values import (
    BOOLEAN,
    DOUBLE,
    FLOATS,
    INT,
    INTEGERS,
    RULES,
    STRING,
    Value,
    fill,
    rule,
    text,
    whole,
    written_out,
)
from coconino.errors import AnalysisException
from coconino.types import ArrayType, DecimalType

templates(
    {
        "rlike regexp regexp_like(string, string) -> boolean": "regexp_matches($0, $1)",
        "regexp_count(string, string) -> int": "len(regexp_extract_all($0, $1))",
        "regexp_substr(string, string) -> string": "nullif(regexp_extract($0, $1), '')",
    }
)
_FIELD = re.compile(r"%([-0,]?)(\d*)(?:\.(\d+))?(.?)|[^%]+", re.DOTALL)


def like(operator: str, value: Value, pattern: Value, escape: Value | None = None) -> Value:
    escape = escape or text("\\")
    is_plain = isinstance(pattern.literal, str) and escape.literal not in pattern.literal  # DuckDB is faster so
    template = f"$0 {operator} $1" if is_plain else f"$0 {operator} $1 ESCAPE $2"
    return fill(template, BOOLEAN, coerced(value, STRING), coerced(pattern, STRING), escape)


@rule("regexp_replace")
def replace_matches(value: Value, pattern: Value, replacement: Value) -> Value:
    def converted(found: re.Match[str]) -> str:
        return f"\\{found[1]}" if found[1] else found[2].replace("\\", "\\\\")

    ours = re.sub(
        r"\$(\d)|\\(.)",
        converted,
        written_out(replacement, "the replacement", str),
    )
    return fill("regexp_replace($0, $1, $2, 'g')", STRING, coerced(value, STRING), coerced(pattern, STRING), text(ours))


def _group(pattern: Value, group: Value | None) -> Value:
    number = 1 if group is None else written_out(group, "the group", int)
    plain = re.sub(r"\\.|\[[^\]]*\]", "", written_out(pattern, "the pattern", str))
    if not 0 <= number <= len(re.findall(r"\((?!\?)|\(\?<\w", plain)):
        raise AnalysisException(f"The pattern has no group {number}.")
    return whole(number)


@rule("regexp_extract")
def extract(value: Value, pattern: Value, group: Value | None = None) -> Value:
    return fill("regexp_extract($0, $1, $2)", STRING, coerced(value, STRING), pattern, _group(pattern, group))


@rule("regexp_extract_all")
def extract_all(value: Value, pattern: Value, group: Value | None = None) -> Value:
    template = "list_transform(regexp_extract_all($0, $1, $2), lambda found: coalesce(found, ''))"
    return fill(template, ArrayType(STRING), coerced(value, STRING), pattern, _group(pattern, group))


@rule("split")
def split(value: Value, pattern: Value, limit: Value | None = None) -> Value:
    most, template = 0 if limit is None else written_out(limit, "the limit", int), "regexp_split_to_array($0, $1)"
    with suppress(re.error):  # the pattern is for DuckDB to judge
        if pattern.literal and re.fullmatch(str(pattern.literal), ""):
            raise AnalysisException("On the embedded engine, the separator must match at least one character.")
    if most > 0:  # the last piece is what is left after the earlier pieces and their separators
        used = f"length(array_to_string({template}[:{most - 1}] || regexp_extract_all($0, $1)[:{most - 1}], ''))"
        template = f"CASE WHEN len({template}) > {most} THEN list_append({template}[:{most - 1}], "
        template += f"$0[coalesce({used}, 0) + 1:]) ELSE regexp_split_to_array($0, $1) END"
    return fill(template, ArrayType(STRING), coerced(value, STRING), coerced(pattern, STRING))


def _grouped(digits: Value) -> Value:
    """With commas between the thousands."""
    commas = r"reverse(regexp_replace(reverse(split_part($0, '.', 1)), '(\d{3})\B', '\1,', 'g'))"
    return fill(rf"{commas} || regexp_extract($0, '\..*')", STRING, digits)


@rule("format_number")
def format_number(value: Value, places: Value) -> Value:
    if (digits := written_out(places, "the number of places", int)) < 0:
        raise AnalysisException("On the embedded engine, it takes a number of places from 0.")
    if value.type in FLOATS:
        return _grouped(fill(f"printf('%.{digits}f', $0)", STRING, cast(value, DOUBLE)))
    return _grouped(cast(cast(RULES["bround"](value, whole(digits)), DecimalType(38, digits)), STRING))


def _field(flag: str, width: str, places: str | None, letter: str, value: Value) -> Value:
    if letter == "f" and value.type in FLOATS:
        rounded = cast(cast(value, DecimalType(38, int(places or 6))), STRING)
        value = fill("CASE WHEN $0 < 0 AND $1 NOT LIKE '-%' THEN '-' || $1 ELSE $1 END", STRING, value, rounded)
    elif places or not ((letter == "d" and value.type in INTEGERS) or (letter == "s" and flag in "-")):
        raise AnalysisException("The embedded engine knows %s, %d for whole numbers and %f for doubles.")
    written = _grouped(cast(value, STRING)) if flag == "," else cast(value, STRING)
    written = fill("coalesce($0, $1)", STRING, written, text("null"[: int(places or 4)]))  # Java cuts even this short
    if not width:
        return written
    template = {
        "-": "$0 || repeat(' ', $1 - length($0))",
        "0": "regexp_extract($0, '^-?') || repeat(if($0 = 'null', ' ', '0'), $1 - length($0)) || ltrim($0, '-')",
    }.get(flag, "repeat(' ', $1 - length($0)) || $0")
    return fill(template, STRING, written, Value(width, INT, int(width)))


@rule("format_string printf")
def format_string(pattern: Value, *values: Value) -> Value:
    pieces, remaining = [text("")], list(values)
    for found in _FIELD.finditer(written_out(pattern, "the format", str)):
        if found[4] in (None, "%", "n"):
            pieces.append(text({"%": "%", "n": "\n"}.get(found[4], found[0])))
        elif remaining:
            pieces.append(_field(found[1], found[2], found[3], found[4], remaining.pop(0)))
        else:
            raise AnalysisException("The format has more fields than there are values.")
    return RULES["concat"](*pieces)
