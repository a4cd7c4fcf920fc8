"""Text, bytes and JSON."""

import json
import re

from coconino.engines.duckdb.semantics.casts import cast, entries, joined, using
from coconino.engines.duckdb.semantics.coercion import coerced, templates, unified
from coconino.engines.duckdb.semantics.values import (
    BINARY,
    BOOLEAN,
    DATE,
    FLOATS,
    INT,
    LONG,
    RULES,
    STRING,
    VOID,
    Value,
    each_of,
    fill,
    is_number,
    listed,
    members,
    rule,
    text,
    written_out,
)
from coconino.errors import AnalysisException
from coconino.types import ArrayType, MapType, StructType

_UPPER = "upper(replace($0, 'ß', 'SS'))"
_START = "CASE WHEN $1 > 0 THEN $1 - 1 WHEN $1 < 0 THEN length($0) + $1 WHEN $1 = 0 THEN 0 END"  # it may be negative
_REJOINED = "list_reduce(string_split($0, $1)[{}], lambda a, b: a || $1 || b)"
_PADDING = "CASE WHEN $2 = '' THEN left($0, $1 * CAST($1 > 0 AS INTEGER)) ELSE {}($0, $1, $2) END"

templates(
    {
        "octet_length(binary) -> int": "octet_length($0)",
        "bit_length(binary) -> int": "8 * octet_length($0)",
        "upper ucase(string) -> string": _UPPER,
        "lower lcase(string) -> string": "lower($0)",
        "initcap(string) -> string": "array_to_string(list_transform(string_split(lower($0), ' '), "
        "lambda word: upper(word[1]) || word[2:]), ' ')",
        "trim btrim(string) -> string": "trim($0, ' ')",
        "ltrim(string) -> string": "ltrim($0, ' ')",
        "rtrim(string) -> string": "rtrim($0, ' ')",
        "btrim(string, string) -> string": "trim($0, $1)",
        **{f"{name}(string, string) -> string": f"{name}($1, $0)" for name in ("trim", "ltrim", "rtrim")},
        **{f"{name}(string, int) -> string": f"{name}($0, $1, ' ')" for name in ("lpad", "rpad")},
        **{f"{name}(string, int, string) -> string": _PADDING.format(name) for name in ("lpad", "rpad")},
        "repeat(string, int) -> string": "repeat($0, $1)",
        "space(int) -> string": "repeat(' ', $0)",
        "ascii(string) -> int": "ascii($0)",
        "chr char(bigint) -> string": "CASE WHEN $0 < 0 THEN '' ELSE chr(CAST($0 % 256 AS INTEGER)) END",
        "substring substr(string, int) -> string": "substring($0, if($1 = 0, 1, $1))",
        "substring substr(string, int, int) -> string": f"CASE WHEN $1 + CAST($2 AS BIGINT) IS NOT NULL THEN "
        f"$0[greatest({_START}, 0) + 1:greatest(CAST({_START} AS BIGINT) + $2, 0)] END",
        "left(string, int) -> string": "left($0, if($1 < 0, 0, $1))",
        "right(string, int) -> string": "right($0, if($1 < 0, 0, $1))",
        "substring_index(string, string, int) -> string": "CASE WHEN $1 || $2 IS NULL THEN NULL "
        "WHEN $1 = '' OR $2 = 0 THEN left($0, 0) WHEN $2 > 0 "
        f"THEN {_REJOINED.format(':$2')} ELSE {_REJOINED.format('$2:')} END",
        "instr(string, string) -> int": "instr($0, $1)",
        "locate position(string, string) -> int": "instr($1, $0)",
        "locate position(string, string, int) -> int": "CASE WHEN $2 IS NULL THEN 0 WHEN $2 < 1 THEN 0 * instr($1, $0) "
        "WHEN $0 = '' THEN instr($1, $0) ELSE instr($1[$2:], $0) + sign(instr($1[$2:], $0)) * ($2 - 1) END",
        "replace(string, string) -> string": "replace($0, $1, '')",
        "replace(string, string, string) -> string": "replace($0, $1, $2)",
        "translate(string, string, string) -> string": "translate($0, $1, $2)",
        "overlay(string, string, int) -> string": "$0[:$2 - 1] || $1 || $0[$2 + length($1):]",
        "overlay(string, string, int, int) -> string": "$0[:$2 - 1] || $1 || $0[$2 + if($3 < 0, length($1), $3):]",
        "contains(string, string) -> boolean": "contains($0, $1)",
        "startswith(string, string) -> boolean": "starts_with($0, $1)",
        "endswith(string, string) -> boolean": "ends_with($0, $1)",
        # DuckDB counts bytes, so each distinct character is first given a byte of its own.
        "levenshtein(string, string) -> int": "list_transform("
        "[array_to_string(list_distinct(string_split($0 || $1, '')), '')], "
        "lambda own: list_transform([array_to_string(list_transform(range(1, 128), "
        "lambda c: chr(CAST(c AS INTEGER))), '')], "
        "lambda low: CASE WHEN length(own) > 127 THEN error('levenshtein takes at most 127 distinct characters.') "
        "ELSE levenshtein(translate($0, own, low), translate($1, own, low)) END)[1])[1]",
        "find_in_set(string, string) -> int": "coalesce(list_position(string_split($1, ','), $0), "
        "0 * length($0 || $1))",
        "split_part(string, string, int) -> string": "CASE WHEN $2 = 0 "
        "THEN error('The parts of split_part count from 1.') "
        "WHEN $1 = '' THEN if(abs($2) = 1, $0, left($0, 0)) "
        "WHEN $0 || $1 || $2 IS NOT NULL THEN split_part($0, $1, $2) END",
        "md5(binary) -> string": "md5($0)",
        "sha1 sha(binary) -> string": "sha1($0)",
        "sha2(binary, int) -> string": "CASE WHEN $1 IN (0, 256) THEN sha256($0) "
        "WHEN $1 IS NOT NULL THEN error('On the embedded engine, sha2 takes only 256 bits.') END",
        "base64(binary) -> string": r"rtrim(regexp_replace(to_base64($0), '.{76}', "
        r"'\0' || chr(13) || chr(10), 'g'), chr(13) || chr(10))",
        "unbase64(string) -> binary": r"from_base64(regexp_replace($0, '\s', '', 'g'))",
        "unhex(string) -> binary": "CASE WHEN regexp_full_match($0, '[0-9a-fA-F]*') THEN unhex($0) END",
        "json_array_length(string) -> int": "CASE WHEN json_valid($0) THEN "
        "CASE WHEN json_type($0) = 'ARRAY' THEN json_array_length($0) END END",
        "json_object_keys(string) -> array<string>": "CASE WHEN json_valid($0) THEN "
        "CASE WHEN json_type($0) = 'OBJECT' THEN json_keys($0) END END",
    }
)


