"""Spark's functions of regular expressions in Python, for the patterns and subjects that RE2 cannot take."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any

from coconino.errors import ExecutionError, shorten
from coconino.sql.builtins.in_python import check_size, in_python
from coconino.sql.builtins.strings import utf16
from coconino.sql.builtins.strings.regex_syntax import Dialect, Trait, Translation, translated
from coconino.sql.builtins.values import BOOLEAN, STRING
from coconino.types import ArrayType

SECONDS_FOR_A_MATCH = 30
_REPLACEMENT_PART = re.compile(r"\\(.)|\$([0-9]+)|\$\{([a-zA-Z][a-zA-Z0-9]*)\}|([^\\$]+)|.", re.DOTALL)


@functools.lru_cache(maxsize=1024)
def _compiled(pattern: str, dialect: Dialect) -> tuple[Any, Translation]:
    import regex  # most queries never need it

    translation = translated(pattern, dialect)
    try:
        return regex.compile(translation.text, regex.VERSION1, cache_pattern=False), translation
    except RecursionError:
        raise ExecutionError(f"The regular expression '{shorten(pattern)}' is nested too deeply.") from None


class _Search:
    """The matches of a pattern in a subject, as Java's `Matcher.find` gives them. Offsets count UTF-16 code units."""

    def __init__(self, subject: str, pattern: str) -> None:
        self.pattern = pattern
        self.has_pairs = utf16.has_astral(subject)
        self.compiled, self.translation = _compiled(pattern, Dialect.PYTHON_UTF16 if self.has_pairs else Dialect.PYTHON)
        self.units = utf16.code_units(subject) if self.has_pairs else subject
        self.searched = utf16.with_low_surrogates(subject) if self.has_pairs else subject
        if not subject.isascii() and Trait.CASELESS_REFERENCE in self.translation.traits:
            raise ExecutionError("The embedded engine matches a back-reference under (?i) only in ASCII. Use (?iu).")

    def __iter__(self) -> Iterator[Any]:
        at = 0
        skips_pairs = self.has_pairs and Trait.WIDE in self.translation.traits
        while at <= len(self.units) and (found := self._next(at)):
            start, end = found.span()
            if skips_pairs and start > at and self.searched[start - 1] > "\uffff":
                at = start + 1
                continue
            yield found
            at = end + (start == end)

    def _next(self, at: int) -> Any:
        try:
            return self.compiled.search(self.searched, at, concurrent=True, timeout=SECONDS_FOR_A_MATCH)
        except TimeoutError:
            raise ExecutionError(
                f"The regular expression '{shorten(self.pattern)}' took over {SECONDS_FOR_A_MATCH} seconds on one "
                "value. Look for a repetition inside another, such as (a+)+."
            ) from None

    def group(self, found: Any, number: int) -> str:
        """The text of a group, which is empty if the group took no part in the match."""
        if not 0 <= number <= self.translation.groups:
            raise ExecutionError(f"The regular expression '{shorten(self.pattern)}' has no group {number}.")
        start, end = found.span(number)
        if number in self.translation.unreliable or (start < 0 and number in self.translation.kept):
            raise ExecutionError(
                f"The embedded engine cannot tell what Java leaves in group {number} of '{shorten(self.pattern)}'. "
                "Move it out of the look-around, atomic group or repeated group that holds it."
            )
        return self.units[start:end]

    def finished(self, units: str) -> str:
        return utf16.well_formed(units) if self.has_pairs else units


def replacement_parts(replacement: str, pattern: Translation) -> list[str | int]:
    """A replacement as its literal texts, and the numbers of the groups that it names."""
    parts: list[str | int] = []
    for found in _REPLACEMENT_PART.finditer(replacement):
        escaped, digits, name, plain = found.groups()
        if escaped or plain:
            parts.append(escaped or plain)
        elif name in pattern.names:
            parts.append(pattern.names[name])
        elif digits and int(digits[0]) <= pattern.groups:
            number, used = int(digits[0]), 1  # it takes as many digits as still name a group
            while used < len(digits) and number * 10 + int(digits[used]) <= pattern.groups:
                number, used = number * 10 + int(digits[used]), used + 1
            parts += [number, digits[used:]]
        else:
            raise ExecutionError(
                f"In the replacement '{shorten(replacement)}', {shorten(found[0])} names no group of the pattern. "
                "Put a backslash before a dollar sign or a backslash that is meant as it stands."
            )
    return [each for each in parts if each != ""]


@functools.lru_cache(maxsize=1024)
def _parts_for(replacement: str, pattern: str) -> list[str | int]:
    return replacement_parts(replacement, _compiled(pattern, Dialect.PYTHON)[1])


@in_python(BOOLEAN)
def regex_finds(subject: str, pattern: str) -> bool:
    return next(iter(_Search(subject, pattern)), None) is not None


@in_python(STRING)
def regex_first(subject: str, pattern: str, group: int) -> str:
    search = _Search(subject, pattern)
    return next((search.finished(search.group(found, group)) for found in search), "")


@in_python(ArrayType(STRING))
def regex_all(subject: str, pattern: str, group: int) -> list[str]:
    search, texts, size = _Search(subject, pattern), [], 0
    for found in search:
        texts.append(search.finished(search.group(found, group)))
        size += len(texts[-1])
        check_size(size)  # groups in a look-ahead can overlap
    return texts


@in_python(STRING)
def regex_replaced(subject: str, pattern: str, replacement: str, position: int) -> str:
    kept, subject = subject[: position - 1], subject[position - 1 :]  # the pattern does not see what is kept
    search = _Search(subject, pattern)
    pieces = []
    at = 0
    size = 0
    for found in search if subject or position == 1 else ():
        parts = _parts_for(replacement, pattern)
        pieces.append(search.units[at : found.start()])
        for part in parts:
            pieces.append(part if isinstance(part, str) else search.group(found, part))
            size += len(pieces[-1])
            check_size(size)
        at = found.end()
    return kept + search.finished("".join(pieces) + search.units[at:])


@in_python(ArrayType(STRING))
def regex_split(subject: str, pattern: str, limit: int) -> list[str]:
    if not pattern:  # Spark's own rule: whole characters, and no empty piece at the end
        last = max(len(subject) - 1, 0) if limit <= 0 else max(min(limit, len(subject)) - 1, 0)
        return [*subject[:last], subject[last:]]
    search, pieces, at = _Search(subject, pattern), [], 0
    separators = (found for found in search if found.end() > 0)
    for found in itertools.islice(separators, limit - 1 if limit > 0 else None):
        pieces.append(search.units[at : found.start()])
        at = found.end()
    return [search.finished(each) for each in (*pieces, search.units[at:])]
