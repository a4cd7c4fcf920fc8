"""Fuzz the readers of WKB and of text. What they accept must be what GEOS reads, and sound input must be accepted."""

import json
import re

import numpy as np
import shapely

from coconino.geometry.codecs.wkb_reader import VALIDATE
from coconino.spatial import FUNCTIONS
from fuzz.guards import is_error, outcomes, run_guarded
from fuzz.values import NAMES, WORDS, damaged_bytes, damaged_text, odd_shape, wkb, wkt

# GEOS passes over these. It ignores trailing bytes and unknown flags, and takes any byte order.
_STRICTER = re.compile("left over|WKB type|starts with byte|nested more")
# GEOS has other rules for members whose dimensions are not their collection's, and for the brackets in a multipoint.
_LOOSER = re.compile(r"(?i)collection\s*[zm]|multipoint")


def call(name, values, *constants, form=0):
    overload = FUNCTIONS[name.lower()].overloads[form]
    defaults = [each.default for each in overload.parameters[1 + len(constants) :]]
    return outcomes(overload, [(value, *constants, *defaults) for value in values]) if values else []


def as_geos_writes(shapes):
    return shapely.to_wkb(shapes, byte_order=1, include_srid=True)


def geos_reads(reader, values):
    return reader(np.array(values, object), on_invalid="ignore")


def assert_stored_form(values, context):
    """Each is a value that could have been read from outside."""
    checked = run_guarded(VALIDATE, [(each,) for each in values]) if values else []
    for place, (value, again, shape) in enumerate(zip(values, checked, geos_reads(shapely.from_wkb, values))):
        assert again == value and shape is not None, f"{context(place)} gave {value.hex()}: {again!r:.200}"


def _without_empties(value):
    """GEOS keeps an empty ring."""
    text = shapely.to_wkt(shapely.from_wkb(value), rounding_precision=-1) or ""
    return re.sub(r"\(*EMPTY\)*|[(), ]", "", text), shapely.get_srid(shapely.from_wkb(value))


def _assert_same(given, results, theirs):
    ours = as_geos_writes(geos_reads(shapely.from_wkb, results))
    for value, result, our, their in zip(given, results, ours, as_geos_writes(theirs)):
        assert our is not None and (our == their or _without_empties(our) == _without_empties(their)), (
            f"{value!r} was read as {result.hex()}, and by GEOS as {their and their.hex()}"
        )


