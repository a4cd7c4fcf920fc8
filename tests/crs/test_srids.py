"""Which SRID a CRS gets, and which SRIDs count as one system."""

import json
import subprocess
import sys

import pytest
from pyproj import CRS

from coconino.crs import identification, srids
from coconino.errors import GeometryError

LAMBERT = "+proj=laea +lat_0=40 +lon_0=-100 +datum=WGS84"
PSAD56 = "+proj=utm +zone=19 +south +ellps=intl +towgs84=-288,175,-376 +units=m"


def spellings(crs):
    return [crs, crs.to_json_dict(), crs.to_wkt(), crs.to_wkt("WKT1_GDAL"), crs.to_wkt("WKT1_ESRI")]


@pytest.mark.parametrize("code", [4326, 4269, 3857, 2180, 31467, 3035, 3413, 2263, 4807, 27700])
def test_each_spelling_of_an_epsg_system_gets_its_code(code):
    assert {srids.srid_of(each) for each in spellings(CRS(code))} == {code}


@pytest.mark.parametrize("text", ["ESRI:102003", "EPSG:26910+5703", LAMBERT, "+proj=utm +zone=19 +south +ellps=intl"])
def test_each_spelling_of_another_system_gets_one_derived_srid(text):
    (srid,) = {srids.srid_of(each) for each in [text, *spellings(CRS(text))]}
    assert srids.is_derived(srid)
    assert srids.crs_of(srid).equals(text, ignore_axis_order=True)


def test_an_attached_shift_is_kept():
    assert srids.srid_of(PSAD56) == srids.srid_of(CRS(PSAD56).to_wkt("WKT1_GDAL"))
    assert srids.crs_of(srids.srid_of(PSAD56)).coordinate_operation.towgs84 == [-288, 175, -376]


def test_a_code_is_kept_beside_its_usual_shift_but_not_beside_another():
    def british(shift):
        return (
            CRS(27700)
            .to_wkt("WKT1_GDAL")
            .replace('AUTHORITY["EPSG","6277"]', f'TOWGS84[{shift}],AUTHORITY["EPSG","6277"]')
        )

    assert srids.srid_of(british("446.448,-125.157,542.06,0.15,0.247,0.842,-20.489")) == 27700
    assert srids.is_derived(srids.srid_of(british("400,-125,542,0,0,0,0")))


def test_a_code_that_the_definition_belies_is_not_taken():
    edited = CRS(32632).to_wkt("WKT1_GDAL").replace('"central_meridian",9', '"central_meridian",10')
    for spelling in (edited, CRS(edited).to_json_dict()):
        assert srids.is_derived(srids.srid_of(spelling))


@pytest.mark.parametrize("crs", [None, "", "EPSG:0", 'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]'])
def test_undefined_stays_undefined(crs):
    assert srids.srid_of(crs) == 0


def test_another_process_derives_the_same_srid_and_reads_a_code_without_pyproj():
    script = f"""
import sys
from coconino.crs.srids import srid_of
assert srid_of("EPSG:2056") == 2056 and srid_of({CRS(4326).to_json_dict()}) == 4326 and "pyproj" not in sys.modules
print(srid_of({LAMBERT!r}))"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) == srids.srid_of(LAMBERT)


def test_a_derived_srid_is_unknown_until_its_definition_is_registered(monkeypatch):
    srid = srids.srid_of(LAMBERT)
    stored = json.dumps(srids.export_definitions([srid, 4326]))
    monkeypatch.setattr(srids, "_definitions", {})
    with pytest.raises(GeometryError, match=f"SRID {srid} stands for a CRS whose definition is not known"):
        srids.crs_of(srid)
    srids.register_definitions(json.loads(stored))
    assert srids.crs_of(srid).equals(LAMBERT)


def test_two_systems_with_one_hash_are_an_error(monkeypatch):
    monkeypatch.setattr(srids, "_definitions", {})
    monkeypatch.setattr(srids, "_identified", srids._identified.__wrapped__)
    monkeypatch.setattr(identification, "digest", lambda crs: 7)
    srids.srid_of(LAMBERT)
    with pytest.raises(GeometryError, match="two different systems have the same derived SRID"):
        srids.srid_of(PSAD56)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("EPSG:4326", "EPSG:4269", True),
        ("EPSG:4258", "EPSG:4269", True),
        ("EPSG:4326", "EPSG:4979", True),
        ("EPSG:26910", "EPSG:26910+5703", True),
        ("EPSG:3857", None, True),
        ("EPSG:4326", "EPSG:4267", False),
        ("EPSG:4283", "EPSG:7844", False),  # 1.8 m apart, though each has a null shift to WGS 84
        ("EPSG:4326", "EPSG:3857", False),
        ("EPSG:4326", "EPSG:1234567", False),
        ("EPSG:26910+5703", "EPSG:26910+6360", False),  # heights in metres and in feet
        (PSAD56, PSAD56.replace("-288", "-188"), False),
    ],
)
def test_which_systems_count_as_one(first, second, expected):
    assert srids.is_same_system(srids.srid_of(first), srids.srid_of(second)) is expected
