import pytest

from coconino import types
from coconino.api.schemas import as_type


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BOX2D", "box2d"),
        ("b box2d", "struct<b:box2d>"),
        ("id int, geometry: Box3D NOT NULL, box2d geometry", "struct<id:int,geometry:box3d,box2d:geometry>"),
        ("`a b` array<struct<c: box2d>>", "struct<a b:array<struct<c:box2d>>>"),
    ],
)
def test_a_schema_can_name_every_spatial_type(text, expected):
    assert as_type(text).simpleString() == expected


def test_boxes_can_be_given_with_a_schema_in_text(embedded):
    frame = embedded.createDataFrame([(types.Box2D(0, 1, 2, 3),)], "b box2d")
    assert frame.selectExpr("ST_XMax(b)").collect() == [(2,)]
