"""Java counts text in UTF-16 code units, and so can cut a character beyond U+FFFF into its two surrogates."""

import re

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
RE2_ASTRAL = r"[\x{10000}-\x{10ffff}]"


def has_astral(text: str) -> bool:
    return not text.isascii() and bool(_ASTRAL.search(text))


def _surrogates(character: str) -> str:
    high, low = divmod(ord(character) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def code_units(text: str) -> str:
    """The text as Java holds it: one Python character for each code unit."""
    return text if text.isascii() else _ASTRAL.sub(lambda found: _surrogates(found[0]), text)


def with_low_surrogates(text: str) -> str:
    """Each astral character followed by its low surrogate. Offsets are Java's, and the character is still there."""
    return _ASTRAL.sub(lambda found: found[0] + _surrogates(found[0])[1], text)


def well_formed(units: str) -> str:
    """Join the pairs of surrogates again. One that stands alone becomes `?`, as when Spark stores it."""
    if units.isascii():
        return units
    joined = units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return joined.encode("utf-8", "replace").decode()