@rule("length len char_length character_length")
def length(value: Value) -> Value:
    if value.type == BINARY:
        return fill("CAST(octet_length($0) AS INTEGER)", INT, value)
    return fill("CAST(length($0) AS INTEGER)", INT, coerced(value, STRING))


@rule("hex")
def hexadecimal(value: Value) -> Value:
    return fill("hex($0)", STRING, coerced(value, LONG if is_number(value.type) else BINARY))


@rule("reverse")
def reverse(value: Value) -> Value:
    if isinstance(value.type, ArrayType):
        return fill("list_reverse($0)", value.type, value)
    return fill("array_to_string(list_reverse(string_split($0, '')), '')", STRING, coerced(value, STRING))


@rule("concat")
def concat(first: Value, *others: Value) -> Value:
    values = [first, *others]
    if any(isinstance(each.type, ArrayType) for each in values):
        values = unified(values)
        return RULES["flatten"](Value(f"[{listed(values)}]", ArrayType(values[0].type)))
    kind = BINARY if all(each.type == BINARY for each in values) else STRING
    return Value(f"({' || '.join(coerced(each, kind).sql for each in values)})", kind)


@rule("concat_ws")
def concat_with(separator: Value, *values: Value) -> Value:
    lists = [
        cast(each, ArrayType(STRING)).sql if isinstance(each.type, ArrayType) else f"[{coerced(each, STRING).sql}]"
        for each in values
    ]
    return RULES["array_join"](Value(f"flatten([{', '.join(lists)}])", ArrayType(STRING)), separator)


