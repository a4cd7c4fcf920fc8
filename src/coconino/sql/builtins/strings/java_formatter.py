"""`java.util.Formatter` in the locale of the United States, without its conversions of dates and hash codes."""

import decimal
import functools
import math
import re
import struct
import sys
from decimal import Decimal
from typing import NamedTuple

from coconino.errors import ExecutionError, shorten
from coconino.sql.builtins.in_python import check_size, in_python
from coconino.sql.builtins.strings import utf16
from coconino.sql.builtins.strings.digits import grouped
from coconino.sql.builtins.values import STRING

_EXACT = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)
_PART = re.compile(r"[^%]+|%(?:([0-9]{1,9})\$)?([-#+ 0,(<]*+)([0-9]{1,9})?(?:\.([0-9]{1,9}))?(.?)", re.DOTALL)
_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}
# The flags that each conversion allows.
_FLAGS = {
    **dict.fromkeys("sSbBcC%", "-"),
    **dict.fromkeys("oxX", "-#0"),
    **dict.fromkeys("dgG", "-+ 0,("),
    **dict.fromkeys("eE", "-#+ 0("),
    "f": "-#+ 0,(",
    "n": "",
}


class Field(NamedTuple):
    """A conversion in a format, such as `%-8.2f`."""

    argument: int  # counted from 0
    flags: str
    width: int
    precision: int | None
    letter: str


def _is_valid(field: Field) -> bool:
    flags = set(field.flags)
    return (
        field.argument >= 0
        and len(flags) == len(field.flags)
        and flags <= set(_FLAGS[field.letter])
        and not (flags >= {"-", "0"} or flags >= {"+", " "})
        and (field.width > 0 or not flags & {"-", "0"})
        and (field.precision is None or field.letter in "sSbBeEfgG")
        and not (field.width and field.letter == "n")
    )


@functools.lru_cache(maxsize=256)
def parts_of(pattern: str) -> tuple[str | Field, ...]:
    parts: list[str | Field] = []
    following, previous = 0, -1
    for found in _PART.finditer(pattern):
        index, flags, width, precision, letter = found.groups()
        if letter is None:
            parts.append(found[0])
            continue
        if letter not in _FLAGS:
            raise ExecutionError(
                f"The embedded engine does not know {shorten(found[0])} in the format '{shorten(pattern)}'. "
                "It knows %s %b %c %d %o %x %e %f %g %n and %%."
            )
        takes_value = letter not in "%n"
        if takes_value and "<" in flags:
            flags = flags.replace("<", "", 1)
        elif takes_value and index:
            previous = int(index) - 1
        elif takes_value:
            previous, following = following, following + 1
        digits = int(precision) if precision else None
        field = Field(previous if takes_value else 0, flags, int(width or 0), digits, letter)
        if not _is_valid(field):
            raise ExecutionError(f"{shorten(found[0])} is not valid, in the format '{shorten(pattern)}'.")
        check_size(field.width + (0 if letter in "sSbB" else field.precision or 0))
        parts.append(field if takes_value or field.width else {"%": "%", "n": "\n"}[letter])
    return tuple(parts)


def _signed(field: Field, magnitude: str, is_negative: bool, is_finite: bool = True) -> str:
    before = next((each for each in "+ " if each in field.flags), "")
    after = ""
    if is_negative:
        before, after = ("(", ")") if "(" in field.flags else ("-", "")
    if "," in field.flags and is_finite and "e" not in magnitude:
        whole, point, fraction = magnitude.partition(".")
        magnitude = grouped(whole) + point + fraction
    if "0" in field.flags and is_finite:
        magnitude = magnitude.zfill(field.width - len(before + after))
    return before + magnitude + after


def _integer(field: Field, number: int, bits: int) -> str:
    if field.letter == "d":
        return _signed(field, str(abs(number)), number < 0)
    prefix = ""
    if "#" in field.flags:
        prefix = "0" if field.letter == "o" else "0x"
    digits = format(number % 2**bits, field.letter)
    return prefix + (digits.zfill(field.width - len(prefix)) if "0" in field.flags else digits)


def _fixed(number: Decimal, places: int, has_point: bool = False) -> str:
    digits = f"{_EXACT.quantize(number, Decimal(1).scaleb(-places, _EXACT)):f}"
    return f"{digits}." if has_point and not places else digits


def _real(field: Field, value: float) -> str:
    """A double by %e, %f or %g. Java rounds its shortest digits half up, not its exact value."""
    is_negative = math.copysign(1, value) < 0
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else _signed(field, "Infinity", is_negative, is_finite=False)
    number = Decimal(repr(abs(value)) if abs(value) != 5e-324 else "4.9e-324")
    letter = field.letter.lower()
    precision = 6 if field.precision is None else field.precision
    if letter == "f":
        return _signed(field, _fixed(number, precision, "#" in field.flags), is_negative)
    places = precision if letter == "e" else max(precision, 1) - 1
    number = decimal.Context(prec=places + 1, rounding=decimal.ROUND_HALF_UP).plus(number)
    exponent = number.adjusted() if number else 0
    if letter == "g" and -4 <= exponent <= places:
        return _signed(field, _fixed(number, places - exponent), is_negative)
    mantissa = _fixed(number.scaleb(-exponent, _EXACT), places, "#" in field.flags)
    return _signed(field, f"{mantissa}e{exponent:+03d}", is_negative)


def _converted(field: Field, type_name: str, value: str | None) -> str:
    """A field's text before padding, in UTF-16 code units, by which Java measures widths."""
    letter = field.letter.lower()
    if letter == "b":
        is_false = value is None or (type_name == "boolean" and value == "false")
        return ("false" if is_false else "true")[: field.precision]
    if value is None:
        return "null"[: field.precision]
    if letter == "s" and type_name != "other":
        return utf16.code_units(value)[: field.precision]
    if letter in "dox" and type_name in _BITS:
        return _integer(field, int(value), _BITS[type_name])
    if letter == "c" and _BITS.get(type_name, 64) < 64 and 0 <= int(value) <= sys.maxunicode:
        return utf16.code_units(chr(int(value)))
    if letter in "efg" and type_name in ("float", "double"):
        return _real(
            field, struct.unpack("f", struct.pack("f", float(value)))[0] if type_name == "float" else float(value)
        )
    if type_name == "other":
        raise ExecutionError("The embedded engine formats no bytes, array, map or struct. Cast it to a string.")
    raise ExecutionError(f"%{field.letter} cannot format the {type_name} {shorten(value)}. Cast it, or use %s.")


@in_python(STRING)
def java_formatted(pattern: str, type_names: list[str], values: list[str | None]) -> str:
    """Java's `String.format`. Each value comes as Java's text of it, with the name of its type."""
    pieces, size = [], 0
    for part in parts_of(pattern):
        if isinstance(part, str):
            pieces.append(part)
            continue
        if part.letter != "%" and part.argument >= len(values):
            raise ExecutionError(f"The format '{shorten(pattern)}' has more fields than there are values.")
        piece = "%" if part.letter == "%" else _converted(part, type_names[part.argument], values[part.argument])
        if part.letter.isupper():
            piece = utf16.code_units(utf16.well_formed(piece).upper())
        pieces.append(piece.ljust(part.width) if "-" in part.flags else piece.rjust(part.width))
        size += len(pieces[-1])
        check_size(size)
    return utf16.well_formed("".join(pieces))
