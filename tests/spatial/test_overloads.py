"""Both engines choose a function's overload by the same rules, and refuse the same calls before any row is read."""

import pytest

from coconino.engines.duckdb.bridge import registry
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.errors import AnalysisException
from coconino.sql.dialect.parsing import parse
from coconino.sql.resolving.resolver import Resolver
from coconino.types import Box2DType


def test_arguments_are_converted_as_in_spark(sedona):
    line = "ST_MakeLine(ST_Point(CAST(id AS TINYINT), 0.5), ST_Point('3', CAST(4.5 AS FLOAT)))"
    values = f"ST_Length({line}), ST_X(ST_PointN({line}, '2')), ST_DWithin(ST_Point(0, 0), ST_Point(1, 0), 2, 'true')"
    assert sedona.sql(f"SELECT {values}, ST_Area(NULL) FROM range(1)").collect() == [(5.0, 3.0, False, None)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ST_Area(unhex(CAST(id AS STRING)))", r"ST_Area cannot take \(binary\).*ST_GeomFromWKB"),
        ("ST_AsText(ST_PointN(ST_Point(id, 0), id / 2))", r"ST_PointN cannot take \(geometry, double\)"),
        ("ST_Point(id, current_date())", r"ST_Point cannot take \(double, date\)"),
    ],
)
def test_wrong_types_are_refused_even_without_rows(sedona, call, message):
    with pytest.raises(AnalysisException, match=message):
        sedona.sql(f"SELECT {call} FROM range(0)").collect()


def test_only_the_chosen_overload_is_compiled(monkeypatch):
    bound, bind = [], registry._binding
    monkeypatch.setattr(registry, "_binding", lambda overload: bound.append(overload) or bind(overload))
    sql, engine = "SELECT ST_XMin(ST_Box2D(ST_Point(1, 2)))", DuckDBEngine(threads=1)
    with engine.cursor() as cursor:
        engine.prepare(Resolver(sql, None).query(parse(sql)).query, cursor)
    engine.close()
    assert [each.types for each in bound if each.name == "ST_XMin"] == [(Box2DType(),)]
