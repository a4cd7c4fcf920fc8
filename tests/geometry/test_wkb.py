"""Reading WKB: every dialect gives one value, and damage gives an error."""

import struct

import numpy as np
import pytest
import shapely
from geometries import geometries, with_extra_ordinates

from coconino.errors import GeometryError


def read(session, wkb):
    return session.sql("SELECT ST_AsEWKB(ST_GeomFromWKB(?))", args=[wkb]).collect()[0][0]


@pytest.mark.parametrize("flavor", ["iso", "extended"])
@pytest.mark.parametrize("byte_order", [0, 1])
def test_all_dialects_become_little_endian_ewkb(embedded, make_view, flavor, byte_order):
    rng = np.random.default_rng(1)
    shapes = [with_extra_ordinates(shape, rng.choice(["", "Z", "M", "ZM"])) for shape in geometries(rng, 300)]
    shapes = shapely.set_srid(shapes, rng.choice([0, 4326], len(shapes)) * (flavor == "extended"))
    given = shapely.to_wkb(shapes, flavor=flavor, byte_order=byte_order, include_srid=flavor == "extended")
    make_view(embedded, "stored", wkb=list(given))
    rows = embedded.sql(
        "SELECT ST_AsEWKB(ST_GeomFromWKB(wkb)), ST_AsEWKB(ST_GeomFromWKB(hex(wkb))) FROM stored"
    ).collect()
    assert rows == [(wkb, wkb) for wkb in shapely.to_wkb(shapes, include_srid=True)]


def test_every_prefix_of_a_value_is_refused(embedded):
    whole = shapely.from_wkt("GEOMETRYCOLLECTION (MULTIPOLYGON (((0 0, 1 0, 0 1, 0 0))), POINT Z (1 2 3))").wkb
    for length in range(len(whole)):
        with pytest.raises(GeometryError, match="ST_GeomFromWKB: the WKB is cut short"):
            read(embedded, whole[:length])


@pytest.mark.parametrize(
    ("wkb", "message"),
    [
        (b"POINT (1 2)", "not WKB"),
        (struct.pack("<BII", 1, 2, 2**32 - 1), "cut short"),
        (struct.pack("<BII", 1, 8, 0), "type 8"),
        (struct.pack("<BII", 1, 7, 1) * 5000 + struct.pack("<BII", 1, 7, 0), "nested more than 100"),
        (struct.pack("<BIIBII", 1, 4, 1, 1, 2, 0), "holds a member of type 2"),
        (struct.pack("<BII2d", 1, 2, 1, 0, 0), "only one point"),
        (struct.pack(">BIII6d", 0, 3, 1, 3, 1.5, 2, 3, 4, 5, 6), r"starts at \(1.5 2\) is not closed"),
        (shapely.Point(1, 2).wkb + b"ab", "2 bytes are left over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(embedded, wkb, message):
    with pytest.raises(GeometryError, match=message):
        read(embedded, wkb)


def test_mutated_bytes_are_refused_or_are_what_geos_reads(embedded):
    rng, outcomes = np.random.default_rng(2), set()
    for shape in geometries(rng, 300, missing=0):
        wkb = bytearray(shape.wkb)
        wkb[rng.integers(min(len(wkb), 40))] = rng.choice([0, 1, 2, 3, 7, 32, 128, 255])
        try:
            value = read(embedded, bytes(wkb))
        except GeometryError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            ours, theirs = shapely.get_coordinates(shapely.from_wkb(value)), shapely.from_wkb(bytes(wkb))
            np.testing.assert_array_equal(ours, shapely.get_coordinates(theirs))
    assert outcomes == {"read", "refused"}
