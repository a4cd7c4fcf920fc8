"""The planner's types, which need no engine. The expected ones follow the rules in Spark's documentation."""

import pytest

from coconino import types
from coconino.errors import AnalysisException
from coconino.sql.dialect.parsing import parse
from coconino.sql.inference import TypeInference
from coconino.sql.relations import Source
from coconino.sql.resolving.resolver import Resolver

COLUMNS = {
    "n": types.IntegerType(),
    "price": types.DecimalType(5, 2),
    "shape": types.GeometryType(),
    "globe": types.GeographyType(),
    "odd": None,  # of a type that only Spark has
}


class OneTable:
    def table(self, name):
        return Source("t", list(COLUMNS), data_types=list(COLUMNS.values())).relation()


def resolved(sql):
    return Resolver(sql, OneTable()).query(parse(sql)).query


def type_of(sql, ansi=True, ask=None):
    found = TypeInference(ansi, ask=ask).of(resolved(sql).expressions[0].unalias())
    return None if found is None else found.simpleString()


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT n / 2 FROM t", "double"),
        ("SELECT sum(price) FROM t", "decimal(15,2)"),
        ("SELECT transform(array(n), x -> x + 1L) FROM t", "array<bigint>"),
        ("SELECT aggregate(array(globe), globe, (a, x) -> x, a -> ST_Centroid(a)) FROM t", "geography"),
        ("SELECT ST_Centroid(nvl(globe, globe)) FROM t", "geography"),
        ("SELECT ST_Expand(ST_Extent(shape), 1) FROM t", "box2d"),
        ("SELECT x FROM (SELECT n AS x FROM t UNION ALL SELECT 1.5D)", "double"),
        ("SELECT x FROM (SELECT NULL AS x UNION ALL SELECT globe FROM t)", "geography"),
        ("SELECT x FROM VALUES (1), (2L) v(x)", "bigint"),
        ("SELECT id FROM range(3)", "bigint"),
        ("SELECT v FROM t LATERAL VIEW posexplode(array(shape)) AS p, v", "geometry"),
        ("SELECT p FROM (SELECT posexplode(array(shape)) AS (p, v) FROM t)", "int"),
        ("SELECT (SELECT max(a.n + b.price) FROM t b) FROM t a", "decimal(13,2)"),
        ("SELECT ST_DBSCAN(shape, 1, 2).cluster FROM t", "bigint"),
        (
            "SELECT ST_BinaryDistanceBandColumn(shape, 1)[0].neighbor.globe FROM (SELECT shape, globe FROM t)",
            "geography",
        ),
        # What an unknown operand leaves certain, and what it does not.
        ("SELECT if(odd > 0, globe, NULL) FROM t", "geography"),
        ("SELECT CAST(odd AS FLOAT) FROM t", "float"),
        ("SELECT ST_Area(odd) FROM t", "double"),
        ("SELECT ST_Centroid(odd) FROM t", None),
        ("SELECT coalesce(odd, n) FROM t", None),
        ("SELECT struct(odd, shape) FROM t", None),
        ("SELECT only_in_spark(n) + 1 FROM t", None),
    ],
)
def test_the_type_of_an_expression(sql, expected):
    assert type_of(sql) == expected


def test_ansi_mode_decides_where_a_string_meets_a_number():
    assert [type_of("SELECT coalesce(n, '1') FROM t", ansi) for ansi in (True, False)] == ["bigint", "string"]


def test_the_engine_is_asked_only_if_the_overload_depends_on_it():
    asked = []

    def ask(node):
        asked.append(node.name)
        return types.GeographyType()

    query = resolved("SELECT ST_Centroid(needed(n)), ST_Area(same_result(n)), ST_Buffer(globe, radius(n)) FROM t")
    inference = TypeInference(True, ask=ask)
    inference.note_result_types(query)
    assert [inference.of(each.unalias()).typeName() for each in query.expressions] == [
        "geography",
        "double",
        "geography",
    ]
    assert asked == ["needed"]


def test_wrong_argument_types_are_an_error_while_planning():
    query = resolved("SELECT ST_AsText(ST_Buffer(shape, current_date())) FROM t")
    with pytest.raises(AnalysisException, match=r"ST_Buffer cannot take \(geometry, date\)"):
        TypeInference(True).note_result_types(query)
