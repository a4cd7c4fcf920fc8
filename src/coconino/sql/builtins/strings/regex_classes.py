"""Java's sets of characters, written as what stands between the brackets of a class.

RE2 and the `regex` package read this text alike, unless it is marked as beyond RE2.
"""

import functools
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

Ranges = list[tuple[int, int]]
SURROGATES = range(0xD800, 0xE000)


class Members(NamedTuple):
    """The characters of a class."""

    text: str
    suits_re2: bool = True
    is_wide: bool = False  # Java expects it to hold characters beyond U+FFFF


def escaped(code: int) -> str:
    """One character, safe inside a class and outside."""
    character = chr(code)
    return character if code > 0x7F or character.isalnum() else f"\\x{code:02x}"


def of_ranges(ranges: Ranges) -> Members:
    text = "".join(escaped(low) if low == high else f"{escaped(low)}-{escaped(high)}" for low, high in ranges)
    has_surrogate = any(end in SURROGATES for each in ranges for end in each)
    return Members(text, not has_surrogate, has_surrogate or any(high > 0xFFFF for _, high in ranges))


def union(parts: Iterable[Members]) -> Members:
    texts, suits_re2, is_wide = zip(*parts)
    return Members("".join(texts), all(suits_re2), any(is_wide))


def intersection(parts: list[Members]) -> Members:
    if len(parts) == 1:
        return parts[0]
    return Members(f"[{'&&'.join(f'[{each.text}]' for each in parts)}]", False, any(each.is_wide for each in parts))


def complement(members: Members) -> Members:
    return Members(f"[^{members.text}]", suits_re2=False, is_wide=True)


def _ranges(text: str) -> Ranges:
    return [(ord(low), ord(high or low)) for low, high in re.findall("(.)(?:-(.))?", text, re.DOTALL)]


def _gaps(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), sys.maxunicode]
    return [(start, end) for start, end in zip(starts, ends) if start <= end]


# Each is in ascending order.
_SHORTHANDS = {
    "d": "0-9",
    "s": "\t-\r ",
    "w": "0-9A-Z_a-z",
    "h": "\t \xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
    "v": "\n-\r\x85\u2028-\u2029",
}
_POSIX = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "ASCII": "\0-\x7f",
    "Alpha": "A-Za-z",
    "Digit": "0-9",
    "Alnum": "0-9A-Za-z",
    "Punct": "!-/:-@[-`{-~",
    "Graph": "!-~",
    "Print": " -~",
    "Blank": "\t ",
    "Cntrl": "\0-\x1f\x7f",
    "XDigit": "0-9A-Fa-f",
    "Space": "\t-\r ",
}
UNICODE_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"
_UNICODE_SHORTHANDS = {"d": r"\p{Nd}", "s": r"\p{White_Space}", "w": UNICODE_WORD}
_CATEGORY = re.compile(
    "(?:Is|gc=|general_category=)?(L[ultmo]?|M[nce]?|N[dlo]?|Z[slp]?|C[cfosn]?|P[dsecoif]?|S[mcko]?)"
)
_SCRIPT = re.compile("(?:Is|sc=|script=)([A-Za-z]+)")
_SCRIPTS = frozenset(
    """
    Arabic Armenian Bengali Bopomofo Common Cyrillic Devanagari Ethiopic Georgian Greek Gujarati Gurmukhi Han Hangul
    Hebrew Hiragana Inherited Kannada Katakana Khmer Lao Latin Malayalam Mongolian Myanmar Oriya Sinhala Tamil Telugu
    Thaana Thai Tibetan
    """.split()  # noqa: SIM905
)
_BLOCKS = {
    "BASICLATIN": "\0-\x7f",
    "LATIN-1SUPPLEMENT": "\x80-\xff",
    "COMBININGDIACRITICALMARKS": "\u0300-\u036f",
    "GREEK": "\u0370-\u03ff",
    "CYRILLIC": "\u0400-\u04ff",
    "HEBREW": "\u0590-\u05ff",
    "ARABIC": "\u0600-\u06ff",
    "HIRAGANA": "\u3040-\u309f",
    "KATAKANA": "\u30a0-\u30ff",
    "CJKUNIFIEDIDEOGRAPHS": "\u4e00-\u9fff",
}
_CATEGORY_NAMES = {"ISLETTER": "L", "ISDIGIT": "Nd", "ISPUNCTUATION": "P", "ISCONTROL": "Cc"}
_BINARY_PROPERTIES = {
    "ISALPHABETIC": "Alphabetic",
    "ISIDEOGRAPHIC": "Ideographic",
    "ISLOWERCASE": "Lowercase",
    "ISUPPERCASE": "Uppercase",
    "ISWHITESPACE": "White_Space",
    "ISWHITE_SPACE": "White_Space",
}


