"""Functions of regular expressions, with Java's meaning.

A literal pattern runs on DuckDB's RE2 if the two agree on it. Some agree only on most subjects, and then a test of each
subject sends the others to Python. Every other pattern, and so every error, is left to Python.
"""

import functools
import re

import pyarrow as pa
import pyarrow.compute as pc

from coconino.errors import AnalysisException, ExecutionError
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin
from coconino.sql.builtins.in_python import LONGEST_IN_SQL, SHORT_REPLACEMENT, PythonFunction
from coconino.sql.builtins.strings import regex_matching as matching
from coconino.sql.builtins.strings.regex_syntax import Dialect, Trait, Translation, translated
from coconino.sql.builtins.strings.utf16 import RE2_ASTRAL
from coconino.sql.builtins.values import (
    BOOLEAN,
    INT,
    NULL,
    STRING,
    Value,
    fill,
    strictly,
    text,
    whole,
    written_out,
)

_LAST_RE2_GROUP = 9  # DuckDB gives no later one
# The subjects on which RE2 may differ from Java, for a pattern with each trait.
_UNSUITED = {
    Trait.END: " OR ".join(f"ends_with($0, chr({code}))" for code in (0xA, 0xD, 0x85, 0x2028, 0x2029)),
    Trait.LINES: r"regexp_matches($0, '[\r\x85\x{2028}\x{2029}]|(^|\n)\z')",
}
_PLAIN = re.compile(r"(?:[^\\.^$|?*+()\[{]|\\[^0-9A-Za-z])+")


@functools.lru_cache(maxsize=256)
def _translated_for_re2(pattern: str) -> Translation | None:
    try:
        found = translated(pattern, Dialect.RE2)
        if Trait.BEYOND_RE2 in found.traits:
            return None
        # Arrow has RE2 too, and so can tell whether the pattern is within its limits. Doubling it leaves a margin.
        pc.match_substring_regex(pa.array([""]), f"(?:{found.text})(?:{found.text})")
    except (ExecutionError, pa.ArrowInvalid):
        return None
    return found


def _for_re2(pattern: Value, needs_extent: bool = True) -> Translation | None:
    """A literal pattern for RE2, or None if RE2 differs from Java on it.

    The two leave a loop that matched nothing differently, which matters only if the extent of a match is needed.
    """
    found = _translated_for_re2(pattern.literal) if isinstance(pattern.literal, str) else None
    return None if found and needs_extent and Trait.EMPTY_LOOP in found.traits else found


def _has_group(pattern: Translation, number: object) -> bool:
    return number in range(min(pattern.groups, _LAST_RE2_GROUP) + 1) and number not in pattern.kept | pattern.unreliable


def _has_match(pattern: str) -> str:
    """A test of `$0`. The group keeps DuckDB from rewriting the pattern as LIKE, which it gets wrong for `a(?:)`."""
    return f"regexp_matches($0, {text(f'({pattern})').sql})"


def _plain_text(pattern: Value) -> Value | None:
    """What a pattern matches, if that is just one text."""
    if isinstance(pattern.literal, str) and _PLAIN.fullmatch(pattern.literal):
        return text(re.sub(r"(?s)\\(.)", r"\1", pattern.literal))
    return None


def _on_re2(
    template: str, pattern: Translation, slowly: PythonFunction, values: list[Value], *more: Value, unless: str = ""
) -> Value:
    """A template that runs on RE2, with the subjects that do not suit RE2 sent to `slowly`.

    `values` are the arguments of `slowly`, and take the first slots. Then come the pattern for RE2, and `more`.
    """
    tests = [test for trait, test in _UNSUITED.items() if trait in pattern.traits] + ([unless] if unless else [])
    if Trait.WORD_BOUNDARY in pattern.traits:  # RE2 knows only ASCII words, which matters only if the rest matches
        rest = re.sub(r"\(\?:\\[bB]\)", "(?:)", pattern.text)
        tests.append(f"(strlen($0) <> length($0) AND {_has_match(rest)})")
    if tests:
        slots = ", ".join(f"${slot}" for slot in range(len(values)))
        template = f"CASE WHEN {' OR '.join(tests)} THEN {slowly.sql}({slots}) ELSE {template} END"
    return strictly(template, slowly.result, *values, text(pattern.text), *more)


def _texts(*values: Value) -> list[Value]:
    return [coerced(each, STRING) for each in values]


@builtin("RLIKE|REGEXP|REGEXP_LIKE(str, regexp)", nulls=Nulls.OF_TEXT)
def finds(subject: Value, pattern: Value) -> Value:
    values = _texts(subject, pattern)
    if plain := _plain_text(values[1]):
        return fill("contains($0, $1)", BOOLEAN, values[0], plain)
    if found := _for_re2(values[1], needs_extent=False):
        return _on_re2(_has_match(found.text), found, matching.regex_finds, values)
    return matching.regex_finds(*values)