def fuzz_wkb(rng, count):
    shapes = [(odd_shape(rng), rng.choice([0, 0, 4326, 2**31 - 1])) for _ in range(count // 16)]
    sound = [wkb(*each, rng if rng.random() < 0.5 else None) for each in shapes]
    given = sound + [damaged_bytes(rng, rng.choice(sound), rng.choice(sound)) for _ in range(count - len(sound))]
    results = outcomes(FUNCTIONS["st_geomfromwkb"].overloads[0], [(each,) for each in given], rng.random() < 0.8)
    for value, result, shape in zip(sound, results, shapes):
        assert result == wkb(*shape), f"{value.hex()} was read as {result!r}"
    read = [(value, result) for value, result in zip(given, results) if not is_error(result)]
    values, stored = zip(*read)
    _assert_same(values, stored, geos_reads(shapely.from_wkb, values))
    refused = [(value, why) for value, why in zip(given, results) if is_error(why) and not _STRICTER.search(str(why))]
    for (value, why), shape in zip(refused, geos_reads(shapely.from_wkb, [value for value, _ in refused])):
        assert shape is None, f"GEOS reads {value.hex()}, but: {why}"
    sample = slice(None, None, 16)
    for a, b in zip(results[sample], call("ST_GeomFromWKB", [each.hex() for each in given[sample]], form=1)):
        assert str(a) == str(b)


def _assert_nothing_invented(read):
    for text, result in read:
        found = set(shapely.get_coordinates(shapely.from_wkb(result)).ravel().tolist())
        extra = {each for each in found if each == each} - set(map(float, _NUMBER.findall(text)))
        assert not extra, f"{extra} was read from {text!r}"


def _ordinates(value):
    return repr(shapely.get_coordinates(shapely.from_wkb(value), include_z=True, include_m=True).tolist())


def _without_strays(text):
    """Without the commas and closing brackets after a whole value, which Sedona passes over and GEOS refuses."""
    while (last := text.rstrip()[-1:]) in tuple(",]}") or (last == ")" and text.count(")") > text.count("(")):
        text = text.rstrip()[:-1]
    return text


def fuzz_wkt(rng, count):
    shapes = [odd_shape(rng, mixed=False) for _ in range(count // 8)]
    sound = [wkt(each, rng) for each in shapes]
    words = [*WORDS, *NAMES, "EMPTY", " EMPTY", " Z", " M", " ZM", "LINEARRING", "SRID=4;"]
    given = sound + [damaged_text(rng, rng.choice(sound), rng.choice(sound), words) for _ in range(count - len(sound))]
    results = call("ST_GeomFromWKT", given)
    for text, result, shape in zip(sound, results, shapes):
        assert not is_error(result), f"{text!r}: {result}"
        assert _ordinates(result) == _ordinates(wkb(shape)), text
    texts, stored = zip(*((text, result) for text, result in zip(given, results) if not is_error(result)))
    assert_stored_form(stored, lambda place: repr(texts[place]))
    _assert_nothing_invented(zip(texts, stored))
    comparable = [(text, value) for text, value in zip(texts, stored) if not _LOOSER.search(text)]
    texts = [_without_strays(text) for text, _ in comparable]
    _assert_same(texts, [value for _, value in comparable], geos_reads(shapely.from_wkt, texts))
    stored = stored[: 2 * len(sound)]
    written = call("ST_AsText", stored)
    for value, text, again in zip(stored, written, call("ST_GeomFromWKT", written)):
        assert not is_error(again), f"{text!r}: {again}"
        before, after = (
            shapely.get_coordinates(shapely.from_wkb(value)),
            shapely.get_coordinates(shapely.from_wkb(again)),
        )
        assert np.allclose(before, after, 0, 1e-16, equal_nan=True), f"{value.hex()} was written as {text}"


_NUMBER = re.compile(r"(?i)[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|nan")
_MARKUP_WORDS = [*WORDS, "null", "true", "[]", "{}", "[[", "<Point>", "</Point>", "&amp;", "&#0;", "<!--", "Feature"]


def _fuzz_format(rng, count, reader, sound, shapes, *constants):
    """Sound text gives back its vertices. From damaged text, no number may come that is not in it."""
    given = [damaged_text(rng, *rng.choices(sound, k=2), _MARKUP_WORDS) for _ in range(count - len(sound))]
    for text, result, shape in zip(sound, call(reader, sound, *constants), shapes):
        assert not is_error(result), f"{text!r}: {result}"
        assert np.array_equal(*map(shapely.get_coordinates, (shapely.from_wkb(result), shape))), text
    read = [pair for pair in zip(given, call(reader, given, *constants)) if isinstance(pair[1], bytes)]
    assert_stored_form([result for _, result in read], lambda place: repr(read[place][0]))
    _assert_nothing_invented(read)


def fuzz_other_text(rng, count):
    values = [wkb(odd_shape(rng, extremes=False, mixed=False)) for _ in range(count // 16)]
    shapes = [each for each in shapely.force_2d(shapely.from_wkb(values)) if "EMPTY" not in each.wkt]
    _fuzz_format(rng, count // 4, "ST_GeomFromGeoJSON", [json.dumps(each.__geo_interface__) for each in shapes], shapes)
    for name in ("GML", "KML"):
        _fuzz_format(rng, count // 4, f"ST_GeomFrom{name}", call(f"ST_As{name}", [each.wkb for each in shapes]), shapes)
    lines = [shapely.linestrings(np.tile(shapely.get_coordinates(each), (2, 1))) for each in shapes]
    lists = [",".join(map(str, shapely.get_coordinates(each).ravel())) for each in lines]
    _fuzz_format(rng, count // 4, "ST_LineStringFromText", lists, lines, ",")