def _listed(text: str, is_negated: bool) -> Members:
    return of_ranges(_gaps(_ranges(text)) if is_negated else _ranges(text))


def _property(name: str, is_negated: bool, suits_re2: bool) -> Members:
    return Members(f"\\{'P' if is_negated else 'p'}{{{name}}}", suits_re2, is_wide=True)


def shorthand(letter: str, flags: str) -> Members:
    r"""`\d` and its kin. A capital letter stands for the complement."""
    if "U" in flags and letter.lower() in _UNICODE_SHORTHANDS:
        members = Members(_UNICODE_SHORTHANDS[letter.lower()], suits_re2=False, is_wide=True)
        return complement(members) if letter.isupper() else members
    return _listed(_SHORTHANDS[letter.lower()], letter.isupper())


def named(name: str, is_negated: bool, flags: str) -> Members | None:
    """The class `\\p{name}`, or None if we do not know it."""
    if name in _POSIX and "U" not in flags:
        return _listed(_POSIX["Alpha" if "i" in flags and name in ("Lower", "Upper") else name], is_negated)
    if category := _CATEGORY.fullmatch(_CATEGORY_NAMES.get(name.upper(), name) if name.startswith("Is") else name):
        if "i" in flags and category[1] in ("Lu", "Ll", "Lt"):
            return _property("LC", is_negated, suits_re2=False)
        return _property(category[1], is_negated, category[1] not in ("C", "Cn"))  # RE2 omits unassigned characters
    if (script := _SCRIPT.fullmatch(name)) and script[1].title() in _SCRIPTS:
        return _property(script[1].title(), is_negated, suits_re2=True)
    if name.startswith("In") and (block := _BLOCKS.get(name[2:].upper().replace("_", "").replace(" ", ""))):
        return _listed(block, is_negated)._replace(is_wide=True)
    if name.startswith("Is") and (binary := _BINARY_PROPERTIES.get(name.upper())):
        return _property("Cased" if "i" in flags and binary.endswith("case") else binary, is_negated, suits_re2=False)
    return None


@functools.cache
def _cases() -> dict[int, tuple[int, int]]:
    """Each letter's capital, and the small letter of that capital, by Unicode's one-to-one mappings."""
    found = {}
    for letter in map(chr, range(0x1F000)):  # no later character has a case
        if letter.upper() != letter or letter.lower() != letter:
            capital = next(each for each in (letter.upper(), letter.title(), letter) if len(each) == 1)
            found[ord(letter)] = (ord(capital), ord(capital.lower()[0]))
    return found


@functools.lru_cache(maxsize=4096)
def between(low: int, high: int | None, flags: str) -> Members:
    """A range, or one character if there is no `high`. Only with the flag `u` is case ignored beyond ASCII."""
    ranges = [(low, low if high is None else high)]
    if "i" not in flags:
        return of_ranges(ranges)
    if "u" not in flags:
        for first, shift in ((ord("A"), 32), (ord("a"), -32)):
            start, end = max(low, first), min(ranges[0][1], first + 25)
            if start <= end:
                ranges.append((start + shift, end + shift))
    elif high is not None:
        ranges += [(code, code) for code, forms in _cases().items() if any(low <= each <= high for each in forms)]
    elif low in _cases() and (forms := _cases()[low])[0] != forms[1]:
        ranges += [(code, code) for code, (_, small) in _cases().items() if small == forms[1] and code != low]
    return of_ranges(ranges)