@builtin("regexp_extract(str, pattern: lit, idx: lit)", nulls=Nulls.OF_TEXT, not_text=(2,), defaults={2: "1"})
def extract(subject: Value, pattern: Value, group: Value | None = None) -> Value:
    values = [*_texts(subject, pattern), coerced(group or whole(1), INT)]
    if (found := _for_re2(values[1])) and _has_group(found, values[2].literal):
        return _on_re2("regexp_extract($0, $3, $2)", found, matching.regex_first, values)
    return matching.regex_first(*values)


@builtin("regexp_substr(str, regexp)")
def first_match(subject: Value, pattern: Value) -> Value:
    return fill("nullif($0, '')", STRING, extract(subject, pattern, whole(0)))


@builtin("regexp_extract_all(str, regexp, idx: lit = None)", nulls=Nulls.OF_TEXT, not_text=(2,), defaults={2: "1"})
def extract_all(subject: Value, pattern: Value, group: Value | None = None) -> Value:
    values = [*_texts(subject, pattern), coerced(group or whole(1), INT)]
    if (found := _for_re2(values[1])) and not found.can_be_empty and _has_group(found, values[2].literal):
        template = "regexp_extract_all($0, $3, $2)"
        if values[2].literal:
            template = f"list_transform({template}, lambda found: coalesce(found, ''))"
        return _on_re2(template, found, matching.regex_all, values)
    return matching.regex_all(*values)


@builtin("regexp_count(str, regexp)", nulls=Nulls.OF_TEXT)
def count(subject: Value, pattern: Value) -> Value:
    return fill("CAST(len($0) AS INTEGER)", INT, extract_all(subject, pattern, whole(0)))


def _re2_replacement(replacement: Value, pattern: Translation) -> str | None:
    if not isinstance(replacement.literal, str):
        return None
    try:
        parts = matching.replacement_parts(replacement.literal, pattern)
    except ExecutionError:  # it is an error only where the pattern matches
        return None
    if not all(isinstance(each, str) or _has_group(pattern, each) for each in parts):
        return None
    # RE2 passes over an empty match right after another match. That shows only if text is put in its place.
    if pattern.can_be_empty and not pattern.is_anchored and any(isinstance(each, str) for each in parts):
        return None
    return "".join(each.replace("\\", "\\\\") if isinstance(each, str) else f"\\{each}" for each in parts)


@builtin(
    "regexp_replace(string, pattern: lit, replacement: lit, position: lit = None)",
    nulls=Nulls.OF_TEXT,
    not_text=(3,),
    defaults={3: "1"},
)
def replace(subject: Value, pattern: Value, replacement: Value, position: Value | None = None) -> Value:
    values = [*_texts(subject, pattern, replacement), coerced(position or whole(1), INT)]
    if position != NULL and written_out(values[3], "the position", int) < 1:
        raise AnalysisException("The position counts from 1.")
    found = _for_re2(values[1]) if values[3].literal == 1 else None
    if not found or (rewritten := _re2_replacement(values[2], found)) is None:
        return matching.regex_replaced(*values)
    tests = []
    if found.can_be_empty and not found.is_anchored:  # Java then goes on from the middle of such a character
        tests.append(f"regexp_matches($0, '{RE2_ASTRAL}')")
    if len(rewritten) > SHORT_REPLACEMENT:
        tests.append(f"strlen($0) > {LONGEST_IN_SQL // len(rewritten)}")
    template = "regexp_replace($0, $4, $5, 'g')"
    return _on_re2(template, found, matching.regex_replaced, values, text(rewritten), unless=" OR ".join(tests))


@builtin("split(str, pattern: lit, limit=-1)", nulls=Nulls.OF_TEXT, not_text=(2,), defaults={2: "-1"})
def split(subject: Value, pattern: Value, limit: Value | None = None) -> Value:
    values = [*_texts(subject, pattern), coerced(limit or whole(-1), INT)]
    separator = values[1].literal
    most = values[2].literal
    result_type = matching.regex_split.result
    if isinstance(separator, str) and isinstance(most, int) and most <= 0:
        if not separator:
            return fill("CASE WHEN $0 = '' THEN [''] ELSE string_split($0, '') END", result_type, values[0])
        if plain := _plain_text(values[1]):
            return fill("string_split($0, $1)", result_type, values[0], plain)
    if not isinstance(most, int) or not (found := _for_re2(values[1])) or found.can_be_empty:
        return matching.regex_split(*values)
    template = pieces = "regexp_split_to_array($0, $3)"
    if most > 0:  # the last piece is what is left after the earlier pieces and their separators
        used = f"length(array_to_string({pieces}[:{most - 1}] || regexp_extract_all($0, $3)[:{most - 1}], ''))"
        template = f"""CASE WHEN len({pieces}) > {most}
            THEN list_append({pieces}[:{most - 1}], $0[coalesce({used}, 0) + 1:]) ELSE {pieces} END"""
    return _on_re2(template, found, matching.regex_split, values)