@rule("elt")
def nth_text(place: Value, *values: Value) -> Value:
    options = Value(f"[{listed(coerced(each, STRING) for each in values)}]", ArrayType(STRING))
    template = "CASE WHEN $0 < 1 OR $0 > len($1) THEN ansi_error('The index of elt is out of range.') ELSE $1[$0] END"
    return fill(template, STRING, coerced(place, INT), options)


def _check_utf8(charset: Value) -> None:
    if written_out(charset, "the character set", str).upper() != "UTF-8":
        raise AnalysisException("The embedded engine knows only the character set UTF-8.")


@rule("encode")
def encode(value: Value, charset: Value) -> Value:
    _check_utf8(charset)
    return cast(coerced(value, STRING), BINARY)


@rule("decode")
def decode(value: Value, charset: Value) -> Value:
    _check_utf8(charset)
    return cast(coerced(value, BINARY), STRING)


@rule("get_json_object")
def json_at(document: Value, path: Value) -> Value:
    steps = re.sub(
        r"\['([^']*)'\]|\.([^.\[]+)", lambda step: f'."{step[1] or step[2]}"', written_out(path, "a JSON path", str)
    )
    if not re.fullmatch(r'\$(\."[^"*]+"|\[\d+\])*', steps):
        raise AnalysisException("On the embedded engine, a JSON path can hold only names and indexes.")
    template = "CASE WHEN json_valid($0) THEN json_extract_string($0, $1) END"
    return fill(template, STRING, coerced(document, STRING), text(steps))


def _json(value: Value) -> Value:
    """NULL for NULL."""
    kind = value.type

    def present(member: Value) -> Value:
        return fill("coalesce($0, 'null')", STRING, _json(member))

    def pair(entry: Value) -> Value:
        key, item = members(entry).values()
        return fill("$0 || ':' || $1", STRING, _json(cast(key, STRING)), present(item))

    def record(row: Value) -> Value:
        pairs = [
            f"{text(json.dumps(name, ensure_ascii=False) + ':').sql} || {_json(each).sql}"
            for name, each in members(row).items()
        ]
        return Value(
            f"(CASE WHEN {row.sql} IS NOT NULL THEN '{{' || concat_ws(',', {', '.join(pairs)}) || '}}' END)", STRING
        )

    if isinstance(kind, ArrayType):
        return joined(each_of(value, present), ",", "[", "]")
    if isinstance(kind, MapType):
        return joined(each_of(entries(value), pair), ",", "{", "}")
    if isinstance(kind, StructType):
        return using(value, record)
    if kind in FLOATS:
        return fill("""regexp_replace($0, '^(NaN|-?Infinity)', '"\\0"')""", STRING, cast(value, STRING))
    if is_number(kind) or kind in (BOOLEAN, VOID):
        return cast(value, STRING)
    if kind in (STRING, DATE):
        return fill("CAST(to_json($0) AS VARCHAR)", STRING, cast(value, STRING))
    raise AnalysisException(f"The embedded engine cannot write {kind.simpleString()} as JSON. Cast it to a string.")


@rule("to_json")
def to_json(value: Value) -> Value:
    if not isinstance(value.type, (ArrayType, MapType, StructType)):
        raise AnalysisException("It takes an array, a map or a struct.")
    return _json(value)
