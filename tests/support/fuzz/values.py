"""Make odd geometries, write them in every dialect without the product's help, and damage the result."""

import math
import re
import struct
import sys
from typing import NamedTuple

NAMES = ("POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION")
EXTREMES = (math.nan, math.inf, -math.inf, -0.0, 5e-324, 1e-300, -1e-170, 1e155, -1e300, sys.float_info.max, 2.0**53)
_COUNTS = (0, 1, 2, 3, 4, 7, 8, 255, 1001, 3007, 2**16, 2**28, 2**29 + 1, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1)
_TOKEN = re.compile(r"'[^']*'|-?[\d.]+(?:[eE][+-]?\d+)?|\w+|\s+|.", re.DOTALL)
WORDS = [
    *"()(),,.-+ ;'\"<>[]{}:\\\t\n\0é٣",
    "",
    "1e999",
    "-0",
    "1e-400",
    "NaN",
    "Inf",
    "0x1F",
    "1_0",
    "9" * 30,
    ".5",
    "1e",
]


class Shape(NamedTuple):
    kind: int  # from 1, as in WKB
    tag: str  # "", "Z", "M" or "ZM"
    parts: list  # vertices, rings or Shapes


def odd_shape(rng, extremes=True, mixed=True, kind=None):
    """It is well formed, but often invalid: it may cross or repeat itself, collapse, or have no vertices."""
    rate = rng.choice([0, 0, 0.05, 0.3]) * extremes
    scale = rng.choice([1] * 8 + [1e-200, 2.0**-1072, 1e200, 1e307, 22.5]) if extremes else 1
    spread = rng.choice([1, 2, 5, 9])

    def vertex(tag):
        return [rng.choice(EXTREMES) if rng.random() < rate else rng.randrange(spread) * scale for _ in f"XY{tag}"]

    def path(tag):
        return [vertex(tag) for _ in range(rng.choice([2, 2, 3, 3, 4, 5, 6, 7, 17, 18, 34][: rng.choice([8, 8, 11])]))]

    def ring(tag):
        first, *rest = path(tag)
        first[:2] = (0 if math.isnan(each) else each for each in first[:2])
        return [first, *rest, first]

    def make(kind, tag, depth):
        if rng.random() < 0.07:
            return Shape(kind, tag, [])
        # So many parts are sorted when they are prepared. With many long numbers, their text would outgrow its slot.
        extra = 70 * (depth == 0 and scale == 1 and rate < 0.3 and rng.random() < 0.02)
        if kind < 3:
            return Shape(kind, tag, [vertex(tag)] if kind == 1 else path(tag))
        if kind == 3:
            return Shape(kind, tag, [ring(tag) for _ in range(rng.choice([1, 1, 1, 2, 3]) + extra)])
        count = rng.randint(1, 3) + extra
        kinds = [kind - 3 if kind < 7 else rng.randint(1, 7 if depth < 2 else 3) for _ in range(count)]
        return Shape(kind, tag, [make(each, some_tag() if mixes else tag, depth + 1) for each in kinds])

    def some_tag():
        return rng.choice(["", "", "", "Z", "M", "ZM"])

    mixes = mixed and rng.random() < 0.15
    return make(kind or rng.choice([1, 2, 2, 3, 3, 3, 4, 5, 6, 7]), some_tag(), 0)


def wkb(shape, srid=0, rng=None):
    """Little-endian EWKB. With `rng`, each member has a byte order and a dialect of its own, or an empty ring."""
    kind, tag, parts = shape
    order, iso = ("<", False) if rng is None else (rng.choice("<<>"), rng.random() < 0.3 and not srid)
    word = kind + (1000 * ("Z" in tag) + 2000 * ("M" in tag) if iso else (("Z" in tag) << 31) + (("M" in tag) << 30))

    def counted(items):
        return struct.pack(f"{order}I", len(items)) + b"".join(items)

    def vertices(path):
        return [struct.pack(f"{order}{len(each)}d", *each) for each in path]

    head = struct.pack(f"{order}BI{'I' * bool(srid)}", order == "<", word | bool(srid) << 29, *[srid] * bool(srid))
    if kind == 3 and rng and rng.random() < 0.1:
        parts = [*parts, []]
    if kind == 1:
        return head + vertices(parts or [[math.nan] * (2 + len(tag))])[0]
    if kind == 2:
        return head + counted(vertices(parts))
    return head + counted([counted(vertices(each)) if kind == 3 else wkb(each, 0, rng) for each in parts])


def wkt(shape, rng, named=True):
    kind, tag, parts = shape
    comma = rng.choice([", ", ",", " ,\n"])

    def number(value):
        text = (
            rng.choice([repr(value), repr(value), f"{value:.17g}", f"{value:.16E}"])
            if math.isfinite(value)
            else str(value)
        )
        return {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}.get(text, text)

    def path(vertices):
        return f"({comma.join(' '.join(map(number, each)) for each in vertices)})" if vertices else "EMPTY"

    if kind == 3 and rng.random() < 0.1:
        parts = [*parts, []]
    members = [] if kind < 3 else [path(each) if kind == 3 else wkt(each, rng, kind == 7) for each in parts]
    body = "EMPTY" if not parts else path(parts) if kind < 3 else f"({comma.join(members)})"
    return rng.choice([str, str, str.lower])(f"{NAMES[kind - 1]} {tag} ") + body if named else body


def odd_wkb(rng, **options):
    return wkb(odd_shape(rng, **options), rng.choice([0, 0, 4326]))


def damaged_bytes(rng, value, other):
    at = rng.randrange(min(len(value), rng.choice([13, 40, 1 << 20])) or 1)
    match rng.randrange(9):
        case 0:
            value = value[: rng.randrange(len(value) + 1)]
        case 1:
            value = value[:at] + rng.randbytes(1) + value[at + 1 :]
        case 2 if value:
            value = value[:at] + bytes([value[at] ^ 1 << rng.randrange(8)]) + value[at + 1 :]
        case 3:  # over something that looks like a count or a type
            at = max(value.find(b"\0\0\0", at) - 1, 0)
            value = value[:at] + struct.pack("<I", rng.choice(_COUNTS)) + value[at + 4 :]
        case 4:
            value = value[:at] + struct.pack("<d", rng.choice(EXTREMES)) + value[at + 8 :]
        case 5:
            value = value[:at] + other[rng.randrange(len(other)) :]
        case 6:
            value = value[:at] + value[at + rng.choice([1, 4, 8, 16]) :]
        case 7:
            value = value[:at] + bytes([rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 32, 64, 128])]) + value[at + 1 :]
        case _:
            value = struct.pack("<BII", 1, rng.choice([4, 6, 7, 7]), 1) * rng.choice([1] * 9 + [99, 101]) + value
    return damaged_bytes(rng, value, other) if rng.random() < 0.2 else value[:12000]


def damaged_text(rng, text, other, words=WORDS):
    tokens, donors = _TOKEN.findall(text) or [""], _TOKEN.findall(other) or [""]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, start = rng.randrange(len(tokens) or 1), rng.randrange(len(donors))
        new = rng.choice(
            [[], [rng.choice(words)], donors[start : start + rng.choice([1, 1, 5])], tokens[at : at + 3] * 2]
        )
        tokens[at : at + rng.choice([0, 1, 1, 1, 3, 9999])] = new
    return "".join(tokens)[:12000]
